package lower

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/noise"
)

// mostProducts limits those of kernels, when their sums are multiplied out.
const mostProducts = 32

// kernelFunctions are those by which kernels are known to the rest of the language.
func kernelFunctions() map[string]function {
	all := map[string]function{}
	for name, k := range kernels {
		all[name] = hideable("(t, height, "+strings.Join(k.arguments, ", ")+")", func(_ *lowerer, call *syntax.Call, _ *scope) graph.ID {
			syntax.Fail(call.Span, "%s is a kernel, which belongs in gp(mean, kernel, sd); kernels can only be added and multiplied", name)
			return graph.None
		})
	}
	return all
}

// A factor is one call of a kernel.
type factor struct {
	*stationary
	call *syntax.Call
	// axis has a node for each dimension, and arguments start with the height.
	axis, arguments []graph.ID
}

// A product is some kernels times a number.
type product struct {
	weight  graph.ID
	written []syntax.Expr // the factors of that
	factors []*factor
}

func (l *lowerer) kernelOf(e syntax.Expr) *stationary {
	if call, ok := e.(*syntax.Call); ok && l.functions[call.Func.Text] == nil {
		return kernels[call.Func.Text]
	}
	return nil
}

// products multiplies out an expression of kernels.
func (l *lowerer) products(c *covariance, e syntax.Expr, in *scope) (all []product) {
	l.step(e)
	e, in = l.expand(e, in)
	if !l.mentions(e, in, func(e syntax.Expr, _ *scope) bool { return l.kernelOf(e) != nil }) {
		weight := l.noiseArgument(c, e, in, argument{"factor", scaleRole, nonNegative}, &syntax.Name{Text: "a kernel"})
		return []product{{weight: weight, written: []syntax.Expr{e}}}
	}
	switch binary, _ := e.(*syntax.Binary); {
	case l.kernelOf(e) != nil:
		return []product{{weight: l.g.Const(1), factors: []*factor{l.factor(c, e.(*syntax.Call), in)}}}
	case binary != nil && binary.Op == syntax.Plus:
		all = append(l.products(c, binary.X, in), l.products(c, binary.Y, in)...)
	case binary != nil && binary.Op == syntax.Times:
		right := l.products(c, binary.Y, in)
		for _, p := range l.products(c, binary.X, in) {
			for _, q := range right {
				all = append(all, product{l.g.Mul(p.weight, q.weight), slices.Concat(p.written, q.written), slices.Concat(p.factors, q.factors)})
			}
		}
	default:
		syntax.Fail(e.Where(), "kernels can only be added and multiplied, with + and *")
	}
	if len(all) > mostProducts {
		syntax.Fail(e.Where(), "multiplied out, this has more than %d products of kernels", mostProducts)
	}
	return all
}

func (l *lowerer) factor(c *covariance, call *syntax.Call, in *scope) *factor {
	f := &factor{stationary: l.kernelOf(call), call: call}
	axis, within := l.expand(call.Args[0], in)
	for _, e := range itemsOf(axis) {
		id := l.closed(e, within)
		if l.g.At(id).Varies || !l.g.At(id).HasLanes() {
			syntax.Fail(e.Where(), "a kernel's axis is made of columns alone; for a length in each direction, multiply kernels, as in exp_quad(x, h, lx)*exp_quad(y, 1, ly)%s", l.header.list())
		}
		l.check(algebra{l.g}.less(l.g.Apply(graph.Abs, id), l.g.Const(anyNumber.upper)), id, e.Where(), "a kernel's axis must be finite")
		f.axis = append(f.axis, id)
	}
	if f.cycle != nil && len(f.axis) > 1 {
		syntax.Fail(axis.Where(), "%s is a covariance along one axis only; multiply one for each", call.Func.Text)
	}
	for i, name := range append([]string{"height"}, f.stationary.arguments...) {
		f.arguments = append(f.arguments, l.noiseArgument(c, call.Args[1+i], in, argument{name, scaleRole, positive}, call.Func))
	}
	return f
}

func (l *lowerer) gaussianProcess(c *covariance) {
	g, sum := algebra{l.g}, l.products(c, c.arguments[0], c.in)
	if i := slices.IndexFunc(sum, func(p product) bool { return p.factors == nil }); i >= 0 {
		syntax.Fail(sum[i].written[0].Where(), "this is not a kernel; those are %s. A constant belongs in the mean", strings.Join(slices.Sorted(maps.Keys(kernels)), ", "))
	}
	c.Independent = l.noiseArgument(c, c.arguments[1], c.in, argument{"sd", scaleRole, nonNegative}, c.call.Func)
	if l.surveying {
		return
	}
	isFiltered := !slices.ContainsFunc(sum, func(p product) bool {
		return len(p.factors) > 1 || p.factors[0].transition == nil || len(p.factors[0].axis) > 1 || p.factors[0].axis[0] != sum[0].factors[0].axis[0]
	})
	layOut, inputs := l.layOutDense, denseInputs
	c.Enough = enoughDense
	if isFiltered {
		layOut, inputs, c.Enough = l.layOutFilter, filterInputs, enoughFiltered
	}
	process := l.layOutOnce(c, func(s *noise.Sequences) laidOut {
		for i := 0; i < len(s.Rows) && l.fitted == nil; i++ { // a row without a response tells nothing
			s.Rows[i] = slices.DeleteFunc(slices.Clone(s.Rows[i]), func(row int32) bool { return !s.Observed[row] })
		}
		s.Rows = slices.DeleteFunc(s.Rows, func(rows []int32) bool { return len(rows) == 0 })
		l.checkKernels(sum, *s)
		places := l.inAllRows(sum[0].factors[0].axis[0])
		for _, rows := range s.Rows {
			slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(places[a], places[b]) })
		}
		process := layOut(c, sum, *s)
		if len(sum[0].factors[0].axis) == 1 {
			process.places = places
		}
		return process
	})
	c.Sizes = []graph.ID{c.Independent}
	likeness := c.Independent
	for _, p := range sum {
		term := g.Apply(graph.Sqrt, p.weight)
		for _, f := range p.factors {
			if f.cycle != nil {
				c.Cycles = append(c.Cycles, f.cycle(f.arguments))
			}
			fromStart := g.Shift(-slices.Min(l.inAllRows(f.axis[0])), f.axis[0])
			term, c.Sizes = g.Mul(term, g.Mul(f.arguments[0], f.likeness(g, fromStart, f.arguments[1:]))), append(c.Sizes, f.arguments[0])
		}
		likeness = g.Add(likeness, term)
	}
	c.Noise = g.Correlated(process.Process, append([]graph.ID{g.Square(c.Independent)}, inputs(g, sum, process)...), likeness)
}

