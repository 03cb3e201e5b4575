package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/internal/landscape"
)

// A descent is a trust region on quadratic models. Its lengths are in widths of the box.
type descent struct {
	*searcher
	interpolation
	points []point // the first is the lowest
	// The radius never falls below the resolution, which only falls.
	radius, resolution float64
	// model is in units of modelRadius, and plain is the same with no memory.
	model, plain quadratic
	modelRadius  float64
	plainWins    int
}

// descend returns the minimum near a point, or where it became clear that this is not the best.
func (s *searcher) descend(from point, radius float64) point {
	const (
		finest, coarse, refinement = 1e-10, 3e-3, 10
		callsPerParameter          = 300
		hope                       = 1.5 // times the last fall, and the spread of the values, that may be still to come
	)
	if math.IsInf(from.F, 0) {
		return from
	}
	d := &descent{searcher: s, radius: radius, resolution: radius, modelRadius: radius, model: newQuadratic(s.dim)}
	d.surround(from)
	before, lastCall := from.F, s.calls+callsPerParameter*s.dim
	for len(d.points) > 1 && s.calls < lastCall && !s.isSpent() && d.radius < farOut*farOut {
		f := d.points[0].F
		if math.Abs(f-s.record) <= s.tolerance()/2 {
			break
		}
		if d.advance() {
			continue
		}
		f = d.points[0].F
		prospect := hope * (before - f + slices.MaxFunc(d.points, landscape.ByValue).F - f)
		if d.resolution < finest || d.resolution < coarse && (f-prospect > s.record || prospect < d.worthwhile()) {
			break
		}
		before, d.radius, d.resolution = f, d.resolution/2, d.resolution/refinement
	}
	return d.points[0]
}

// worthwhile is the least gain that is worth a call.
func (d *descent) worthwhile() float64 {
	if d.points[0].F < d.record {
		return d.precision()
	}
	return d.tolerance()
}

// surround begins with two points along each coordinate.
func (d *descent) surround(centre point) {
	for i, v := range centre.X {
		step := d.radius * d.widths[i]
		for _, sign := range [...]float64{1, -1} {
			x := slices.Clone(centre.X)
			if x[i] += sign * step; x[i] != d.bounds.Clamp(i, x[i]) {
				x[i] = v - 2*sign*step
			}
			if step > 0 {
				d.points = append(d.points, point{X: x})
			}
		}
	}
	d.evaluate(d.points)
	d.points = slices.DeleteFunc(slices.Insert(d.points, 0, centre), func(p point) bool { return math.IsInf(p.F, 1) })
	slices.SortStableFunc(d.points, landscape.ByValue)
}

// offset returns x in radii from the centre.
func (d *descent) offset(x []float64) []float64 {
	u := make([]float64, d.dim)
	for i, width := range d.widths {
		if width > 0 {
			u[i] = (x[i] - d.points[0].X[i]) / (width * d.radius)
		}
	}
	return u
}

func (d *descent) place(u []float64) []float64 {
	x := slices.Clone(d.points[0].X)
	for i, width := range d.widths {
		x[i] += u[i] * width * d.radius
	}
	d.bounds.Project(x)
	return x
}

func (d *descent) refit() {
	var offsets [][]float64
	var values []float64
	for _, p := range d.points {
		offsets, values = append(offsets, d.offset(p.X)), append(values, p.F-d.points[0].F)
	}
	d.prepare(offsets)
	d.model.h.ScaleSym(math.Pow(d.radius/d.modelRadius, 2), d.model.h)
	d.modelRadius = d.radius
	d.model, d.plain = d.through(values, d.model), d.through(values, newQuadratic(d.dim))
	// One wild value can spoil the Hessian for long after it has been dropped.
	const convincing = 3
	if d.plainWins >= convincing || math.IsNaN(floats.Sum(d.model.g)) {
		d.model.h.CopySym(d.plain.h)
		d.model.g, d.plainWins = d.plain.g, 0
	}
}

