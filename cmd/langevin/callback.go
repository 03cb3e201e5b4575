package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

// A callback is a search of a function that only the client can evaluate. It has Rows residuals or, if that is 0, one value.
type callback struct {
	Rows                int
	Lower, Upper, Start []*float64 // nil where there is none
	Seed                uint64
	Seconds             float64
}

// A finding is the answer to one. Inverse is that of the curvature, with no entries for what is not determined.
type finding struct {
	X         []float64       `json:"x"`
	F         fit.Number      `json:"f"`
	Status    langevin.Status `json:"status"`
	Inverse   [][]fit.Number  `json:"inverse"`
	Doubtful  []int           `json:"doubtful"`
	HasRivals bool            `json:"hasRivals"`
	Calls     int             `json:"calls"`
}

func filled(values []*float64, otherwise float64) (all []float64) {
	for _, v := range values {
		all = append(all, *cmp.Or(v, &otherwise))
	}
	return all
}

// A remote function remembers its last point, since the rows are asked for one at a time. It serves one goroutine.
type remote struct {
	bounds   langevin.Bounds
	rows     int
	evaluate func(points [][]float64) []float64
	calls    int

	x, values, slopes []float64
}

func (f *remote) residual(row int, grad, x []float64) float64 {
	if !slices.Equal(x, f.x) {
		f.x, f.values, f.slopes = slices.Clone(x), f.evaluate([][]float64{x}), nil
	}
	if grad != nil && f.slopes == nil {
		f.differentiate()
	}
	for k := range grad {
		grad[k] = f.slopes[k*f.rows+row]
	}
	return f.values[row]
}

// differentiate takes central differences, but stays within the bounds.
// It shortens a step over which the function bends, as it does where a narrow peak lies far from 0.
func (f *remote) differentiate() {
	const first, atZero, shorter, tries, straight = 1e-6, 1e-8, 1e-2, 4, 1e-2
	for k, v := range f.x {
		slopes, step := make([]float64, f.rows), cmp.Or(first*math.Abs(v), atZero)
		for range tries {
			above, below := slices.Clone(f.x), slices.Clone(f.x)
			above[k], below[k] = min(v+step, f.bounds.Upper[k]), max(v-step, f.bounds.Lower[k])
			values := f.evaluate([][]float64{above, below})
			var change, bend, size float64
			for row, centre := range f.values {
				high, low := values[row], values[f.rows+row]
				slopes[row] = (high - low) / (above[k] - below[k])
				change, bend, size = change+math.Abs(high-low), bend+math.Abs(high+low-2*centre), size+math.Abs(centre)
			}
			if !(bend > straight*change+first*size) || above[k] != v+step || below[k] != v-step {
				break
			}
			step *= shorter
		}
		f.slopes = append(f.slopes, slopes...)
	}
}

func (c *callback) search(ctx context.Context, exchange func(context.Context, ask) (*request, error)) (*finding, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	f := &remote{bounds: langevin.Bounds{Lower: filled(c.Lower, math.Inf(-1)), Upper: filled(c.Upper, math.Inf(1))}, rows: max(c.Rows, 1)}
	f.evaluate = func(points [][]float64) []float64 {
		values := slices.Repeat([]float64{math.NaN()}, len(points)*f.rows)
		encoded, _ := binary.Append(nil, binary.NativeEndian, slices.Concat(points...)) // numbers have a fixed size
		answer, err := exchange(ctx, ask{Points: encoded})
		if err == nil {
			_, err = binary.Decode(slices.Concat(answer.Replies...), binary.NativeEndian, values)
		}
		f.calls += len(points)
		if err != nil {
			cancel(err)
		}
		return values
	}
	dim := len(c.Lower)
	opts := &langevin.Options{Seed: c.Seed, Workers: 1, Bounds: &f.bounds, Start: filled(c.Start, math.NaN()), TimeLimit: time.Duration(c.Seconds * float64(time.Second))}
	objective := langevin.BlackBox(dim, func(x []float64) float64 { return f.residual(0, nil, x) })
	if c.Rows > 0 { // a batch of rows would cost as much as all
		objective, opts.Method = langevin.LeastSquares(c.Rows, dim, f.residual), langevin.GLD
	}
	r, err := langevin.Minimize(ctx, objective, opts)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	found := &finding{X: r.X, F: fit.Number(r.F), Status: r.Status, Doubtful: slices.Concat(r.Undetermined, r.Unbounded, r.AtLimit), HasRivals: r.Others != nil, Calls: f.calls}
	found.Inverse = inverseOf(r)
	return found, nil
}

func inverseOf(r *langevin.Result) (inverse [][]fit.Number) {
	units := make([][]float64, len(r.X))
	for k := range units {
		units[k] = make([]float64, len(r.X))
		units[k][k] = 1
	}
	matrix, isDetermined := r.Curvature.Inverse(units)
	for _, k := range slices.Concat(r.AtBound, r.Undetermined, r.Unbounded) {
		isDetermined[k] = false
	}
	for i, row := range matrix {
		inverse = append(inverse, make([]fit.Number, len(row)))
		for j, v := range row {
			inverse[i][j] = fit.Number(v)
			if !isDetermined[i] || !isDetermined[j] {
				inverse[i][j] = fit.Number(math.NaN())
			}
		}
	}
	return inverse
}

func (c *callback) do(ctx context.Context, r *request) reply {
	found, err := c.search(ctx, r.exchange)
	text, unwritten := json.Marshal(found)
	if err = errors.Join(err, unwritten); err != nil {
		return reply{Status: exitFailed, Stderr: err.Error()}
	}
	return reply{Stdout: string(text)}
}
