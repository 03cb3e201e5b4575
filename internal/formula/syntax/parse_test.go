package syntax_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/langevin/langevin/internal/formula/syntax"
)

var operators = map[syntax.Operator]string{
	syntax.Plus: "+", syntax.Minus: "-", syntax.Times: "*", syntax.Over: "/", syntax.Power: "^",
	syntax.Less: "<", syntax.LessEqual: "<=", syntax.Greater: ">", syntax.GreaterEqual: ">=",
	syntax.Equal: "==", syntax.NotEqual: "!=", syntax.And: "and", syntax.Or: "or", syntax.Not: "not",
}

// prefix writes a tree with each operator before its operands, as Lisp does.
func prefix(e syntax.Expr) string {
	var words []string
	switch e := e.(type) {
	case *syntax.Number:
		return fmt.Sprint(e.Value)
	case *syntax.Name:
		return e.Text
	case *syntax.Text:
		return "'" + e.Value + "'"
	case *syntax.Column:
		return fmt.Sprintf("<%s|%d>", e.Header, e.Position)
	case *syntax.Unary:
		words = append(words, operators[e.Op])
	case *syntax.Binary:
		words = append(words, operators[e.Op])
	case *syntax.Comparison:
		for _, op := range e.Ops {
			words = append(words, operators[op])
		}
	case *syntax.Call:
		words = append(words, e.Func.Text)
	case *syntax.Member:
		words = append(words, e.Family.Text+"[]")
	case *syntax.Range:
		words = append(words, "..")
		if e.Counter != nil {
			words = append(words, e.Counter.Text)
		}
	case *syntax.Relation:
		words = append(words, "~")
	case *syntax.Definition:
		words = append(words, "=", prefix(e.Target))
	}
	for _, child := range syntax.Children(e) {
		words = append(words, prefix(child))
	}
	return "(" + strings.Join(words, " ") + ")"
}

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"y ~ a*x + b":            "(~ y (+ (* a x) b))",
		"a - b - c":              "(- (- a b) c)",
		"a/b*c":                  "(* (/ a b) c)",
		"a^b**c":                 "(^ a (^ b c))",
		"-a^2":                   "(- (^ a 2))",
		"a^-b*c":                 "(* (^ a (- b)) c)",
		"0 < p <= 1":             "(< <= 0 p 1)",
		"not a == b and c or d":  "(or (and (not (== a b)) c) d)",
		"a − b×c ≥ .5e-1":        "(>= (- a (* b c)) 0.05)",
		"f(x, k) = x^k":          "(= (f x k) (^ x k))",
		"sum(k=1..N, w[k, 2])":   "(sum (.. k 1 N) (w[] k 2))",
		"dot(w, x1..x24)":        "(dot w (.. x1 x24))",
		"Sepal.Length != 'a b'":  "(!= Sepal.Length 'a b')",
		"`Time (s)` + $2":        "(+ <Time (s)|0> <|2>)",
		`col("t") + col(3)`:      "(+ <t|0> <|3>)",
		"y ~ x\n-5 < a < 1":      "(~ y x); (< < (- 5) a 1)",
		"y ~ x\n  - a < 1":       "(~ y x); (< (- a) 1)",
		"b = 3\n\n  -pi < a":     "(= b 3); (< (- pi) a)",
		"a^2\n-L < a\n+1 > a":    "(^ a 2); (< (- L) a); (> 1 a)",
		"k > 0\n- log(y) ~ x":    "(> k 0); (~ (- (log y)) x)",
		"y ~ x\n-a\n- (x < 1)":   "(~ y (- (- x a) (< x 1)))",
		"a + b\n  - c < 1":       "(< (- (+ a b) c) 1)",
		"a;\n-b\nnot c":          "a; (- b); (not c)",
		"y ~ (x > $0)":           "(~ y (> x <$0|0>))",
		"a; b # and c\n\nd":      "a; b; d",
		"a +\n b\n * c":          "(+ a (* b c))",
		"f(a\n, b\n)\ny\n ~ x\n": "(f a b); (~ y x)",
	} {
		statements, err := syntax.Parse(source)
		var got []string
		for _, s := range statements {
			got = append(got, prefix(s))
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%q: got %v, %v; want %s", source, got, err, want)
		}
	}
}

func TestWalkVisitsEachSpanOutermostFirst(t *testing.T) {
	const source = "y ~ μ*exp(-x)"
	statements, err := syntax.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	syntax.Walk(statements[0], func(e syntax.Expr) { got = append(got, source[e.Where().From:e.Where().To]) })
	if want := source + "|y|μ*exp(-x)|μ|exp(-x)|-x|x"; strings.Join(got, "|") != want {
		t.Errorf("visited %q, want %s", got, want)
	}
}

func TestMistakesNameTheirCauseAndPlace(t *testing.T) {
	for _, c := range []struct{ source, place, cause string }{
		{"# nothing", "", "empty"},
		{"y ~ 2x", "x", "operator is missing"},
		{"y ~ a*(x", "(", "never closed"},
		{"y ~ a[1)", ")", "does not match"},
		{"y ~ a +", "+", "must follow"},
		{"y ~ x ~ z", "~", "only one"},
		{"y ~ 'x", "'", "never closed"},
		{"y ~ x²", "²", "x^2"},
		{"y ~ 1e999", "1e999", "too large"},
		{"y ~ col(1.5)", "col(1.5)", "from 1"},
		{"y ~ a*x and a > 0", "and", "statement of its own"},
		{"y ~ a*x > 0", ">", "statement of its own"},
		{"k = 2 and c > 0", "2", "separated by ;"},
		{"k > 0\n- a < 1", "-", "could go on"},
		{"a + b\n  -c < 1", "-", "could go on"},
		{"0 < a < 5\n-log(a)", "-", "could go on"},
		{"a + b = c", "a + b", "only a name"},
		{strings.Repeat("(", 2*syntax.MaxNesting), "(", "nested"},
	} {
		_, err := syntax.Parse(c.source)
		var mistake *syntax.Error
		if !errors.As(err, &mistake) {
			t.Errorf("%q: got %v, want a syntax error", c.source, err)
			continue
		}
		if place := c.source[mistake.Span.From:mistake.Span.To]; place != c.place || !strings.Contains(mistake.Message, c.cause) {
			t.Errorf("%q: %q at %q, want %q at %q", c.source, mistake.Message, place, c.cause, c.place)
		}
	}
}

func ExampleError() {
	_, err := syntax.Parse("k = 2\ny ~ μ*exp(-k time)")
	fmt.Println(err)
	// Output:
	// line 2: an operator is missing before time; write k*time to multiply, or `k time` in backticks for a header
	//     y ~ μ*exp(-k time)
	//                  ^^^^
}

func TestQuotedHeadersParseBack(t *testing.T) {
	for _, header := range []string{"x", "Sepal.Length", "Time (s)", "and", "2nd", "a-b"} {
		statements, err := syntax.Parse(syntax.Quote(header))
		if err != nil {
			t.Fatal(err)
		}
		if got := prefix(statements[0]); got != header && got != "<"+header+"|0>" {
			t.Errorf("%q parses back as %s", header, got)
		}
	}
}
