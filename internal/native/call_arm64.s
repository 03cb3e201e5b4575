//go:build unix && !purego

#include "textflag.h"

TEXT ·call(SB), NOSPLIT|NOFRAME, $0-48
	MOVD routine+0(FP), R5
	MOVD pool+8(FP), R4
	MOVD cells+16(FP), R0
	MOVD ends+24(FP), R1
	MOVD frame+32(FP), R2
	MOVD left+40(FP), R3
	JMP  (R5)
