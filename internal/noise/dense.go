package noise

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/internal/memory"
)

// A Kernel gives the covariances of pairs of rows from their distances, of which it has a column for each axis. It serves one goroutine.
type Kernel interface {
	Values(dst []float64, distances [][]float64, arguments []float64)
	// Slopes gives those as the arguments change in a direction.
	Slopes(dst []float64, distances [][]float64, arguments, direction []float64)
	// Gradient sets that of the covariances' sum, each times a weight, in the arguments.
	Gradient(dst []float64, distances [][]float64, arguments, weights []float64)
}

// MostDenseRows limits a sequence whose covariance is factored whole.
const MostDenseRows = 6000

// Dense is a process with any covariance. Its inputs are the independent variance and the kernel's arguments, each of which is the same throughout a sequence.
type Dense struct {
	Sequences
	// Axes has the coordinates of each: a column for each of its dimensions.
	Axes      [][][]float64
	NewKernel func() Kernel
	// PairCost estimates the nanoseconds of one covariance.
	PairCost float64

	blocks []block
}

// A block is the observed rows of a sequence, and the rest.
type block struct {
	rows, others []int32
	// distances has, for each axis, those from each row to the rows up to itself.
	distances [][]float64
}

// Bytes estimates what a process and one factor take.
func (d *Dense) Bytes() (bytes int64) {
	const squares = 4
	for _, rows := range d.Rows {
		n := int64(d.countObserved(rows))
		bytes += 8 * n * n * int64(2*squares+len(d.Axes)) / 2
	}
	return bytes
}

// Process returns the one whose factor is Cholesky's.
func (d *Dense) Process() *Process {
	const perRow, perCell, perProduct = 150, 0.4, 0.05
	var costs Costs
	for _, rows := range d.Rows {
		isOther := func(row int32) bool { return !d.Observed[row] }
		b := block{rows: slices.DeleteFunc(slices.Clone(rows), isOther), distances: make([][]float64, len(d.Axes))}
		b.others = slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return !isOther(row) })
		for k, axis := range d.Axes {
			b.distances[k] = make([]float64, 0, len(b.rows)*(len(b.rows)+1)/2)
			for i, row := range b.rows {
				b.distances[k] = appendDistances(b.distances[k], axis, row, b.rows[:i+1])
			}
		}
		n := float64(len(b.rows))
		cubic, pairs := n*(perRow+n*n*perProduct/6), n*n/2*(d.PairCost+perCell)
		costs = Costs{costs.Factorise + cubic + pairs, costs.Column + n*(n*perCell/2+perRow/10), costs.Turn + 2.5*cubic + 2*pairs, costs.Scores + 2*cubic + 2*pairs}
		d.blocks = append(d.blocks, b)
	}
	return &Process{Costs: costs, Remembers: true, newFactor: d.newCholesky}
}

func appendDistances(dst []float64, axis [][]float64, from int32, to []int32) []float64 {
	for _, row := range to {
		squares := 0.0
		for _, column := range axis {
			squares += (column[row] - column[from]) * (column[row] - column[from])
		}
		dst = append(dst, math.Sqrt(squares))
	}
	return dst
}

// A cholesky holds the factor of each block.
type cholesky struct {
	*Dense
	kernel  Kernel
	until   context.Context
	factors []blockFactor
	// These are room, for one block at a time.
	pairs, square, vector, other []float64
}

type blockFactor struct {
	*block
	// known has the arguments, and then the independent variances, that it was last made for.
	known, arguments []float64
	isDefinite       bool
	lower            kernel.Matrix // L
	// upper is L⁻ᵀ and inverse is L⁻¹, once they are wanted. Turned is the lower triangle of that times the covariance's slope.
	upper, inverse, turned kernel.Matrix
	hasUpper, hasInverse   bool
}

func (d *Dense) newCholesky() Factor {
	c := &cholesky{Dense: d, kernel: d.NewKernel()}
	for i := range d.blocks {
		c.factors = append(c.factors, blockFactor{block: &d.blocks[i]})
	}
	return c
}

// squareIn lays a matrix out in some cells, which it makes if they are too few. Its rows are an odd number of cache lines apart, so that they do not collide.
func squareIn(cells []float64, n int) kernel.Matrix {
	stride := (n+7)&^7 | 8
	if cap(cells) < n*stride {
		cells = memory.Aligned(n * stride)
	}
	return kernel.Matrix{Data: cells[:n*stride], Rows: n, Cols: n, Stride: stride}
}

