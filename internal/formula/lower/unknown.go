package lower

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/spell"
)

// otherNames are functions of other tools, and how each is written here.
var otherNames = map[string]string{
	"ln": "log", "np.log": "log", "np.exp": "exp", "np.sin": "sin", "np.cos": "cos", "np.sqrt": "sqrt",
	"arctan": "atan", "pow": "x^p", "power": "x^p", "ifelse": "if", "where": "if", "log2": "log(x)/log(2)",
	"expit": "sigmoid", "inv_logit": "sigmoid", "plogis": "sigmoid", "relu": "max(x, 0)", "logit": "log(p/(1 - p))",
	"pmin": "min", "pmax": "max", "gaussian": "normal", "dnorm": "normal", "laplace": "double_exponential",
	"asin": "atan2(x, sqrt(1 - x^2))", "acos": "atan2(sqrt(1 - x^2), x)", "sinc": "sin(x)/x", "cot": "1/tan(x)",
	"asinh": "log(x + sqrt(x^2 + 1))", "acosh": "log(x + sqrt(x^2 - 1))", "atanh": "log((1 + x)/(1 - x))/2",
	"tgamma": "exp(lgamma(x))", "pnorm": "erfc(-x/sqrt(2))/2", "Phi": "erfc(-x/sqrt(2))/2", "hypot": "sqrt(x^2 + y^2)",
}

// relatives are spelt like one of our functions, but mean something else.
var relatives = regexp.MustCompile(`^((a|ar|arc|inv_?)?(sin|cos|tan|cot|sec|csc)[hcd]?|erf.+|(exp|log)[0-9]+|expint|sign|cbrt|[a-z]+gamma|gamma.+|l?beta.*|.*inv)$`)

func (s *Source) suggestFunction(call *syntax.Call) string {
	const longestFactor, longestHeader = 2, 60
	name := call.Func.Text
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
