// Package calculus finds integrals and roots for many rows at once, so that their functions are evaluated on long vectors.
package calculus

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/langevin/langevin/internal/kernel"
)

// A Function returns some values at each point, of the function that belongs to that point's row. They last until the next call, and may be changed.
// Each of the rows has an equal run of the points.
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

// Ranges are those of some rows' integrals.
type Ranges struct {
	// Low and High may be infinite. Each range is cut at those of its Breaks that lie inside it.
	Low, High []float64
	Breaks    [][]float64
	// Complete says that no narrow feature hides between the breaks, and Singular that the function may be so at them, or at the ends.
	Complete, Singular bool
	// Marks counts the function's last values, which are not integrated. The ranges are also cut wherever any of them jumps.
	Marks int
	// Slack is the relative error that may be left, if that is more than the usual.
	Slack float64
}

// A piece is a part of one row's range. If it is endless, its scale is the distance at which its function is likely to change.
type piece struct {
	row              int32
	low, high, scale float64
}

func (p piece) isEndless() bool { return math.IsInf(p.high-p.low, 0) }

// A spacing says how the points of a panel are laid out.
type spacing uint8

const (
	even spacing = iota
	// squared shares smooth a root or its inverse at the end that they are measured from, and eased ones at both ends of a whole piece.
	squared
	eased
)

// A panel is a stretch of a piece, as shares of it that are measured from the nearer end.
type panel struct {
	piece, row int32
	fromHigh   bool
	spacing    spacing
	from, size float64
}

// Integrator holds the memory for integrals.
type Integrator struct {
	jumps             jumpFinder
	pieces            []piece
	panels, next      []panel
	counts            []int // of each row's panels
	allowed, searched int
	smooth            float64   // as the constant, or what the slack allows
	scales            []float64 // about the integral of each value's size, row after row
	points, stretches []float64
	rows              []int32
	sums, ends        []float64
}

// cut lists the pieces of some rows.
func (in *Integrator) cut(r Ranges, f Function, first, end int) {
	const sliver = 1e-11 // of a point's size, within which a break is the same as its neighbour
	in.pieces = in.pieces[:0]
	for row := first; row < end; row++ {
		low, high := r.Low[row], r.High[row]
		if low == high {
			continue
		}
		ends, scale := append(in.ends[:0], low, high), 0.0
		for _, column := range r.Breaks {
			at := column[row]
			isApart := func(end float64) bool { return math.Abs(at-end) > sliver*math.Abs(at) }
			if min(low, high) < at && at < max(low, high) && !slices.ContainsFunc(ends, func(end float64) bool { return !isApart(end) }) {
				ends = append(ends, at)
			}
		}
		if len(ends) > 2 {
			slices.Sort(ends)
			if high < low {
				slices.Reverse(ends)
			}
		}
		for i := 1; i < len(ends); i++ {
			if width := math.Abs(ends[i] - ends[i-1]); !math.IsInf(width, 0) {
				scale += width
			}
		}
		for i := 1; i < len(ends); i++ {
			finiteEnd := min(math.Abs(ends[i-1]), math.Abs(ends[i]))
			if math.IsInf(finiteEnd, 0) {
				finiteEnd = 0
			}
			in.pieces = append(in.pieces, piece{int32(row), ends[i-1], ends[i], cmp.Or(scale, finiteEnd, 1)})
		}
		in.ends = ends
	}
	if r.Marks > 0 {
		in.pieces = in.jumps.cut(in.pieces, f, r.Marks)
	}
}