func resize(v *[]float64, length int) []float64 {
	*v = slices.Grow((*v)[:0], length)[:length]
	return *v
}

func (b *block) pairCount() int { return len(b.rows) * (len(b.rows) + 1) / 2 }

// anyRow returns one from which to read the arguments.
func (b *block) anyRow() int32 { return slices.Concat(b.rows[:min(len(b.rows), 1)], b.others)[0] }

// unpack fills the lower triangle of a matrix from its rows, end to end.
func unpack(m kernel.Matrix, pairs []float64) {
	for i := range m.Rows {
		pairs = pairs[copy(m.Row(i)[:i+1], pairs):]
	}
}

func (c *cholesky) Factorise(until context.Context, inputs [][]float64) {
	c.until = until
	for i := range c.factors {
		f, count := &c.factors[i], len(inputs)-1
		wanted := resize(&c.vector, count+len(f.rows))
		read(wanted[:count], inputs[1:], f.anyRow())
		kernel.Gather(wanted[count:], inputs[0], f.rows)
		if f.known != nil && slices.Equal(wanted, f.known) {
			continue
		}
		f.known, f.hasUpper, f.hasInverse = nil, false, false // in case it is abandoned
		f.arguments, f.lower = append(f.arguments[:0], wanted[:count]...), squareIn(f.lower.Data, len(f.rows))
		c.kernel.Values(resize(&c.pairs, f.pairCount()), f.distances, f.arguments)
		unpack(f.lower, c.pairs)
		diagonal := resize(&c.other, len(f.rows))
		for j := range diagonal {
			f.lower.Row(j)[j] += wanted[count+j]
			diagonal[j] = f.lower.Row(j)[j]
		}
		f.isDefinite = linalg.CholeskyUntil(until, f.lower)
		for j, whole := range diagonal {
			f.isDefinite = f.isDefinite && f.pivot(j)*f.pivot(j) > leastShare*whole
		}
		f.known = slices.Clone(wanted)
	}
}

func (f *blockFactor) pivot(i int) float64 { return f.lower.Data[i*f.lower.Stride+i] }

// each visits the blocks that have a factor, and fills the rows of the others with NaN in some columns.
func (c *cholesky) each(visit func(f *blockFactor), columns ...[]float64) {
	for i := range c.factors {
		f := &c.factors[i]
		if f.isDefinite {
			visit(f)
			continue
		}
		for _, column := range columns {
			for _, row := range slices.Concat(f.rows, f.others) {
				column[row] = math.NaN()
			}
		}
	}
}

// whiten returns L⁻¹ times a block's residuals.
func (c *cholesky) whiten(f *blockFactor, residuals []float64) []float64 {
	white := resize(&c.vector, len(f.rows))
	kernel.Gather(white, residuals, f.rows)
	linalg.Forward(white, f.lower)
	return white
}

func (c *cholesky) Spreads(dst []float64) {
	c.each(func(f *blockFactor) {
		for i, row := range f.rows {
			dst[row] = f.pivot(i)
		}
	}, dst)
}

func (c *cholesky) Innovations(dst, residuals []float64) {
	c.each(func(f *blockFactor) {
		for i, v := range c.whiten(f, residuals) {
			dst[f.rows[i]] = v * f.pivot(i)
		}
	}, dst)
}

func (c *cholesky) Colour(dst, innovations []float64) {
	c.each(func(f *blockFactor) {
		white := resize(&c.vector, len(f.rows))
		for i, row := range f.rows {
			white[i] = innovations[row] / f.pivot(i)
			dst[row] = kernel.Dot(f.lower.Row(i)[:i+1], white[:i+1])
		}
	}, dst)
}

func (c *cholesky) findUpper(f *blockFactor) {
	if !f.hasUpper {
		f.upper = squareIn(f.upper.Data, len(f.rows))
		linalg.InvertFactor(c.until, f.upper, f.lower)
		f.hasUpper = true
	}
}

