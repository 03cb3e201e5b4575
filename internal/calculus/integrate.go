// Package calculus finds integrals and roots for many rows at once, so that their functions are evaluated on long vectors.
package calculus

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/langevin/langevin/internal/kernel"
)

// A Function returns some values at each point, of the function that belongs to that point's row. They last until the next call, and may be changed.
type Function func(points []float64, rows []int32) [][]float64

// MostPoints is how many a function is asked for at once.
const MostPoints = 16 * nodes

const (
	nodes = 40
	// A row may have so many panels in all, and so many at once. Past the second, its function has hundreds of waves, or is noise.
	mostPanels, mostAbreast = 600, 32
	tolerance               = 2e-11
	// Coefficients that stay level below this are the rounding of the function itself, which no halving helps.
	noisy = 1e-7
	// Where the Legendre coefficients have fallen to smooth, and steadily, Gauss's rule is off by about their square.
	smooth, steady = 1e-6, 30
)

// The rule is Gauss's on [0, 1]. Its weights give the integral, two of the last Legendre coefficients, and two of the middle ones.
var gauss = sync.OnceValues(func() (points []float64, weights kernel.Matrix) {
	degrees := [...]int{0, nodes - 1, nodes - 2, nodes / 2, nodes/2 - 1}
	points, weights = make([]float64, nodes), kernel.Matrix{Data: make([]float64, len(degrees)*nodes), Rows: len(degrees), Cols: nodes, Stride: nodes}
	quad.Legendre{}.FixedLocations(points, weights.Row(0), 0, 1)
	for i, t := range points {
		before, p := 0.0, 1.0
		for degree := 1; degree < nodes; degree++ {
			k := float64(degree)
			before, p = p, ((2*k-1)*(2*t-1)*p-(k-1)*before)/k
			if row := slices.Index(degrees[:], degree); row > 0 {
				weights.Row(row)[i] = weights.Row(0)[i] * p * (2*k + 1)
			}
		}
	}
	return points, weights
})

// A panel is a stretch of one row's range, as shares of it that are measured from the nearer end.
type panel struct {
	row      int32
	fromHigh bool
	// squared says that the shares are the squares of these, which smooths a root or its inverse at the end.
	squared    bool
	from, size float64
}

// Integrator holds the memory for integrals.
type Integrator struct {
	panels, next      []panel
	counts            []int // of each row's panels
	allowed           int
	scales            []float64 // about the integral of each value's size, row after row
	points, stretches []float64
	rows              []int32
	sums              []float64
}

// Integrate sets dst[k][row] to the integral of value k from low[row] to high[row], either of which may be infinite.
// It halves panels until they are good to 10⁻¹⁰ of the integral of the value's size. Where that fails, the integral is NaN.
func (in *Integrator) Integrate(dst [][]float64, low, high []float64, f Function) {
	const together, ifHopeless = 32, 30 // rows, and panels
	in.counts, in.allowed = append(in.counts[:0], make([]int, len(low))...), mostPanels
	in.scales = append(in.scales[:0], make([]float64, len(low)*len(dst))...)
	for _, integrals := range dst {
		clear(integrals[:len(low)])
	}
	for first, end := 0, 0; first < len(low); first = end {
		end, in.panels = min(first+min(max(first, 4), together), len(low)), in.panels[:0]
		for row := first; row < end; row++ {
			switch whole := (panel{row: int32(row), size: 1}); {
			case low[row] == high[row]:
			case math.IsInf(low[row]-high[row], 0):
				in.panels = whole.split(in.panels)
			default:
				in.panels = append(in.panels, whole)
			}
		}
		for len(in.panels) > 0 {
			in.next = in.next[:0]
			for i, p := range in.panels[min(mostAbreast, len(in.panels)):] {
				if p.row == in.panels[i].row {
					in.counts[p.row] = mostPanels
				}
			}
			for some := range slices.Chunk(in.panels, MostPoints/nodes) {
				in.place(some, low, high)
				in.judge(dst, some, f(in.points, in.rows))
			}
			in.panels, in.next = in.next, in.panels
		}
		if slices.Min(in.counts[first:end]) > mostPanels { // so the parameters are at fault, and not a row
			in.allowed = ifHopeless
		}
	}
}

const roughNodes = 8

var roughGauss = sync.OnceValues(func() (points, weights []float64) {
	points, weights = make([]float64, roughNodes), make([]float64, roughNodes)
	quad.Legendre{}.FixedLocations(points, weights, 0, 1)
	return points, weights
})

