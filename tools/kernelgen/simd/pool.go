package simd

import (
	"fmt"
	"math"
	"strings"
)

// A pool is the constants of an assembly file.
type pool struct {
	words   []uint64
	offsets map[string]int
}

// offset returns where words lie in the pool, adding them if need be.
func (p *pool) offset(words ...uint64) int {
	key := fmt.Sprint(words)
	if _, ok := p.offsets[key]; !ok {
		if p.offsets == nil {
			p.offsets = map[string]int{}
		}
		for len(p.words)%min(len(words), 8) != 0 { // no load may straddle cache lines
			p.words = append(p.words, 0)
		}
		p.offsets[key] = 8 * len(p.words)
		p.words = append(p.words, words...)
	}
	return p.offsets[key]
}

func (p *pool) table(t *Table) int {
	var words []uint64
	for _, v := range t.Values {
		words = append(words, math.Float64bits(v))
	}
	return p.offset(words...)
}

// String defines the symbol pool<>.
func (p *pool) String() string {
	var b strings.Builder
	for i, w := range p.words {
		if w != 0 {
			fmt.Fprintf(&b, "DATA pool<>+%d(SB)/8, $0x%016x\n", 8*i, w)
		}
	}
	fmt.Fprintf(&b, "GLOBL pool<>(SB), RODATA|NOPTR, $%d\n", 8*len(p.words))
	return b.String()
}
