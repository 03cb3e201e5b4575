package sample

import (
	"math/rand/v2"
	"testing"
)

func TestBiasCheck(t *testing.T) {
	for _, c := range []struct {
		shift, width float64
		biased       bool
	}{{0, 1, false}, {0.1, 1, true}, {0, 1.05, true}, {0, 0.95, true}} {
		s, random := &sampler{Settings: Settings{Chains: 4}, free: 3, drawn: 1000}, rand.New(rand.NewPCG(1, 2))
		for range s.Chains {
			var r history
			for range s.drawn * s.free {
				r.positions = append(r.positions, c.shift+c.width*random.NormFloat64())
			}
			r.gradients = r.positions // as for a unit normal
			s.chains = append(s.chains, &chain{history: r})
		}
		if got := s.biased(); got != c.biased {
			t.Errorf("draws shifted by %v and widened by %v: biased is %v", c.shift, c.width, got)
		}
	}
}