// Integrate sets dst[k][row] to the integral of value k over the row's range.
// It halves panels until they are good to 10⁻¹⁰ of the integral of the value's size. Where that fails, the integral is NaN.
func (in *Integrator) Integrate(dst [][]float64, r Ranges, f Function) {
	const (
		together   = 32 // rows
		ifHopeless = 30 // panels
		perJump    = 4  // more panels
		whileEmpty = 32 // panels, in search of a value that is not 0
	)
	rows := len(r.Low)
	in.counts, in.allowed, in.searched = append(in.counts[:0], make([]int, rows)...), mostPanels, whileEmpty
	in.smooth = max(smooth, math.Sqrt(r.Slack))
	if r.Complete {
		in.searched = 0
	}
	in.scales = append(in.scales[:0], make([]float64, rows*len(dst))...)
	for _, integrals := range dst {
		clear(integrals[:rows])
	}
	for first, end := 0, 0; first < rows; first = end {
		end, in.panels = min(first+min(max(first, 4), together), rows), in.panels[:0]
		in.cut(r, f, first, end)
		for i, p := range in.pieces {
			whole := panel{piece: int32(i), row: p.row, size: 1}
			if r.Marks > 0 && i > 0 && in.pieces[i-1].row == p.row {
				in.counts[p.row] -= perJump
			}
			switch {
			case p.isEndless():
				in.panels = whole.split(in.panels)
				continue
			case r.Singular:
				whole.spacing = eased
			}
			in.panels = append(in.panels, whole)
		}
		for len(in.panels) > 0 {
			in.next = in.next[:0]
			for i, p := range in.panels[min(mostAbreast, len(in.panels)):] {
				if p.piece == in.panels[i].piece {
					in.counts[p.row] = mostPanels
				}
			}
			for some := range slices.Chunk(in.panels, MostPoints/nodes) {
				in.place(some)
				in.judge(dst, some, f(in.points, in.rows)[:len(dst)])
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

// Estimate is Integrate by one short rule for each piece, with no check. That serves to rank shapes.
func (in *Integrator) Estimate(dst [][]float64, r Ranges, f Function) {
	if r.Marks > 0 || !kernel.IsFinite(kernel.Sum(r.Low)+kernel.Sum(r.High)) {
		in.Integrate(dst, r, f)
		return
	}
	shares, weights := roughGauss()
	for _, integrals := range dst {
		clear(integrals[:len(r.Low)])
	}
	in.cut(r, f, 0, len(r.Low))
	for pieces := range slices.Chunk(in.pieces, MostPoints) {
		in.rows, in.ends, in.stretches = in.rows[:0], in.ends[:0], in.stretches[:0]
		for _, p := range pieces {
			in.rows, in.ends, in.stretches = append(in.rows, p.row), append(in.ends, p.low), append(in.stretches, p.high-p.low)
		}
		in.points = slices.Grow(in.points[:0], len(pieces))[:len(pieces)]
		in.sums = append(in.sums[:0], make([]float64, len(dst)*len(pieces))...)
		for i, share := range shares {
			kernel.AddScaled(in.points, in.stretches, share, in.ends)
			for k, values := range f(in.points, in.rows) {
				means := in.sums[k*len(pieces):][:len(pieces)]
				kernel.AddScaled(means, values, weights[i], means)
			}
		}
		for k, integrals := range dst {
			for i, mean := range in.sums[k*len(pieces):][:len(pieces)] {
				integrals[in.rows[i]] += mean * in.stretches[i]
			}
		}
	}
}

// split appends the halves.
func (p panel) split(panels []panel) []panel {
	const stubborn = 0.2 // the size at which an end that is still unsettled is taken to be singular
	other := p
	p.size /= 2
	switch {
	case p.spacing == eased:
		p.spacing, p.size = squared, math.Sqrt(p.size)
		other = p
		other.fromHigh = true
	case other.size == 1:
		other.fromHigh, other.size = true, p.size
	case p.from == 0 && other.size < stubborn && p.spacing == even:
		other.spacing, other.size = squared, math.Sqrt(other.size)
		return append(panels, other)
	default:
		other.from, other.size = p.from+p.size, p.size
	}
	return append(panels, p, other)
}

// easedGauss moves the rule's points to sin²(πs/2), and gives the slope of that.
var easedGauss = sync.OnceValues(func() (points, slopes []float64) {
	shares, _ := gauss()
	for _, share := range shares {
		sin, cos := math.Sincos(math.Pi / 2 * share)
		points, slopes = append(points, sin*sin), append(slopes, math.Pi*sin*cos)
	}
	return points, slopes
})

// place finds the points of some panels, and the length that each stands for.
func (in *Integrator) place(panels []panel) {
	shares, _ := gauss()
	count := len(panels) * nodes
	in.points, in.stretches = slices.Grow(in.points[:0], count)[:count], slices.Grow(in.stretches[:0], count)[:count]
	in.rows = in.rows[:0]
	for i, p := range panels {
		points, stretches := in.points[i*nodes:][:nodes], in.stretches[i*nodes:][:nodes]
		in.rows = append(in.rows, p.row)
		whole := in.pieces[p.piece]
		near, far, sign := whole.low, whole.high, 1.0
		if p.fromHigh {
			near, far, sign = far, near, -1
		}
		kernel.Affine(points, shares, p.size, p.from)
		switch p.spacing {
		case even:
			kernel.Fill(stretches, sign*p.size)
		case squared:
			kernel.Affine(stretches, points, 2*sign*p.size, 0)
			kernel.Mul(points, points, points)
		case eased:
			moved, slopes := easedGauss()
			copy(points, moved)
			copy(stretches, slopes)
		}
		if !whole.isEndless() {
			kernel.Affine(points, points, far-near, near)
			kernel.Affine(stretches, stretches, far-near, 0)
			continue
		}
		for k, share := range points {
			var slope float64
			points[k], slope = endless(near, far, share, whole.scale)
			stretches[k] *= slope
		}
	}
}

// endless maps shares up to a half onto an infinite range, by squares of their odds, which reach far to both sides of a scale.
func endless(near, far, share, scale float64) (point, slope float64) {
	switch odds := (1 - share) / share; {
	case !math.IsInf(near, 0):
		unit := math.Copysign(scale, far)
		return near + unit/(odds*odds), 2 * unit / (odds * odds * odds * share * share)
	case math.IsInf(far, 0):
		far, odds = 0, odds-1
		fallthrough
	default:
		unit := math.Copysign(scale, near)
		return far + unit*odds*odds, -2 * unit * odds / (share * share)
	}
}

// clearOverflows takes a function that has fallen to 0 on its way to infinity to stay there, although a factor overflows further out.
func (in *Integrator) clearOverflows(panels []panel, values []float64) {
	for i, p := range panels {
		whole, own, points := in.pieces[p.piece], values[i*nodes:][:nodes], in.points[i*nodes:][:nodes]
		if !whole.isEndless() || !math.IsNaN(kernel.Sum(own)) {
			continue
		}
		at, outwards := 0, 1
		if math.Abs(points[0]) > math.Abs(points[nodes-1]) {
			at, outwards = nodes-1, -1
		}
		for range nodes - 1 {
			if own[at] == 0 && math.IsNaN(own[at+outwards]) {
				own[at+outwards] = 0
			}
			at += outwards
		}
	}
}

// judge adds in the panels that are good enough, and splits the rest.
func (in *Integrator) judge(dst [][]float64, panels []panel, values [][]float64) {
	_, weights := gauss()
	each := weights.Rows + 1
	in.sums = slices.Grow(in.sums[:0], len(values)*len(panels)*each)[:len(values)*len(panels)*each]
	for k, v := range values {
		sums := kernel.Matrix{Data: in.sums[k*len(panels)*each:], Rows: len(panels), Cols: weights.Rows, Stride: each}
		byPanel := kernel.Matrix{Data: v, Rows: len(panels), Cols: nodes, Stride: nodes}
		in.clearOverflows(panels, v)
		kernel.Mul(v, v, in.stretches)
		kernel.Dots(sums, byPanel, weights)
		kernel.Abs(v, v)
		sums.Data, sums.Cols = sums.Data[weights.Rows:], 1
		kernel.Dots(sums, byPanel, weights)
		for i, p := range panels {
			scale := &in.scales[int(p.row)*len(values)+k]
			*scale = max(*scale, sums.Data[i*each])
		}
	}
	for i, p := range panels {
		in.counts[p.row]++
		isGood, isEmpty := true, 0 < in.counts[p.row] && in.counts[p.row] < in.searched
		for k := range values {
			sums, scale := in.sums[(k*len(panels)+i)*each:][:each], &in.scales[int(p.row)*len(values)+k]
			last, middle, size := math.Abs(sums[1])+math.Abs(sums[2]), math.Abs(sums[3])+math.Abs(sums[4]), sums[5]
			isSettled := last <= tolerance**scale || last <= in.smooth*size && steady*last <= middle || last <= noisy*size && 2*last >= middle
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
