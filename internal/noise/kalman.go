package noise

import (
	"context"
	"math"
	"slices"
)

// StateSpace is a stationary process whose value is the sum of some of its states. Its inputs are the independent variance, the
// entries of the matrix A that takes the states from the row before, and the covariance of each state with the value.
//
// The filter follows D, the covariance of the states' prediction. That starts at 0 and goes as A·D·Aᵀ, so nothing need be said of what drives them.
type StateSpace struct {
	Sequences
	States  int
	Entries []Entry // of A, that are not always 0
	Heads   []int   // the states that add up to the value
}

// An Entry is a place in a matrix.
type Entry struct{ Row, Column int }

// Process returns the one whose factor is Kalman's filter.
func (s *StateSpace) Process() *Process {
	const perRow, perProduct = 6, 0.7
	rows, states, entries := float64(s.count()), float64(s.States), float64(len(s.Entries))
	ofMean, ofCovariance := rows*(perRow+perProduct*(entries+2*states)), rows*(perRow+perProduct*states*(2*entries+2*states))
	costs := Costs{Factorise: ofCovariance, Column: ofMean, Turn: 2 * ofCovariance, Scores: 2 * (ofCovariance + ofMean)}
	return &Process{Costs: costs, Remembers: true, newFactor: s.newFilter}
}

// A filter holds the steps of the covariance along the rows. Once those have settled, rows share one.
type filter struct {
	*StateSpace
	inputs, slopes [][]float64
	known          [][]float64 // a copy of the inputs that the steps were made for
	stepOf         []int32     // by place in the sequences
	steps          []float64
	// The slopes of the steps, as the inputs turn: of each one's gain, and of its variance.
	turnOf []int32
	turns  []float64
	// means has, for each place, those of the states before it, and then its innovation.
	means []float64

	transition, change     []float64 // the entries of A in one row, and their slopes
	covariance, other, sum []float64 // square matrices
	vectors                [5][]float64
}

// A step has the inverse of the innovation's variance, the gain, and A times the last row's D.
func (f *filter) stepSize() int { return 1 + f.States*(1+f.States) }

func (f *filter) step(index int32) (precision float64, gain, moved []float64) {
	d := f.States
	step := f.steps[int(index)*f.stepSize():][:f.stepSize()]
	return step[0], step[1 : 1+d], step[1+d:]
}

func (s *StateSpace) newFilter() Factor {
	d := s.States
	f := &filter{StateSpace: s, stepOf: make([]int32, s.count()), transition: make([]float64, len(s.Entries)), change: make([]float64, len(s.Entries))}
	f.covariance, f.other, f.sum = make([]float64, d*d), make([]float64, d*d), make([]float64, d*d)
	for i := range f.vectors {
		f.vectors[i] = make([]float64, d)
	}
	return f
}

// read fills dst with a row of some columns, of which any may be nil for 0.
func read(dst []float64, columns [][]float64, row int32) {
	for k, column := range columns[:len(dst)] {
		dst[k] = 0
		if column != nil {
			dst[k] = column[row]
		}
	}
}

func areAlike(columns [][]float64, row, other int32) bool {
	return !slices.ContainsFunc(columns, func(column []float64) bool { return column != nil && column[row] != column[other] })
}

// apply adds to dst the product of a sparse matrix with a vector.
func (f *filter) apply(dst, entries, v []float64) {
	for k, e := range f.Entries {
		dst[e.Row] += entries[k] * v[e.Column]
	}
}

// multiply adds to dst the product of a sparse matrix with a square one.
func (f *filter) multiply(dst, entries, m []float64) {
	d := f.States
	for k, e := range f.Entries {
		to, entry := dst[e.Row*d:][:d], entries[k]
		for j, v := range m[e.Column*d:][:d] {
			to[j] += entry * v
		}
	}
}

// multiplyTransposed adds to dst the product of a sparse matrix with the transpose of a square one.
func (f *filter) multiplyTransposed(dst, entries, m []float64) {
	d := f.States
	for k, e := range f.Entries {
		to, entry := dst[e.Row*d:][:d], entries[k]
		for j := range to {
			to[j] += entry * m[j*d+e.Column]
		}
	}
}

// value returns that of some states.
func (f *filter) value(states []float64) (sum float64) {
	for _, head := range f.Heads {
		sum += states[head]
	}
	return sum
}

