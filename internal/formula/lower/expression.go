package lower

import (
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// maxSteps bounds the work of lowering, which functions that call functions can make exponential.
const maxSteps = 1 << 20

// uncheckedCells is how far the graph may grow between two checks that there is memory for it.
const uncheckedCells = 1 << 16

func failTooLong(e syntax.Expr) {
	syntax.Fail(e.Where(), "with its functions and definitions written out, the model has more than %d operations", maxSteps)
}

// step counts a visit to e.
func (l *lowerer) step(e syntax.Expr) {
	l.steps++
	if l.steps > maxSteps {
		failTooLong(e)
	}
	if grown := l.g.Cells() - l.cells; grown > uncheckedCells {
		require(8*int(grown), e.Where()) // for the constants and tables among them
		l.cells += grown
	}
}

// value lowers an expression that stands for a real number.
func (l *lowerer) value(e syntax.Expr, in *scope) graph.ID { return l.real(l.number(e, in), e) }

func (l *lowerer) real(id graph.ID, e syntax.Expr) graph.ID {
	if l.isComplex(id) {
		syntax.Fail(e.Where(), "this is complex, where a real number is needed; take its re, im, abs or arg")
	}
	return id
}

// number lowers one that may be complex.
func (l *lowerer) number(e syntax.Expr, in *scope) graph.ID {
	l.step(e)
	g := l.g
	switch e := e.(type) {
	case *syntax.Number:
		return g.Const(e.Value)
	case *syntax.Imaginary:
		return g.Pair(g.Const(0), g.Const(e.Value))
	case *syntax.Named:
		syntax.Fail(e.Span, "by= is the last argument of lag, cumsum, total, cumint, conv, interp, arma or gp")
	case *syntax.Reading:
		return l.reading(e, in)
	case *syntax.Name:
		if id := l.inEquations(e, in); id != graph.None {
			return id
		}
		return l.name(e, in)
	case *syntax.Column:
		return l.column(l.header.require(e, l.text), e.Span)
	case *syntax.Member:
		if id := l.inEquations(e, in); id != graph.None {
			return id
		}
		return l.member(e, in)
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return l.isZero(l.value(e.X, in))
		}
		return l.eachPart(l.number(e.X, in), g.Neg)
	case *syntax.Binary:
		x, y := l.number(e.X, in), l.number(e.Y, in)
		if op := complexOperators[e.Op]; op != nil && (l.isComplex(x) || l.isComplex(y)) {
			return l.packed(op(algebra{g}, l.unpacked(x), l.unpacked(y)))
		}
		return l.keepRatesApart(l.binary(e.Op, l.real(x, e.X), l.real(y, e.Y)))
	case *syntax.Comparison:
		all := g.Const(1)
		for i, op := range e.Ops {
			all = g.Mul(all, l.checkStep(l.compare(op, e.Operands[i], e.Operands[i+1], in), e))
		}
		return all
	case *syntax.Call:
		return l.call(e, in)
	case *syntax.Tuple:
		syntax.Fail(e.Span, "unexpected comma; decimals take a point, and a list in brackets belongs to multi_normal, or is a kernel's axis")
	case *syntax.Text:
		syntax.Fail(e.Span, "quoted text can only be compared with a column; to name a column, write `%s`", e.Value)
	}
	syntax.Fail(e.Where(), "a range belongs in sum, prod, dot, integral or solve")
	return graph.None
}

func (l *lowerer) name(name *syntax.Name, in *scope) graph.ID {
	if binding := in.find(name); binding != nil {
		if binding.counter != nil {
			return l.counterValue(*binding.counter)
		}
		if binding.value == graph.None {
			defer l.closeCounters(binding.counters)()
			hidden := l.hidden
			l.hidden = nil // an argument is written where its caller's counters are in view
			defer func() { l.hidden = hidden }()
			binding.value = l.number(binding.argument, binding.caller)
		}
		return binding.value
	}
	if place, ok := l.header.lookUp(name); ok {
		return l.column(place, name.Span)
	}
	if d := l.definitions[name.Text]; d != nil {
		defer l.hide(in)()
		return l.definition(d)
	}
	if name.Text == "pi" || name.Text == "π" {
		return l.g.Const(math.Pi)
	}
	if l.hidden.find(name) != nil {
		syntax.Fail(name.Span, "a definition cannot see the counter %[1]s, so this would be a parameter; pass it to a function, as in f(%[1]s) = …, or rename one", name.Text)
	}
	return l.access(name, nil)
}

