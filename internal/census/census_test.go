package census_test

import (
	"math"
	"testing"

	"github.com/langevin/langevin/internal/census"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/search"
)

func TestModesAreThoseWithinReachOfTheBest(t *testing.T) {
	// The wells lie near −1 and 1, and differ by about 0.2.
	p, err := planted.Analyse("(x^2 - 1)^2 + 0.1*x", nil)
	if err != nil {
		t.Fatal(err)
	}
	for beta, want := range map[float64][]float64{10: {-1, 1}, 1000: {-1}} {
		_, modes, err := census.Take(t.Context(), p, search.Settings{}, beta)
		if err != nil || len(modes) != len(want) {
			t.Fatalf("at beta %g: got %v, %v", beta, modes, err)
		}
		for i, m := range modes {
			if math.Abs(m.X[0]-want[i]) > 0.02 {
				t.Errorf("at beta %g: mode %d is at %v", beta, i, m.X)
			}
		}
	}
}
