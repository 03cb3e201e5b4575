package model_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A formula is a text of the language beside a plain Go function that means the same.
type formula struct {
	text string
	eval func(*world) float64
}

// A world is what a formula's names stand for.
type world struct {
	parameter func(name string) float64
	cells     []float64 // y, x1, x2, x3, x4, g, h
	counters  [4]int
	arguments [2]float64
}

func (w *world) label(column int) string { return strconv.Itoa(int(w.cells[column])) }

// An inventor makes random formulas, which stay finite and of modest size.
type inventor struct {
	*rand.Rand
	rows     bool // whether columns may appear
	open     int  // counters
	inBody   bool // of the function f
	function *formula
}

func choose[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func map1(format string, f func(float64) float64, a formula) formula {
	return formula{fmt.Sprintf(format, a.text), func(w *world) float64 { return f(a.eval(w)) }}
}

func map2(format string, f func(a, b float64) float64, a, b formula) formula {
	return formula{fmt.Sprintf(format, a.text, b.text), func(w *world) float64 { return f(a.eval(w), b.eval(w)) }}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func logGamma(x float64) float64 { value, _ := math.Lgamma(x); return value }

var unaries = []struct {
	format string
	f      func(float64) float64
}{
	{"(-%s)", func(x float64) float64 { return -x }},
	{"(%s^2)", func(x float64) float64 { return x * x }},
	{"(sin(%s)**5)", func(x float64) float64 { return math.Pow(math.Sin(x), 5) }},
	{"((2 + cos(%s))^-1.5)", func(x float64) float64 { return math.Pow(2+math.Cos(x), -1.5) }},
	{"exp(-%s^2)", func(x float64) float64 { return math.Exp(-x * x) }},
	{"log(1 + %s^2)", func(x float64) float64 { return math.Log(1 + x*x) }},
	{"log10(2 + sin(%s))", func(x float64) float64 { return math.Log10(2 + math.Sin(x)) }},
	{"log1p(abs(%s))", func(x float64) float64 { return math.Log1p(math.Abs(x)) }},
	{"expm1(atan(%s))", func(x float64) float64 { return math.Expm1(math.Atan(x)) }},
	{"sqrt(1 + %s^2)", func(x float64) float64 { return math.Sqrt(1 + x*x) }},
	{"tan(tanh(%s))", func(x float64) float64 { return math.Tan(math.Tanh(x)) }},
	{"sinh(erf(%s))", func(x float64) float64 { return math.Sinh(math.Erf(x)) }},
	{"cosh(erfc(%s))", func(x float64) float64 { return math.Cosh(math.Erfc(x)) }},
	{"lgamma(0.5 + sigmoid(%s))", func(x float64) float64 { return logGamma(0.5 + 1/(1+math.Exp(-x))) }},
	{"softplus(%s)", func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }},
}

var binaries = []struct {
	format string
	f      func(a, b float64) float64
}{
	{"(%s + %s)", func(a, b float64) float64 { return a + b }},
	{"(%s - %s)", func(a, b float64) float64 { return a - b }},
	{"(%s*%s)", func(a, b float64) float64 { return a * b }},
	{"(%s/(1 + %s^2))", func(a, b float64) float64 { return a / (1 + b*b) }},
	{"((2 + sin(%s))^cos(%s))", func(a, b float64) float64 { return math.Pow(2+math.Sin(a), math.Cos(b)) }},
	{"atan2(%s, 2 + sin(%s))", func(a, b float64) float64 { return math.Atan2(a, 2+math.Sin(b)) }},
	{"min(%s, %s)", math.Min},
	{"max(%s, 0.1, %s)", func(a, b float64) float64 { return max(a, 0.1, b) }},
}

func (in inventor) expression(depth int) formula {
	if depth == 0 {
		return in.leaf()
	}
	next := func() formula { return in.expression(in.IntN(2) * (depth - 1)) }
	deep := func() formula { return in.expression(depth - 1) }
	switch kind := in.IntN(14); {
	case kind < 2:
		u := choose(in.Rand, unaries...)
		return map1(u.format, u.f, deep())
	case kind < 4:
		b := choose(in.Rand, binaries...)
		return map2(b.format, b.f, deep(), next())
	case kind == 4:
		test, a, b := in.condition(), deep(), next()
		return formula{fmt.Sprintf("if(%s, %s, %s)", test.text, a.text, b.text), func(w *world) float64 {
			if test.eval(w) != 0 {
				return a.eval(w)
			}
			return b.eval(w)
		}}
	case kind == 5 && in.function != nil:
		a, b := deep(), next()
		return formula{fmt.Sprintf("f(%s, %s)", a.text, b.text), func(w *world) float64 {
			return in.function.eval(&world{parameter: w.parameter, cells: w.cells, arguments: [2]float64{a.eval(w), b.eval(w)}})
		}}
	case kind < 10 && in.open < 3:
		return in.repeat(depth)
	}
	b := choose(in.Rand, binaries[:3]...)
	return map2(b.format, b.f, next(), deep())
}

func (in inventor) condition() formula {
	a, b := in.leaf(), in.leaf()
	switch in.IntN(3) {
	case 0:
		return map2("%s < 0.123 + %s", func(a, b float64) float64 { return truth(a < 0.123+b) }, a, b)
	case 1:
		return map2("%s >= 0.321 and not %s > 1.234", func(a, b float64) float64 { return truth(a >= 0.321 && b <= 1.234) }, a, b)
	}
	return map2("-0.456 < %s <= 0.654 or %s == 2", func(a, b float64) float64 { return truth(-0.456 < a && a <= 0.654 || b == 2) }, a, b)
}

var counterNames = [...]string{"i", "j", "k"}

// whole returns a limit or an index.
func (in inventor) whole(base int) formula {
	if in.open == 0 || in.IntN(5) == 0 {
		return formula{strconv.Itoa(base), func(*world) float64 { return float64(base) }}
	}
	a, b := in.IntN(in.open), in.IntN(in.open)
	s, t, shift := choose(in.Rand, 1, 1, 1, 1, 2, -1), choose(in.Rand, 0, 0, 0, 0, 1, -1), choose(in.Rand, 0, 0, 1, -1)
	return formula{fmt.Sprintf("(%d*%s + %s*%d + %d)", s, counterNames[a], counterNames[b], t, shift),
		func(w *world) float64 { return float64(s*w.counters[a] + t*w.counters[b] + shift) }}
}

func (in inventor) repeat(depth int) formula {
	fixed, at := inventor{Rand: in.Rand}, in.open
	first, last := choose(in.Rand, fixed, fixed, in).whole(in.IntN(2)), choose(in.Rand, fixed, fixed, in).whole(1+in.IntN(4))
	in.open++
	body, name := in.expression(depth-1), choose(in.Rand, "sum", "sum", "sum", "prod")
	if name == "prod" {
		body = map1("cos(%s)", math.Cos, body)
	}
	return formula{fmt.Sprintf("%s(%s=%s..%s, %s)", name, counterNames[at], first.text, last.text, body.text), func(w *world) float64 {
		sum, product := 0.0, 1.0
		for k := int(first.eval(w)); k <= int(last.eval(w)); k++ {
			w.counters[at] = k
			term := body.eval(w)
			sum, product = sum+term, product*term
		}
		if name == "prod" {
			return product
		}
		return sum
	}}
}

func (in inventor) leaf() formula {
	i, j := in.whole(1+in.IntN(3)), in.whole(1)
	number := func(f formula, w *world) string { return strconv.Itoa(int(f.eval(w))) }
	member := func(text string, name func(*world) string) formula {
		return formula{text, func(w *world) float64 { return w.parameter(name(w)) }}
	}
	dot := func(text string, first, last int, prefix func(*world) string) formula {
		return formula{fmt.Sprintf("dot(%s, x%d..x%d)", text, first, last), func(w *world) (sum float64) {
			for c := first; c <= last; c++ {
				sum += w.cells[c] * w.parameter(prefix(w)+"x"+strconv.Itoa(c)+"]")
			}
			return sum
		}}
	}
	name, value, column := choose(in.Rand, "a", "b", "c"), choose(in.Rand, 0, 1, 2, 0.5, 1.7), 1+in.IntN(4)
	leaves := []formula{
		member(name, func(*world) string { return name }),
		{fmt.Sprint(value), func(*world) float64 { return value }},
		i,
		member("m["+i.text+"]", func(w *world) string { return "m[" + number(i, w) + "]" }),
		member("n["+i.text+","+j.text+"]", func(w *world) string { return "n[" + number(i, w) + "," + number(j, w) + "]" }),
		{"d[" + i.text + "]", func(w *world) float64 {
			if i.eval(w) == 2 {
				return w.parameter("d[1]") / 2
			}
			return w.parameter("d[" + number(i, w) + "]")
		}},
	}
	if in.inBody {
		leaves = append(leaves, slices.Repeat([]formula{
			{"p", func(w *world) float64 { return w.arguments[0] }}, {"q", func(w *world) float64 { return w.arguments[1] }}}, 3)...)
	}
	if in.rows {
		u := member("u[x5,"+i.text+"]", func(w *world) string { return "u[" + w.label(5) + "," + number(i, w) + "]" })
		v := member("v[x6,"+i.text+"]", func(w *world) string { return "v[" + w.label(6) + "," + number(i, w) + "]" })
		leaves = append(leaves, u, map2(binaries[2].format, binaries[2].f, u, v),
			formula{"x" + strconv.Itoa(column), func(w *world) float64 { return w.cells[column] }},
			member("e[x5]", func(w *world) string { return "e[" + w.label(5) + "]" }),
			member("m[x6]", func(w *world) string { return "m[" + w.label(6) + "]" }),
			member("o[x5,x6]", func(w *world) string { return "o[" + w.label(5) + "," + w.label(6) + "]" }),
			choose(in.Rand, dot("w", column, 4, func(*world) string { return "w[" }),
				dot("s[x5]", 1, column, func(w *world) string { return "s[" + w.label(5) + "," })),
			dot("z["+i.text+"]", 1, column, func(w *world) string { return "z[" + number(i, w) + "," }))
	}
	return choose(in.Rand, leaves...)
}

// invent returns a whole model, and its term for one row.
func invent(r *rand.Rand, rows bool) formula {
	body := inventor{Rand: r, rows: rows && r.IntN(2) == 0, inBody: true}.expression(2)
	main := inventor{Rand: r, rows: rows, function: &body}.expression(2 + r.IntN(4))
	penalty := inventor{Rand: r}.expression(r.IntN(4))
	text := fmt.Sprintf("%s\nf(p, q) = %s + (p + q)/8\n(%s) + d[1]*d[2] + 0*sum(k=1..2, m[k]); d[2] = d[1]/2", main.text, body.text, penalty.text)
	inner := body.eval
	body.eval = func(w *world) float64 { return inner(w) + (w.arguments[0]+w.arguments[1])/8 }
	return formula{text, func(w *world) float64 {
		return main.eval(w) + penalty.eval(w) + w.parameter("d[1]")*w.parameter("d[1]")/2
	}}
}
