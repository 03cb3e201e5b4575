package assess

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/landscape"
)

// OnPlateau reports whether z is a place where the search has only found nothing: F is level all the way out
// along some coordinate, as it is for a peak that misses the data, though that coordinate matters elsewhere.
// A form's guide keeps its terms among the data, so this is for those that have none.
func OnPlateau(l *landscape.Landscape, z []float64) bool {
	const draws = 200
	if l.IsInformed() || l.IsLarge() {
		return false
	}
	sum := l.NewSum(l.Rows)
	value := func(x []float64) float64 { return sum.Eval(nil, x) }
	f := value(z)
	if l.Form.Exact && f == 0 {
		return false
	}
	var level []int
	for i := range z {
		if isLevel(l, z, f, i, -1, value) || isLevel(l, z, f, i, 1, value) {
			level = append(level, i)
		}
	}
	if level == nil || len(level) == l.Dim {
		return level != nil
	}
	d := l.NewDrawer(rand.New(rand.NewPCG(0, 0)))
	x, grad := make([]float64, l.Dim), make([]float64, l.Dim)
	for range draws {
		d.DrawAll(x)
		sum.Eval(grad, x)
		if slices.ContainsFunc(level, func(i int) bool { return math.Abs(grad[i]) > 0 }) {
			return true
		}
	}
	return false
}

// isLevel reports whether F stays at f as a coordinate goes off to one side, to its bound or a great distance.
func isLevel(l *landscape.Landscape, z []float64, f float64, i int, side float64, value func([]float64) float64) bool {
	point, room := slices.Clone(z), false
	for _, reach := range [...]float64{0.3, 0.01, 30, 1e4, 1e8, 1e12} {
		point[i] = l.Bounds.Clamp(i, z[i]+side*reach*l.Span(z, i))
		if point[i] == z[i] || l.Bounds.Outside(point) >= 0 {
			continue
		}
		// Only rounding may differ, since a true minimum can be shallow.
		const rounding = 1e-4
		if !(math.Abs(value(point)-f) <= rounding*l.Resolution(f)) {
			return false
		}
		room = true
	}
	return room
}
