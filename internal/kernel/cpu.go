package kernel

type instructionSet uint8

const (
	portable instructionSet = iota
	neon
	avx2
	avx512
)

func (s instructionSet) String() string {
	return [...]string{portable: "portable Go", neon: "NEON", avx2: "AVX2", avx512: "AVX-512"}[s]
}

// active is the instruction set in use. Only tests change it.
var active = best()

// InstructionSet names the instruction set in use.
func InstructionSet() string { return active.String() }