func (l *lowerer) definition(d *syntax.Definition) graph.ID {
	id, started := l.defined[d]
	if started && id == graph.None {
		syntax.Fail(d.Target.Where(), "%s is defined in terms of itself", l.spelling(d.Target))
	}
	if !started {
		defer l.closeCounters(0)()
		l.defined[d] = graph.None
		id = l.number(d.Body, nil)
		l.defined[d] = id
	}
	return id
}

func (l *lowerer) spelling(e syntax.Expr) string { return l.text[e.Where().From:e.Where().To] }

func (l *lowerer) isZero(x graph.ID) graph.ID { return l.g.Apply(graph.Equal, x, l.g.Const(0)) }

func (l *lowerer) binary(op syntax.Operator, x, y graph.ID) graph.ID {
	switch g := l.g; op {
	case syntax.Plus:
		return g.Add(x, y)
	case syntax.Minus:
		return g.Sub(x, y)
	case syntax.Times:
		return g.Mul(x, y)
	case syntax.Over:
		l.noteGaps(y)
		return g.Div(x, y)
	case syntax.Power:
		return g.Apply(graph.Pow, x, y)
	case syntax.And:
		return l.isZero(g.Add(l.isZero(x), l.isZero(y)))
	default:
		return l.isZero(g.Mul(l.isZero(x), l.isZero(y)))
	}
}

func (l *lowerer) noteGaps(divisor graph.ID) {
	const most = 12 // since each costs a look at every later result
	for _, gap := range l.g.Gaps(divisor) {
		if l.gaps = append(slices.DeleteFunc(l.gaps, func(known graph.Gap) bool { return known == gap }), gap); len(l.gaps) > most {
			l.gaps = l.gaps[1:]
		}
	}
}

func (l *lowerer) keepRatesApart(id graph.ID) graph.ID {
	const mostNodes = 1 << 13 // past which those looks would take longer than all the rest
	if l.g.Len() > mostNodes {
		return id
	}
	for _, gap := range l.gaps {
		id = l.g.KeepApart(id, gap)
	}
	return id
}

func (l *lowerer) compare(op syntax.Operator, left, right syntax.Expr, in *scope) graph.ID {
	if l.asText(left, in) != nil {
		left, right = right, left
	}
	var x, y graph.ID
	if text := l.asText(right, in); text == nil {
		x, y = l.value(left, in), l.value(right, in)
	} else if op == syntax.Equal || op == syntax.NotEqual {
		column, _ := l.expand(left, in)
		x, y = l.labelCode(l.header.require(column, l.text), text)
	} else {
		syntax.Fail(text.Span, "text is compared only with == or !=")
	}
	switch g := l.g; op {
	case syntax.Less:
		return g.Apply(graph.Less, x, y)
	case syntax.LessEqual:
		return g.Apply(graph.LessEqual, x, y)
	case syntax.Greater:
		return g.Apply(graph.Less, y, x)
	case syntax.GreaterEqual:
		return g.Apply(graph.LessEqual, y, x)
	case syntax.Equal:
		return g.Apply(graph.Equal, x, y)
	default:
		return l.isZero(g.Apply(graph.Equal, x, y))
	}
}

// A function is one that is built into the language.
type function struct {
	usage       string
	least, most int // arguments
	lower       func(l *lowerer, call *syntax.Call, in *scope) graph.ID
	// hideable says that a model's own function may have its name.
	hideable bool
	reach    reach
}

// A reach is what a function needs beyond its arguments' values in one row.
type reach uint8

const (
	ofOneRow reach = iota
	ofVariable
	ofAllRows
)

// functions holds the graph's named operations, and the forms that take more than one node.
// It is filled by init, since lowering a call reads it.
var functions map[string]function

