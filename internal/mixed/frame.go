package mixed

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/region"
)

// A frame is coordinates in which the free means of the population's model do not interfere with each other, and start from 0.
type frame struct {
	// The parameters at these places are origin + L·z. Columns has those of L, which is triangular in that order.
	places  []int
	origin  []float64
	columns [][]float64
	// Over a unit, the term of a row changes by about 1.
	units, plainUnits []float64
}

// newFrame measures the units by a marginal at x.
func (j *job) newFrame(l *marginal, x []float64) *frame {
	const share = 0.1
	f := &frame{origin: make([]float64, len(x)), units: make([]float64, len(x)), plainUnits: make([]float64, len(x))}
	isFree := func(i int) bool { return slices.Contains(j.means, i) && !j.bounds.Limits(i) && !j.bounds.Ties(i) }
	f.places, f.columns = triangularRoot(j.Axes, slices.DeleteFunc(slices.Clone(j.Determined), func(i int) bool { return !isFree(i) }))
	for i, v := range x {
		f.units[i] = share * cmp.Or(math.Abs(v), 1)
	}
	for _, i := range f.places {
		f.origin[i], f.units[i] = x[i], 1/math.Sqrt(float64(l.count))
	}
	directions := f.directions(j.bounds)
	for k, axis := range landscape.Normalised(l.eval, directions, x, j.bounds) {
		lead := landscape.Involved(directions[k])[0]
		f.units[lead] *= math.Abs(axis[lead]/directions[k][lead]) * math.Sqrt(float64(l.count))
	}
	for i := range x { // one that barely matters there may well matter nearby
		if width := j.bounds.Upper[i] - j.bounds.Lower[i]; width > 0 {
			f.units[i] = min(f.units[i], width)
		}
	}
	for _, direction := range f.directions(j.bounds) {
		for i, v := range direction {
			f.plainUnits[i] = math.Hypot(f.plainUnits[i], v)
		}
	}
	for i, unit := range f.plainUnits {
		f.plainUnits[i] = cmp.Or(unit, f.units[i])
	}
	return f
}

// triangularRoot returns the columns of Cholesky's factor of the covariance that some axes give the parameters at some places.
// It leaves out the places that those before them fix, and returns the rest.
func triangularRoot(axes [][]float64, places []int) (kept []int, columns [][]float64) {
	const negligible = 1e-13
	var basis [][]float64
	for _, i := range places {
		row, along := make([]float64, len(axes)), make([]float64, len(basis))
		for k, axis := range axes {
			row[k] = axis[i]
		}
		length := kernel.Norm(row)
		linalg.Orthogonalise(row, basis, 1, along)
		linalg.Orthogonalise(row, basis, 1, along)
		for k, multiple := range along {
			columns[k][i] = multiple
		}
		if left := kernel.Norm(row); left > negligible*length {
			kernel.Affine(row, row, 1/left, 0)
			kept, basis, columns = append(kept, i), append(basis, row), append(columns, make([]float64, len(axes[0])))
			columns[len(columns)-1][i] = left
		}
	}
	return kept, columns
}

// directions returns a unit along each free coordinate, in the plain parameters.
func (f *frame) directions(bounds *region.Region) [][]float64 {
	basis := bounds.NewFace().Basis()
	for _, direction := range basis {
		kernel.Affine(direction, direction, f.units[landscape.Involved(direction)[0]], 0)
		f.Tangent(direction, nil)
	}
	return basis
}

func (f *frame) Tangent(direction, _ []float64) {
	for k, i := range slices.Backward(f.places) {
		amount := direction[i]
		direction[i] = 0
		for _, later := range f.places[k:] {
			direction[later] += amount * f.columns[k][later]
		}
	}
}

// solve undoes Tangent.
func (f *frame) solve(direction []float64) {
	for k, i := range f.places {
		direction[i] /= f.columns[k][i]
		for _, later := range f.places[k+1:] {
			direction[later] -= direction[i] * f.columns[k][later]
		}
	}
}

func (f *frame) ToPlain(z []float64) {
	f.Tangent(z, nil)
	kernel.Add(z, z, f.origin)
}

func (f *frame) FromPlain(x []float64) {
	kernel.Sub(x, x, f.origin)
	f.solve(x)
}

func (f *frame) PullBack(grad, _ []float64) {
	for k, i := range f.places {
		sum := 0.0
		for _, later := range f.places[k:] {
			sum += f.columns[k][later] * grad[later]
		}
		grad[i] = sum
	}
}