// unexplained turns the covariances of the states with the value into those of what a prediction with covariance D leaves.
func (f *filter) unexplained(covariances, d []float64) {
	for _, head := range f.Heads {
		for j, v := range d[head*f.States:][:len(covariances)] {
			covariances[j] -= v
		}
	}
}

// settled is the change in a step, as a share of it, that is only rounding.
const settled = 1e-15

func isSettled(step, last []float64) bool {
	for k, v := range step {
		if !(math.Abs(v-last[k]) <= settled*(math.Abs(v)+math.Abs(step[0]))) {
			return false
		}
	}
	return true
}

func (f *filter) Factorise(_ context.Context, inputs [][]float64) {
	d, size, left, place := f.States, f.stepSize(), f.vectors[0], 0
	f.inputs = inputs
	if slices.EqualFunc(inputs, f.known, slices.Equal) {
		return
	}
	f.steps, f.known = f.steps[:0], slices.Grow(f.known[:0], len(inputs))[:len(inputs)]
	for k, column := range inputs {
		f.known[k] = append(f.known[k][:0], column...)
	}
	for _, rows := range f.Rows {
		clear(f.covariance)
		calm := 0 // steps in a row that have changed nothing
		for i, row := range rows {
			isObserved := f.Observed[row]
			if calm > d && isObserved && areAlike(inputs, row, rows[i-1]) {
				f.stepOf[place], place = f.stepOf[place-1], place+1
				continue
			}
			index := len(f.steps)
			f.stepOf[place], place = int32(index/size), place+1
			f.steps = slices.Grow(f.steps, size)[:index+size]
			step := f.steps[index:]
			gain, moved := step[1:1+d], step[1+d:]
			read(f.transition, inputs[1:], row)
			read(left, inputs[1+len(f.Entries):], row)
			whole := f.value(left) + inputs[0][row]
			clear(moved)
			f.multiply(moved, f.transition, f.covariance)
			clear(f.covariance)
			f.multiplyTransposed(f.covariance, f.transition, moved)
			f.unexplained(left, f.covariance)
			variance := f.value(left) + inputs[0][row]
			if !isObserved { // it may be known exactly
				variance = max(variance, 2*leastShare*whole)
			}
			step[0] = 1 / variance
			if !(variance > leastShare*whole) {
				step[0] = math.NaN()
			}
			for j, v := range left {
				gain[j] = v * step[0]
			}
			for j := 0; j < d && isObserved; j++ {
				addScaled(f.covariance[j*d:][:d], left, gain[j])
			}
			calm++
			if i == 0 || !isObserved || math.Abs(step[0]-f.steps[index-size]) > settled*step[0] || !isSettled(gain, f.steps[index-size+1:]) {
				calm = 0
			}
		}
	}
}

func addScaled(dst, v []float64, scale float64) {
	for j, entry := range v[:len(dst)] {
		dst[j] += scale * entry
	}
}

func dot(a, b []float64) (sum float64) {
	for j, v := range b[:len(a)] {
		sum += a[j] * v
	}
	return sum
}

func (f *filter) Spreads(dst []float64) {
	place, size := 0, f.stepSize()
	for _, rows := range f.Rows {
		for _, row := range rows {
			dst[row], place = 1/math.Sqrt(f.steps[int(f.stepOf[place])*size]), place+1
		}
	}
}

func (f *filter) Innovations(dst, residuals []float64) {
	f.follow(func(_ int, row int32, _ []float64, predicted float64) float64 {
		dst[row] = residuals[row] - predicted
		return dst[row]
	})
}

func (f *filter) Colour(dst, innovations []float64) {
	f.follow(func(_ int, row int32, _ []float64, predicted float64) float64 {
		dst[row] = predicted + innovations[row]
		return innovations[row]
	})
}

// follow predicts each row in turn. It visits that with the states as the last row left them, and is told its innovation.
func (f *filter) follow(visit func(place int, row int32, before []float64, predicted float64) (innovation float64)) {
	states, next, place, transitions := f.vectors[0], f.vectors[1], 0, f.inputs[1:][:len(f.Entries)]
	for _, rows := range f.Rows {
		clear(states)
		for _, row := range rows {
			for j := range next {
				next[j] = 0
			}
			for k, e := range f.Entries {
				next[e.Row] += transitions[k][row] * states[e.Column]
			}
			if innovation := visit(place, row, states, f.value(next)); f.Observed[row] {
				addScaled(next, f.steps[int(f.stepOf[place])*f.stepSize()+1:], innovation)
			}
			states, next, place = next, states, place+1
		}
	}
}