func init() {
	over := func(op graph.Op) func(*lowerer, *syntax.Call, *scope) graph.ID {
		return func(l *lowerer, call *syntax.Call, in *scope) graph.ID { return l.repeat(op, call, in) }
	}
	functions = map[string]function{
		"sum":  {"(k=1..3, term), or sum(w^2) over a family", 1, 2, over(graph.Add), false, ofOneRow},
		"prod": {"(k=1..3, factor)", 1, 2, over(graph.Mul), false, ofOneRow},
		"dot":  {"(w, x1..x24)", 2, 2, (*lowerer).dot, false, ofOneRow},
		logLikelihood: {"(log_likelihood_of_a_row)", 1, 1, func(_ *lowerer, call *syntax.Call, _ *scope) graph.ID {
			syntax.Fail(call.Span, "loglik(…) is a statement of its own, and cannot be part of an expression")
			return graph.None
		}, true, ofOneRow},
		"voigt": {"(x, sigma, gamma)", 3, 3, (*lowerer).voigt, false, ofOneRow},
	}
	for _, some := range [...]map[string]function{formulas(), procedures(), kernelFunctions()} {
		maps.Copy(functions, some)
	}
	for op, info := range graph.Operations() {
		if info.Name != "" {
			functions[info.Name] = operation(graph.Op(op))
		}
	}
}

// operation returns the function that applies op.
func operation(op graph.Op) function {
	info := op.Info()
	f := function{usage: info.Usage, least: info.Arity, most: info.Arity, hideable: op.Is(graph.Hideable)}
	if op.Is(graph.Extremum) {
		f.most = math.MaxInt
	}
	f.lower = func(l *lowerer, call *syntax.Call, in *scope) graph.ID {
		var args []graph.ID
		for _, e := range call.Args {
			args = append(args, l.number(e, in))
		}
		if i := slices.IndexFunc(args, l.isComplex); i >= 0 {
			return l.ofComplex(call, args, i)
		}
		for i, limits := range info.Limits {
			l.confine(args[i], limits[0], limits[1])
		}
		for ; len(args) > info.Arity; args = args[1:] {
			args[1] = l.g.Apply(op, args[0], args[1])
		}
		return l.checkStep(l.g.Apply(op, args...), call)
	}
	return f
}

func (l *lowerer) call(call *syntax.Call, in *scope) graph.ID {
	name := call.Func.Text
	if own := l.functions[name]; own != nil {
		if in.calls() >= syntax.MaxNesting {
			syntax.Fail(call.Span, "functions call one another more than %d deep", syntax.MaxNesting)
		}
		defer l.hide(in)()
		return l.number(own.Body, in.call(own, call, len(l.counters)))
	}
	f, builtIn := functions[name]
	if !builtIn {
		syntax.Fail(call.Func.Span, "%s is a distribution, which belongs on the right of ~, alone or in a weighted sum", name)
	}
	return f.lower(l, call, in)
}

func (l *lowerer) values(list []syntax.Expr, in *scope) []graph.ID {
	ids := make([]graph.ID, len(list))
	for i, e := range list {
		ids[i] = l.value(e, in)
	}
	return ids
}

// voigt is Re w((x + iγ)/(σ√2))/(σ√(2π)). So far out in the wings that w's derivatives
// would cancel, which includes σ = 0, it is the Lorentzian with its first corrections in σ².
func (l *lowerer) voigt(call *syntax.Call, in *scope) graph.ID {
	const wings = 300 // in units of σ; the next term is below 1e-12 there
	g, args := l.g, l.values(call.Args, in)
	x, sigma, gamma := args[0], args[1], args[2]
	l.confine(sigma, 0, math.Inf(1))
	l.confine(gamma, 0, math.Inf(1))
	unit := g.Apply(graph.Recip, g.Scale(math.Sqrt2, sigma))
	core := g.Mul(g.Scale(1/math.SqrtPi, unit), g.Apply(graph.FaddeevaRe, g.Mul(unit, x), g.Mul(unit, gamma)))

	inverse := g.Apply(graph.Recip, g.Add(g.Square(x), g.Square(gamma)))
	s, c := g.Mul(g.Square(gamma), inverse), g.Mul(g.Square(sigma), inverse)
	first := g.Shift(3, g.Scale(-4, s))
	second := g.Shift(15, g.Mul(s, g.Shift(-60, g.Scale(48, s))))
	series := g.Shift(1, g.Mul(c, g.Add(first, g.Mul(c, second))))
	tail := g.Mul(g.Mul(g.Scale(1/math.Pi, gamma), inverse), series)
	return g.Apply(graph.Select, g.Apply(graph.Less, c, g.Const(1.0/(wings*wings))), tail, core)
}