// advance makes a call or two, and reports whether there is more to do at this resolution.
func (d *descent) advance() bool {
	const poor, good, growth, shrinkage, short, remote = 0.1, 0.7, 2, 0.5, 0.3, 3
	d.refit()
	u := d.step(d.model)
	length, predicted, f := min(floats.Norm(u, 2), 1)*d.radius, -d.model.at(u), d.points[0].F
	radius, ratio := d.radius*shrinkage*shrinkage, 0.0
	if isWorthIt := length > short*d.resolution || predicted > d.worthwhile() && length > short*short*short*d.resolution; predicted > 0 && isWorthIt {
		next := d.at(d.place(u))
		ratio = (f - next.F) / predicted
		d.plainWins++
		if !(math.Abs(f+d.plain.at(u)-next.F) < poor*math.Abs(f-predicted-next.F)) {
			d.plainWins = 0
		}
		d.admit(next, -1)
		switch radius = min(shrinkage*d.radius, length); {
		case ratio > good:
			radius = max(shrinkage*d.radius, growth*length)
		case ratio > poor:
			radius = max(shrinkage*d.radius, length)
		}
	}
	wasFinest := d.radius <= d.resolution
	d.radius = max(radius, d.resolution)
	if ratio > poor && length > short*d.resolution {
		return true
	}
	var distances []float64
	for _, p := range d.points {
		distances = append(distances, floats.Norm(d.offset(p.X), 2))
	}
	isPredictive := math.Abs(ratio-1) < poor
	if furthest := floats.MaxIdx(distances); distances[furthest] > remote && !isPredictive {
		return d.replace(furthest) || !wasFinest
	}
	return !wasFinest
}

// admit takes a point in, beside the rest if there is room and it tells something new. Otherwise it takes
// the place given or, if that is −1, of the far point on which the interpolation depends least.
func (d *descent) admit(p point, place int) {
	const perParameter, novel, distancePower = 5, 1e-4, 4
	if math.IsInf(p.F, 1) {
		return
	}
	u := d.offset(p.X)
	basis := d.basis(u)
	lagrange, own := d.solve(basis), math.Pow(floats.Dot(u, u), 2)/2
	hasRoom := len(d.points) < min((d.dim+1)*(d.dim+2)/2, 1+perParameter*d.dim)
	if place < 0 && hasRoom && own-floats.Dot(basis, lagrange) > novel*own {
		place, d.points = len(d.points), append(d.points, p)
	}
	if place < 0 {
		scores := make([]float64, len(d.points))
		for j, offset := range d.offsets {
			if j > 0 || p.F < d.points[0].F {
				scores[j] = math.Abs(lagrange[j]) * math.Pow(max(floats.Norm(offset, 2), 1), distancePower)
			}
		}
		place = floats.MaxIdx(scores)
	}
	if p.F < d.points[0].F {
		d.points[place] = d.points[0]
		d.points[0] = p
	} else if place > 0 {
		d.points[place] = p
	}
}

// replace moves a point into the region, to where its Lagrange function is large, and reports whether F exists there.
func (d *descent) replace(j int) bool {
	d.refit()
	values := make([]float64, len(d.points))
	values[j] = 1
	rising, falling := d.through(values, newQuadratic(d.dim)), newQuadratic(d.dim)
	floats.ScaleTo(falling.g, -1, rising.g)
	falling.h.ScaleSym(-1, rising.h)
	toward := floats.ScaleTo(make([]float64, d.dim), 1/floats.Norm(d.offsets[j], 2), d.offsets[j])
	for _, u := range [...][]float64{d.step(rising), d.step(falling)} {
		if math.Abs(rising.at(u)) > math.Abs(rising.at(toward)) {
			toward = u
		}
	}
	next := d.at(d.place(toward))
	if math.IsInf(next.F, 1) {
		d.points = slices.Delete(d.points, j, j+1)
		return false
	}
	d.admit(next, j)
	return true
}
