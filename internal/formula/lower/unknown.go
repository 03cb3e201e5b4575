package lower

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/spell"
)

// otherNames are functions of other tools, and how each is written here.
var otherNames = map[string]string{
	"ln": "log", "arctan": "atan", "pow": "x^p", "power": "x^p", "ifelse": "if", "where": "if", "log2": "log(x)/log(2)",
	"expit": "sigmoid", "inv_logit": "sigmoid", "plogis": "sigmoid", "relu": "max(x, 0)",
	"pmin": "min", "pmax": "max", "dnorm": "normal", "laplace": "double_exponential",
	"arcsin": "asin", "arccos": "acos", "arcsinh": "asinh", "cot": "1/tan(x)", "pnorm": "Phi", "ndtr": "Phi", "exp1": "expint",
	"jv": "besselj", "j0": "besselj(0, x)", "j1": "besselj(1, x)", "real": "re", "imag": "im", "angle": "arg", "convolve": "conv", "quad": "integral",
	"poly": "sum(k=0..2, b[k]*x^k)", "factor": "b[column]", "as.factor": "b[column]",
}

// relatives are spelt like one of our functions, but mean something else.
var relatives = regexp.MustCompile(`^((a|ar|arc|inv_?)?(sin|cos|tan|cot|sec|csc)[hcd]?|erf.+|(exp|log)[0-9]+|cbrt|[a-z]+gamma|gamma.+|l?beta.*|.*inv)$`)

func (s *Source) suggestFunction(call *syntax.Call) string {
	const longestFactor, longestHeader = 2, 60
	name := call.Func.Text
	if bare := name[strings.LastIndex(name, ".")+1:]; bare != name && functions[bare].lower != nil {
		return "; did you mean " + bare + "?"
	}
	if ours, ok := otherNames[name]; ok {
		return "; did you mean " + ours + "?"
	}
	if relatives.MatchString(name) {
		return ""
	}
	known := slices.Concat(slices.Sorted(maps.Keys(s.functions)), slices.Sorted(maps.Keys(functions)), slices.Sorted(maps.Keys(distributions)))
	hint := ""
	switch nearest := spell.Nearest(name, known); {
	case nearest != "":
		return "; did you mean " + nearest + "?"
	case len(name) <= longestFactor || s.usesAsValue(name):
		hint = fmt.Sprintf("; to multiply, write %s*(…)", name)
	}
	if spelling := s.text[call.From:call.To]; s.text[call.Func.To] == ' ' && len(spelling) < longestHeader {
		hint += "; for a header, write `" + spelling + "`"
	}
	return hint
}

func (s *Source) usesAsValue(name string) (used bool) {
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			written, ok := e.(*syntax.Name)
			used = used || ok && written.Text == name
		})
	}
	return used || s.definitions[name] != nil
}

// withCoefficients spells out a formula in R's style, whose coefficients are implied. It is empty for any other term.
func (y *layout) withCoefficients(term syntax.Expr) string {
	r, ok := term.(*syntax.Relation)
	if !ok {
		return ""
	}
	spelling := func(e syntax.Expr) string { return y.text[e.Where().From:e.Where().To] }
	formula, count := spelling(r.Left)+" ~ b0", 0
	var add func(e syntax.Expr)
	add = func(e syntax.Expr) {
		if sum, ok := e.(*syntax.Binary); ok && sum.Op == syntax.Plus {
			add(sum.X)
			add(sum.Y)
		} else if _, isColumn := y.header.lookUp(e); isColumn || isCall(e, "log", "log10", "sqrt") {
			count++
			formula += fmt.Sprintf(" + b%d*%s", count, spelling(e))
		}
	}
	add(r.Right)
	if count == 0 {
		formula += " + b1*x"
	}
	return ". No coefficient is implied, so write each one, as in " + formula
}
