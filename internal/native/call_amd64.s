//go:build unix && !purego

#include "textflag.h"

TEXT ·call(SB), NOSPLIT|NOFRAME, $0-48
	MOVQ routine+0(FP), AX
	MOVQ pool+8(FP), BX
	MOVQ cells+16(FP), DI
	MOVQ ends+24(FP), SI
	MOVQ frame+32(FP), DX
	MOVQ left+40(FP), CX
	JMP  AX