// Turn rests on this: with W = L⁻¹ and Φ = W·dK·Wᵀ, a spread grows by the share Φᵢᵢ/2, and a whitened residual falls by Φᵢⱼ times each earlier one.
func (c *cholesky) Turn(spreadSlopes []float64, inputSlopes [][]float64) {
	c.each(func(f *blockFactor) {
		n := len(f.rows)
		if !f.hasInverse {
			c.findUpper(f)
			f.inverse, f.turned = squareIn(f.inverse.Data, n), squareIn(f.turned.Data, n)
			kernel.Transpose(f.inverse, f.upper, nil)
			f.hasInverse = true
		}
		direction, variances := make([]float64, len(f.arguments)), resize(&c.other, n)
		read(direction, inputSlopes[1:], f.anyRow())
		clear(variances)
		if inputSlopes[0] != nil {
			kernel.Gather(variances, inputSlopes[0], f.rows)
		}
		turnsKernel := slices.ContainsFunc(direction, func(slope float64) bool { return slope != 0 })
		if turnsKernel {
			c.turnKernel(f, direction)
		}
		for i, row := range f.rows {
			turned, inverse := f.turned.Row(i)[:i+1], f.inverse.Row(i)[:i+1]
			if !turnsKernel {
				clear(turned)
			}
			kernel.MulAdd(turned, inverse, variances, turned)
			spreadSlopes[row] = f.pivot(i) * kernel.Dot(turned, inverse) / 2
		}
	}, spreadSlopes)
}

func (c *cholesky) turnKernel(f *blockFactor, direction []float64) {
	const panel = 48 // rows, which are taken to end in one column
	n := len(f.rows)
	slopes := squareIn(c.square, n)
	c.square = slopes.Data
	c.kernel.Slopes(resize(&c.pairs, f.pairCount()), f.distances, f.arguments, direction)
	unpack(f.turned, c.pairs)
	kernel.Transpose(slopes, f.turned, nil)
	unpack(slopes, c.pairs)
	for top := 0; top < n; top += panel {
		halt.Check(c.until)
		end := min(top+panel, n)
		kernel.Product(linalg.Corner(f.turned, top, 0, end-top, end), linalg.Corner(f.inverse, top, 0, end-top, end), linalg.Corner(slopes, 0, 0, end, end), nil)
	}
}

func (c *cholesky) InnovationSlopes(dst, residuals []float64) {
	c.each(func(f *blockFactor) {
		earlier := resize(&c.other, len(f.rows))
		clear(earlier)
		for i, white := range c.whiten(f, residuals) {
			dst[f.rows[i]] = -f.pivot(i) * kernel.Dot(f.turned.Row(i)[:i], earlier[:i])
			kernel.AddScaled(earlier[:i+1], f.inverse.Row(i), white, earlier)
		}
	}, dst)
}

// solve returns the inverse covariance times a block's residuals.
func (c *cholesky) solve(f *blockFactor, residuals []float64) []float64 {
	solved := c.whiten(f, residuals)
	linalg.Backward(solved, f.lower)
	return solved
}

// Scores rests on this: the slope in the covariance is half of its inverse less the square of the solved residuals.
func (c *cholesky) Scores(dst [][]float64, residuals []float64) {
	c.each(func(f *blockFactor) {
		c.findUpper(f)
		inverse, solved, weights := squareIn(c.square, len(f.rows)), c.solve(f, residuals), resize(&c.pairs, f.pairCount())
		c.square = inverse.Data
		linalg.SquareUpper(c.until, inverse, f.upper)
		for i, row := range f.rows {
			own := weights[i*(i+1)/2:][:i+1]
			kernel.AddScaled(own, solved, -solved[i], inverse.Row(i))
			own[i] /= 2 // the others stand for two entries each
			dst[0][row], dst[1][row] = solved[i], own[i]
		}
		gradient := resize(&c.other, len(f.arguments))
		c.kernel.Gradient(gradient, f.distances, f.arguments, weights)
		for k, slope := range gradient {
			for _, row := range f.rows {
				dst[2+k][row] = slope / float64(len(f.rows))
			}
		}
	}, dst...)
}

func (c *cholesky) Condition(means, variances, residuals []float64) {
	c.each(func(f *blockFactor) {
		n, solved, distances := len(f.rows), c.solve(f, residuals), make([][]float64, len(c.Axes))
		covariances := resize(&c.other, n+1)
		for _, row := range slices.Concat(f.rows, f.others) {
			halt.Check(c.until)
			for k, axis := range c.Axes {
				distances[k] = append(appendDistances(distances[k][:0], axis, row, f.rows), 0)
			}
			c.kernel.Values(covariances, distances, f.arguments)
			means[row] = kernel.Dot(covariances[:n], solved)
			if variances != nil {
				linalg.Forward(covariances[:n], f.lower)
				variances[row] = max(covariances[n]-kernel.Dot(covariances[:n], covariances[:n]), 0)
			}
		}
	}, means)
}