func (l *lowerer) checkKernels(sum []product, s noise.Sequences) {
	for _, p := range sum {
		if p.written != nil {
			l.checkSteady(p.weight, s, p.written[0])
		}
		for _, f := range p.factors {
			for i, id := range f.arguments {
				l.checkSteady(id, s, f.call.Args[1+i])
			}
		}
	}
}

// layOutFilter gives each kernel its own states.
func (l *lowerer) layOutFilter(c *covariance, sum []product, s noise.Sequences) laidOut {
	times, steps := l.inAllRows(sum[0].factors[0].axis[0]), make([]float64, l.Data.All())
	for _, rows := range s.Rows {
		for i := 1; i < len(rows); i++ {
			if steps[rows[i]] = times[rows[i]] - times[rows[i-1]]; steps[rows[i]] == 0 && l.g.Is(c.Independent, 0) && l.fitted == nil {
				syntax.Fail(c.arguments[1].Where(), "%s and %s are at the same place, which an sd of 0 cannot allow for; make it a parameter, or keep groups apart with by=",
					l.table.Place(int(rows[i-1])), l.table.Place(int(rows[i])))
			}
		}
	}
	space := &noise.StateSpace{Sequences: s}
	for _, p := range sum {
		first, size := space.States, len(p.factors[0].withValue)
		for k := range size * size {
			space.Entries = append(space.Entries, noise.Entry{Row: first + k/size, Column: first + k%size})
		}
		space.Heads, space.States = append(space.Heads, first), first+size
	}
	return laidOut{Process: space.Process(), steps: l.add(steps)}
}

func filterInputs(g algebra, sum []product, process laidOut) (entries []graph.ID) {
	var covariances []graph.ID
	for _, p := range sum {
		f := p.factors[0]
		entries = append(entries, slices.Concat(f.transition(g, g.Column(process.steps), f.arguments[1:])...)...)
		for _, share := range f.withValue {
			covariances = append(covariances, g.Scale(share, g.Mul(p.weight, g.Square(f.arguments[0]))))
		}
	}
	return append(entries, covariances...)
}

// denseInputs are, for each product, its variance, and then the other arguments of its factors.
func denseInputs(g algebra, sum []product, _ laidOut) (inputs []graph.ID) {
	for _, p := range sum {
		variance, rest := p.weight, []graph.ID(nil)
		for _, f := range p.factors {
			variance, rest = g.Mul(variance, g.Square(f.arguments[0])), append(rest, f.arguments[1:]...)
		}
		inputs = append(append(inputs, variance), rest...)
	}
	return inputs
}

// layOutDense writes the covariance of a pair in a graph of its own, whose columns are distances, and whose parameters are the inputs.
func (l *lowerer) layOutDense(c *covariance, sum []product, s noise.Sequences) laidOut {
	pair, dense := algebra{graph.New()}, &noise.Dense{Sequences: s}
	var axes [][]graph.ID
	covariance, inputs := pair.Const(0), 0
	next := func() graph.ID { inputs++; return pair.Param(inputs - 1) }
	for _, p := range sum {
		term := next()
		for _, f := range p.factors {
			axis := slices.IndexFunc(axes, func(axis []graph.ID) bool { return slices.Equal(axis, f.axis) })
			if axis < 0 {
				axis, axes, dense.Axes = len(axes), append(axes, f.axis), append(dense.Axes, nil)
				for _, id := range f.axis {
					dense.Axes[axis] = append(dense.Axes[axis], l.inAllRows(id))
				}
			}
			var arguments []graph.ID
			for range f.stationary.arguments {
				arguments = append(arguments, next())
			}
			term = pair.Mul(term, f.correlationAt(pair, pair.Column(axis), arguments))
		}
		covariance = pair.Add(covariance, term)
	}
	if longest := dense.Longest(); longest > noise.MostDenseRows {
		syntax.Fail(c.arguments[0].Where(), "this kernel needs a dense factor, which is limited to %d rows in a group, but one has %d. "+
			"Sums of matern12, matern32, matern52 and sho along one axis have no limit; or split the rows with by=", noise.MostDenseRows, longest)
	}
	require(int(dense.Bytes()), c.arguments[0].Where())
	dense.NewKernel, dense.PairCost = vm.CompileKernel(pair.Graph, covariance, len(axes), inputs)
	return laidOut{Process: dense.Process()}
}
