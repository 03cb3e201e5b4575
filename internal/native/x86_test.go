package native

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Few machines run AVX-512, so its encodings are also read back by a disassembler.
func TestAVX512Disassembles(t *testing.T) {
	a := newAssembler(avx512)
	x, pool := a.encoder, location{inPool, 640}
	r := register
	a.PickFrom(Table{Stream: 1, Columns: 3})
	picking := func(first, others string) string {
		text := "mov r9,[rsi+0x8]; imul r8,[rax+rcx*1+0x38],0x18; " + first
		for lane := 6; lane >= 0; lane-- {
			text += fmt.Sprintf("; imul r8,[rax+rcx*1+%#x],0x18; %s", 8*lane, others)
		}
		return text
	}
	var want []string
	for _, c := range []struct {
		step
		args [3]location
		want string
	}{
		{step{op: opAdd}, [3]location{r(17), r(26)}, "vaddpd zmm29,zmm17,zmm26"},
		{step{op: opSub}, [3]location{r(9), pool}, "vsubpd zmm29,zmm9,[rbx+0x280]"},
		{step{op: opMul}, [3]location{{inFrame, 64}, r(8)}, "vmulpd zmm29,zmm8,[rdx+0x40]"},
		{step{op: opXor}, [3]location{r(1), r(16)}, "vxorpd zmm29,zmm1,zmm16"},
		{step{op: opScale}, [3]location{r(1), r(2)}, "vscalefpd zmm29,zmm1,zmm2"},
		{step{op: opMulAdd}, [3]location{r(29), r(3), pool}, "vfmadd213pd zmm29,zmm3,[rbx+0x280]"},
		{step{op: opMulAdd}, [3]location{pool, r(29), r(3)}, "vfmadd132pd zmm29,zmm3,[rbx+0x280]"},
		{step{op: opNegMulAdd}, [3]location{r(1), r(2), r(24)}, "vmovapd zmm29,zmm24; vfnmadd231pd zmm29,zmm1,zmm2"},
		{step{op: opAtMost}, [3]location{r(1), r(18)}, "vminpd zmm29,zmm18,zmm1"},
		{step{op: opSqrt}, [3]location{r(31)}, "vsqrtpd zmm29,zmm31"},
		{step{op: opFloor}, [3]location{r(20)}, "vrndscalepd zmm29,zmm20,0x9"},
		{step{op: opMantissa}, [3]location{r(20)}, "vgetmantpd zmm29,zmm20,0x4"},
		{step{op: opExponent}, [3]location{r(20)}, "vgetexppd zmm29,zmm20"},
		{step{op: opShiftLeft, imm: 52}, [3]location{r(27)}, "vpsllq zmm29,zmm27,0x34"},
		{step{op: opShiftRight, imm: 3}, [3]location{r(4)}, "vpsrlq zmm29,zmm4,0x3"},
		{step{op: opLess}, [3]location{r(19), pool}, "vcmplt_oqpd k1,zmm19,[rbx+0x280]; vpmovm2q zmm29,k1"},
		{step{op: opBit}, [3]location{r(19), r(5)}, "vptestmq k1,zmm19,zmm5; vpmovm2q zmm29,k1"},
		{step{op: opSelect}, [3]location{r(25), r(2), r(22)}, "vpmovq2m k1,zmm25; vblendmpd zmm29{k1},zmm22,zmm2"},
		{step{op: opSetMask, imm: int32(opEqual), stream: 6}, [3]location{r(19), r(5)}, "vcmpeqpd k6,zmm19,zmm5"},
		{step{op: opBlend, stream: 6}, [3]location{1: pool, 2: r(22)}, "vblendmpd zmm29{k6},zmm22,[rbx+0x280]"},
		{step{op: opLookup, imm: 128}, [3]location{r(21)}, "vmovupd zmm29,[rbx+0x80]; vpermt2pd zmm29,zmm21,[rbx+0xc0]"},
		{step{op: opCell, imm: 24}, [3]location{}, "vbroadcastsd zmm29,[rdi+0x18]"},
		{step{op: opTail}, [3]location{}, "vmovupd zmm29,[rbx+rcx*1+0x100]; vpmovq2m k2,zmm29"},
		{step{op: opLoadPart, stream: 2}, [3]location{}, "mov rax,[rsi+0x10]; vmovupd zmm29{k2}{z},[rax+rcx*1+0x0]"},
		{step{op: opStorePart, stream: 2}, [3]location{r(30)}, "vmovupd [rax+rcx*1+0x0]{k2},zmm30"},
		{step{op: opStore, stream: 2, imm: 64}, [3]location{r(11)}, "vmovupd [rax+rcx*1+0x40],zmm11"},
		{step{op: opPick, stream: 2, offset: 16}, [3]location{}, picking("vbroadcastsd zmm29,[r9+r8*1+0x10]", "valignq zmm29,zmm29,QWORD BCST [r9+r8*1+0x10],0x7")},
		{step{op: opHint, stream: 2}, [3]location{}, picking("prefetcht0 BYTE PTR [r9+r8*1+0x0]", "prefetcht0 BYTE PTR [r9+r8*1+0x0]")},
	} {
		x.instruction(&c.step, false, 29, c.args)
		want = append(want, strings.Split(c.want, "; ")...)
	}
	path := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(path, a.text, 0o666); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.Command("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Skip("no objdump reads x86 here:", err)
	}
	for line := range strings.Lines(strings.NewReplacer("ZMMWORD PTR ", "", "QWORD PTR ", "").Replace(string(listing))) {
		if _, text, isCode := strings.Cut(line, ":\t"); isCode {
			if got := strings.Join(strings.Fields(text), " "); got != want[0] {
				t.Fatalf("got %s, want %s", got, want[0])
			}
			want = want[1:]
		}
	}
	if len(want) > 0 {
		t.Errorf("%q are missing", want)
	}
}