// Estimate is Integrate by one short rule, with no check. That serves to rank shapes.
func (in *Integrator) Estimate(dst [][]float64, low, high []float64, f Function) {
	if !kernel.IsFinite(kernel.Sum(low) + kernel.Sum(high)) {
		in.Integrate(dst, low, high, f)
		return
	}
	shares, weights := roughGauss()
	for _, integrals := range dst {
		clear(integrals[:len(low)])
	}
	for first := 0; first < len(low); first += MostPoints {
		end := min(first+MostPoints, len(low))
		in.rows = in.rows[:0]
		for row := first; row < end; row++ {
			in.rows = append(in.rows, int32(row))
		}
		in.points, in.stretches = append(in.points[:0], low[first:end]...), append(in.stretches[:0], high[first:end]...)
		kernel.Sub(in.stretches, in.stretches, in.points)
		for i, share := range shares {
			kernel.AddScaled(in.points, in.stretches, share, low[first:])
			for k, values := range f(in.points, in.rows) {
				kernel.Mul(values, values, in.stretches)
				kernel.AddScaled(dst[k][first:end], values, weights[i], dst[k][first:])
			}
		}
	}
}

// split appends the halves.
func (p panel) split(panels []panel) []panel {
	const stubborn = 0.2 // the size at which an end that is still unsettled is taken to be singular
	other := p
	switch p.size /= 2; {
	case other.size == 1:
		other.fromHigh, other.size = true, p.size
	case p.from == 0 && other.size < stubborn && !p.squared:
		other.squared, other.size = true, math.Sqrt(other.size)
		return append(panels, other)
	default:
		other.from, other.size = p.from+p.size, p.size
	}
	return append(panels, p, other)
}

// place finds the points of some panels, and the length that each stands for.
func (in *Integrator) place(panels []panel, low, high []float64) {
	shares, _ := gauss()
	count := len(panels) * nodes
	in.points, in.stretches = slices.Grow(in.points[:0], count)[:count], slices.Grow(in.stretches[:0], count)[:count]
	in.rows = in.rows[:0]
	for i, p := range panels {
		points, stretches := in.points[i*nodes:][:nodes], in.stretches[i*nodes:][:nodes]
		for range nodes {
			in.rows = append(in.rows, p.row)
		}
		near, far, sign := low[p.row], high[p.row], 1.0
		if p.fromHigh {
			near, far, sign = far, near, -1
		}
		kernel.Affine(points, shares, p.size, p.from)
		if kernel.Fill(stretches, sign*p.size); p.squared {
			kernel.Affine(stretches, points, 2*sign*p.size, 0)
			kernel.Mul(points, points, points)
		}
		if !math.IsInf(far-near, 0) {
			kernel.Affine(points, points, far-near, near)
			kernel.Affine(stretches, stretches, far-near, 0)
			continue
		}
		for k, share := range points {
			var slope float64
			points[k], slope = endless(near, far, share)
			stretches[k] *= slope
		}
	}
}

// endless maps shares up to a half onto an infinite range, by squares of their odds, which reach both small and large scales.
func endless(near, far, share float64) (point, slope float64) {
	switch odds := (1 - share) / share; {
	case !math.IsInf(near, 0):
		direction := math.Copysign(1, far)
		return near + direction/(odds*odds), 2 * direction / (odds * odds * odds * share * share)
	case math.IsInf(far, 0):
		far, odds = 0, odds-1
		fallthrough
	default:
		direction := math.Copysign(1, near)
		return far + direction*odds*odds, -2 * direction * odds / (share * share)
	}
}

// judge adds in the panels that are good enough, and splits the rest.
func (in *Integrator) judge(dst [][]float64, panels []panel, values [][]float64) {
	const searched = 32 // panels, while every value has been 0
	_, weights := gauss()
	each := weights.Rows + 1
	in.sums = slices.Grow(in.sums[:0], len(values)*len(panels)*each)[:len(values)*len(panels)*each]
	for k, v := range values {
		sums := kernel.Matrix{Data: in.sums[k*len(panels)*each:], Rows: len(panels), Cols: weights.Rows, Stride: each}
		byPanel := kernel.Matrix{Data: v, Rows: len(panels), Cols: nodes, Stride: nodes}
		kernel.Mul(v, v, in.stretches)
		kernel.Dots(sums, byPanel, weights)
		kernel.Abs(v, v)
		sums.Data, sums.Cols = sums.Data[weights.Rows:], 1
		kernel.Dots(sums, byPanel, weights)
	}
	for i, p := range panels {
		in.counts[p.row]++
		isGood, isEmpty := true, in.counts[p.row] < searched
		for k := range values {
			sums, scale := in.sums[(k*len(panels)+i)*each:][:each], &in.scales[int(p.row)*len(values)+k]
			last, middle, size := math.Abs(sums[1])+math.Abs(sums[2]), math.Abs(sums[3])+math.Abs(sums[4]), sums[5]
			*scale = max(*scale, size)
			isSettled := last <= tolerance**scale || last <= smooth*size && steady*last <= middle || last <= noisy*size && 2*last >= middle
			if !kernel.IsFinite(size) || !isSettled && in.counts[p.row] > in.allowed {
				dst[k][p.row] = math.NaN()
			}
			isGood, isEmpty = isGood && (isSettled || math.IsNaN(dst[k][p.row])), isEmpty && *scale == 0
		}
		if !isGood || isEmpty {
			in.next = p.split(in.next)
			continue
		}
		for k := range values {
			dst[k][p.row] += in.sums[(k*len(panels)+i)*each]
		}
	}
}
