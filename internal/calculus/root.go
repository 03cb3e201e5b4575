package calculus

import "math"

// A bracket holds one row's root between two points.
type bracket struct {
	row             int32
	negative, other float64 // where the function is below 0, and above
	at, step        float64
	largest, width  float64 // of the function's sizes at the two ends that were given, and between those
}

// Solver holds the memory for roots.
type Solver struct {
	brackets []bracket
	points   []float64
	rows     []int32
}

// Solve sets dst to the root, between low and high, of a function that gives a value and its slope. It takes Newton's steps while they
// stay inside and shrink quickly, and else halves the bracket. A row is NaN if the function keeps its sign, or changes it by a pole or a jump.
func (s *Solver) Solve(dst, low, high []float64, f Function) {
	const mostSteps = 200
	for first := 0; first < len(low); first += MostPoints {
		s.brackets = s.brackets[:0]
		for row := first; row < min(first+MostPoints, len(low)); row++ {
			s.brackets, dst[row] = append(s.brackets, bracket{row: int32(row), at: low[row]}), math.NaN()
		}
		s.round(f, func(b *bracket, value, _ float64) bool {
			b.negative, b.at, b.largest = b.at, high[b.row], value
			return true
		})
		s.round(f, func(b *bracket, value, _ float64) bool { return b.open(dst, value) })
		for step := 0; step < mostSteps && len(s.brackets) > 0; step++ {
			s.round(f, func(b *bracket, value, slope float64) bool { return b.narrow(dst, value, slope) })
		}
	}
}

// round evaluates the function in each bracket, and keeps those that go on.
func (s *Solver) round(f Function, goesOn func(b *bracket, value, slope float64) bool) {
	s.points, s.rows = s.points[:0], s.rows[:0]
	for _, b := range s.brackets {
		s.points, s.rows = append(s.points, b.at), append(s.rows, b.row)
	}
	values := f(s.points, s.rows)
	kept := 0
	for i := range s.brackets {
		if goesOn(&s.brackets[i], values[0][i], values[1][i]) {
			s.brackets[kept] = s.brackets[i]
			kept++
		}
	}
	s.brackets = s.brackets[:kept]
}

// open takes the value at the second end, when largest has that at the first.
func (b *bracket) open(dst []float64, value float64) bool {
	first := b.largest
	switch {
	case first == 0:
		dst[b.row] = b.negative
	case value == 0:
		dst[b.row] = b.at
	}
	b.other = b.at
	if first > 0 {
		b.negative, b.other = b.other, b.negative
	}
	b.at, b.step, b.largest = (b.negative+b.other)/2, b.other-b.negative, max(math.Abs(first), math.Abs(value))
	b.width = math.Abs(b.step)
	return first < 0 && value > 0 || first > 0 && value < 0
}

func (b *bracket) narrow(dst []float64, value, slope float64) bool {
	// Newton's method squares its error, so a step of the first share ends within rounding. The second allows for noise in the function.
	const sharp, blurred, shrink = 1e-9, 1e-7, 0.7
	if value < 0 {
		b.negative = b.at
	} else {
		b.other = b.at
	}
	step := value / slope
	if value == 0 {
		step = 0
	}
	next, middle := b.at-step, (b.negative+b.other)/2
	isClosed, isInside := middle == b.negative || middle == b.other, (next-b.negative)*(next-b.other) <= 0
	switch {
	case math.IsNaN(value):
		return false
	case isInside && math.Abs(step) <= sharp*math.Abs(next) && !math.IsInf(slope, 0), isClosed && math.Abs(step) <= blurred*math.Abs(b.at):
		if math.Abs(value) <= b.largest {
			dst[b.row] = next
		}
		return false
	case isClosed && b.isRounding(value, step):
		dst[b.row] = b.at
	case !isInside || !(math.Abs(step) <= shrink*math.Abs(b.step)) || step == 0:
		next = middle
	}
	b.at, b.step = next, next-b.at
	return !isClosed
}

// isRounding tells a jump that rounding leaves, as in exp(u) − 1 near 0, from one that the formula has.
func (b *bracket) isRounding(value, step float64) bool {
	const share = 1e-14
	return math.Abs(step) <= share*b.width && math.Abs(value) <= share*b.largest
}
