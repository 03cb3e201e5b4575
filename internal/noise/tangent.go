package noise

import (
	"math"
	"slices"
)

func (f *filter) Turn(spreadSlopes []float64, inputSlopes [][]float64) {
	d, left, place := f.States, f.vectors[0], 0
	f.slopes, f.turns, f.turnOf = inputSlopes, f.turns[:0], slices.Grow(f.turnOf[:0], len(f.stepOf))[:len(f.stepOf)]
	for _, rows := range f.Rows {
		clear(f.covariance)
		calm := 0
		for i, row := range rows {
			if calm > d && f.stepOf[place] == f.stepOf[place-1] && areAlike(inputSlopes, row, rows[i-1]) {
				f.turnOf[place], spreadSlopes[row], place = f.turnOf[place-1], spreadSlopes[rows[i-1]], place+1
				continue
			}
			precision, gain, moved := f.step(f.stepOf[place])
			index := len(f.turns)
			f.turnOf[place], place = int32(index/(1+d)), place+1
			f.turns = slices.Grow(f.turns, 1+d)[:index+1+d]
			turn := f.turns[index:]
			f.turnPrediction(row, moved)
			read(left, inputSlopes[1+len(f.Entries):], row)
			f.unexplained(left, f.covariance)
			read(turn[:1], inputSlopes, row)
			variance := turn[0] + f.value(left)
			turn[0], spreadSlopes[row] = variance*precision, variance*math.Sqrt(precision)/2
			for j, v := range left {
				turn[1+j] = (v - gain[j]*variance) * precision
			}
			for j := 0; j < d && f.Observed[row]; j++ {
				own := f.covariance[j*d:][:d]
				addScaled(own, left, gain[j])
				addScaled(own, gain, left[j]-gain[j]*variance)
			}
			calm++
			if i == 0 || !isSettled(turn, f.turns[index-1-d:]) {
				calm = 0
			}
		}
	}
}

// turnPrediction takes the slope of D from the last row to this.
func (f *filter) turnPrediction(row int32, moved []float64) {
	d := f.States
	read(f.transition, f.inputs[1:], row)
	read(f.change, f.slopes[1:], row)
	clear(f.other)
	f.multiply(f.other, f.transition, f.covariance)
	clear(f.covariance)
	f.multiplyTransposed(f.covariance, f.transition, f.other)
	clear(f.sum)
	f.multiplyTransposed(f.sum, f.change, moved)
	for i := range d {
		for j := range d {
			f.covariance[i*d+j] += f.sum[i*d+j] + f.sum[j*d+i]
		}
	}
}

func (f *filter) InnovationSlopes(dst, residuals []float64) {
	d, slopes, next := f.States, f.vectors[2], f.vectors[3]
	transitions, changes := f.inputs[1:][:len(f.Entries)], f.slopes[1:][:len(f.Entries)]
	sequence, end := 0, 0
	f.follow(func(place int, row int32, before []float64, predicted float64) float64 {
		for ; place == end; sequence++ {
			end += len(f.Rows[sequence])
			clear(slopes)
		}
		for j := range next {
			next[j] = 0
		}
		for k, e := range f.Entries {
			next[e.Row] += transitions[k][row] * slopes[e.Column]
			if changes[k] != nil {
				next[e.Row] += changes[k][row] * before[e.Column]
			}
		}
		innovation := residuals[row] - predicted
		dst[row] = -f.value(next)
		if f.Observed[row] {
			addScaled(next, f.steps[int(f.stepOf[place])*f.stepSize()+1:], dst[row])
			addScaled(next, f.turns[int(f.turnOf[place])*(1+d)+1:], innovation)
		}
		slopes, next = next, slopes
		return innovation
	})
}
