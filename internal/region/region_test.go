package region

import (
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin/objective"
)

func TestEveryPointIsBroughtInside(t *testing.T) {
	r, err := New(objective.Bounds{
		Lower: []float64{0.1, -1, -1, -3, -1e300, -5, 2}, Upper: []float64{0.5, 9, 0.3, 4, 1, 0.5, 2},
		Ordered: [][2]int{{4, 5}, {3, 4}, {3, 6}}, Simplexes: [][]int{{0, 1, 2}},
	}, 7)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for name, move := range map[string]func([]float64){"Reflect": r.Reflect, "Project": r.Project} {
		for trial := range 3000 {
			x := make([]float64, 7)
			for i := range x {
				x[i] = random.NormFloat64() * []float64{0.3, 10, 1e9}[trial%3]
			}
			move(x)
			if r.Outside(x) >= 0 {
				t.Fatalf("%s left %v outside at %d", name, x, r.Outside(x))
			}
		}
	}
}

func TestFold(t *testing.T) {
	r, _ := New(objective.Bounds{Lower: []float64{0, -1e300}, Upper: []float64{1, 1}}, 2)
	for _, c := range []struct {
		i       int
		v, want float64
	}{{0, -0.25, 0.25}, {0, 1.25, 0.75}, {0, 2.25, 0.25}, {0, -7.25, 0.75}, {1, 1.25, 0.75}} {
		if got := r.Fold(c.i, c.v); got != c.want {
			t.Errorf("Fold(%d, %g) = %g, want %g", c.i, c.v, got, c.want)
		}
	}
}
