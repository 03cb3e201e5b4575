package petab

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && !math.IsNaN(value)
}

func spell(value float64) string {
	switch text := strconv.FormatFloat(value, 'g', -1, 64); {
	case math.IsInf(value, 0):
		return fmt.Sprintf("(%g/0)", math.Copysign(1, value))
	case value < 0:
		return "(" + text + ")"
	default:
		return text
	}
}

// An infix operator takes any number of arguments, and has a value for none.
var infixes = map[string]struct{ between, empty string }{
	"plus": {" + ", "0"}, "times": {"*", "1"}, "and": {" and ", "1"}, "or": {" or ", "0"},
	"eq": {" == ", "1"}, "neq": {" != ", "1"}, "lt": {" < ", "1"}, "leq": {" <= ", "1"}, "gt": {" > ", "1"}, "geq": {" >= ", "1"},
}

// forms has the other operators of MathML, by their name and their number of arguments.
var forms = map[string]string{
	"minus1": "(-%s)", "minus2": "(%s - %s)", "divide2": "(%s/%s)", "power2": "(%s^%s)", "not1": "(not %s)", "xor2": "((not %s) != (not %s))",
	"exp1": "exp(%s)", "ln1": "log(%s)", "log1": "log10(%s)", "log2": "(log(%[2]s)/log(%[1]s))", "root1": "sqrt(%s)", "root2": "(%[2]s^(1/%[1]s))",
	"abs1": "abs(%s)", "floor1": "floor(%s)", "ceiling1": "ceil(%s)", "factorial1": "tgamma(%s + 1)", "min2": "min(%s, %s)", "max2": "max(%s, %s)",
	"sin1": "sin(%s)", "cos1": "cos(%s)", "tan1": "tan(%s)", "sinh1": "sinh(%s)", "cosh1": "cosh(%s)", "tanh1": "tanh(%s)",
	"arcsin1": "asin(%s)", "arccos1": "acos(%s)", "arctan1": "atan(%s)", "arcsinh1": "asinh(%s)", "arccosh1": "acosh(%s)", "arctanh1": "atanh(%s)",
	"sec1": "(1/cos(%s))", "csc1": "(1/sin(%s))", "cot1": "(1/tan(%s))", "sech1": "(1/cosh(%s))", "csch1": "(1/sinh(%s))", "coth1": "(1/tanh(%s))",
	"arcsec1": "acos(1/%s)", "arccsc1": "asin(1/%s)", "arccot1": "atan(1/%s)", "arcsech1": "acosh(1/%s)", "arccsch1": "asinh(1/%s)", "arccoth1": "atanh(1/%s)",
	"implies2": "((not %s) or %s)", "quotient2": "(sign(%[1]s/%[2]s)*floor(abs(%[1]s/%[2]s)))", "rem2": "(sign(%[1]s)*mod(abs(%[1]s), abs(%[2]s)))",
	"min1": "%s", "max1": "%s", "xor0": "0", "xor1": "(%s != 0)", "and1": "(%s != 0)", "or1": "(%s != 0)",
}

// folded are the operators whose form for two arguments serves for more.
var folded = []string{"min", "max", "xor"}

var constants = map[string]string{"true": "1", "false": "0", "pi": "pi", "exponentiale": "exp(1)", "infinity": "(1/0)", "notanumber": "(0/0)"}

// Among the ids, none of which can be spelt so, timeID stands for the time, and ratePrefix before one for its rate.
const timeID, ratePrefix = "<time>", "<rate>"

// formula spells MathML, with each id as name does. The result needs no brackets around it.
func (t *translator) formula(e *element, name func(id string) string) string {
	var parts []string
	each := func(elements []*element) []string {
		for _, child := range elements {
			parts = append(parts, t.formula(child, name))
		}
		return parts
	}
	switch kind := e.name(); {
	case constants[kind] != "":
		return constants[kind]
	case kind == "ci":
		return name(strings.TrimSpace(e.Text))
	case kind == "cn":
		return t.literal(e)
	case kind == "csymbol" && strings.HasSuffix(e.get("definitionURL"), "/time"):
		return name(timeID)
	case kind == "csymbol" && strings.HasSuffix(e.get("definitionURL"), "/avogadro"):
		return "6.02214179e23"
	case (kind == "logbase" || kind == "degree" || kind == "otherwise" || kind == "semantics") && len(e.Children) > 0:
		return t.formula(e.Children[0], name)
	case kind == "piecewise":
		text, end, rest := "", "", "(0/0)"
		for _, piece := range e.Children {
			if piece.name() == "piece" && len(piece.Children) == 2 {
				text, end = text+fmt.Sprintf("if(%s, %s, ", t.formula(piece.Children[1], name), t.formula(piece.Children[0], name)), end+")"
			} else {
				rest = t.formula(piece, name)
			}
		}
		return text + rest + end
	case kind == "apply" && len(e.Children) == 1 && e.Children[0].name() == "apply":
		return t.formula(e.Children[0], name)
	case kind == "apply" && len(e.Children) == 2 && strings.HasSuffix(e.Children[0].get("definitionURL"), "/rateOf") && e.Children[1].name() == "ci":
		return name(ratePrefix + strings.TrimSpace(e.Children[1].Text))
	case kind == "apply" && len(e.Children) > 0:
		return t.apply(e.Children[0], each(e.Children[1:]))
	}
	t.model.refuse(fmt.Sprintf("<%s> %s", e.name(), e.get("definitionURL")))
	return ""
}

func (t *translator) apply(operator *element, args []string) string {
	infix, isInfix := infixes[operator.name()]
	form := forms[operator.name()+strconv.Itoa(len(args))]
	switch {
	case operator.name() == "ci":
		return t.function(strings.TrimSpace(operator.Text), args)
	case isInfix && len(args) == 0:
		return infix.empty
	case len(args) > 2 && slices.Contains(folded, operator.name()):
		return t.apply(operator, append([]string{t.apply(operator, args[:2])}, args[2:]...))
	case isInfix && form == "":
		return "(" + strings.Join(args, infix.between) + ")"
	case form == "":
		t.model.refuse(fmt.Sprintf("<%s> %s of %d arguments", operator.name(), operator.get("definitionURL"), len(args)))
	}
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg
	}
	return fmt.Sprintf(form, values...)
}

func (t *translator) literal(e *element) string {
	parts := strings.Fields(e.Text)
	if base := cmp.Or(e.get("base"), "10"); base != "10" {
		radix, _ := strconv.Atoi(base)
		for i, part := range parts {
			whole, err := strconv.ParseInt(part, max(radix, 1), 64)
			if err != nil || e.get("type") == "e-notation" {
				t.model.refuse(fmt.Sprintf("the number %q in base %s", e.Text, base))
			}
			parts[i] = strconv.FormatInt(whole, 10)
		}
	}
	text := strings.Join(parts, "e")
	if e.get("type") == "rational" && len(parts) == 2 {
		return "(" + t.literal(&element{Text: parts[0]}) + "/" + t.literal(&element{Text: parts[1]}) + ")"
	}
	value, ok := parseNumber(text)
	if !ok {
		t.model.refuse(fmt.Sprintf("the number %q", text))
	}
	return spell(value)
}

// function spells a call of one that the model defines.
func (t *translator) function(id string, args []string) string {
	lambda, name := t.model.find(id).math(), id+".function"
	if lambda != nil && lambda.name() == "semantics" {
		lambda = lambda.child("lambda")
	}
	if lambda == nil || len(lambda.Children) != len(args)+1 {
		refuse("%s: %s is no function of %d arguments", t.model.path, id, len(args))
	}
	formals, names := []string{"unused"}, map[string]string{}
	for i, variable := range lambda.Children[:len(args)] {
		if variable.child("ci") == nil {
			t.model.refuse("a function with an argument that is no name")
		}
		own := strings.TrimSpace(variable.child("ci").Text)
		formals, names[own] = append(formals[:i], "of."+t.nameOf(own)), "of."+t.nameOf(own)
	}
	t.define(name+"("+strings.Join(formals, ", ")+")", func() string {
		return t.formula(lambda.Children[len(args)], func(own string) string {
			if names[own] == "" {
				refuse("%s: the function %s uses %s, which is none of its arguments", t.model.path, id, own)
			}
			return names[own]
		})
	})
	if len(args) == 0 {
		args = []string{"0"}
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

var (
	word       = regexp.MustCompile(`(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[A-Za-z_]\w*(\s*\()?`)
	arithmetic = regexp.MustCompile(`^[-+*/^(),.\w ]+$`)
	// plainFunctions has those of a table's formulas.
	plainFunctions = map[string]string{"exp": "exp", "log": "log", "ln": "log", "log10": "log10", "log2": "binary.log", "sqrt": "sqrt", "abs": "abs", "Abs": "abs",
		"sin": "sin", "cos": "cos", "tan": "tan", "tanh": "tanh", "min": "min", "Min": "min", "max": "max", "Max": "max", "pow": "to.power", "power": "to.power"}
)

// plain spells a formula of a table.
func (t *translator) plain(r row, column string, name func(id string) string) string {
	text := r.need(column)
	if !arithmetic.MatchString(text) || strings.Count(text, "(") != strings.Count(text, ")") {
		refuse("%s: the %s is no arithmetic", r.place, column)
	}
	return "(" + word.ReplaceAllStringFunc(text, func(found string) string {
		function, isCall := strings.CutSuffix(found, "(")
		switch function = strings.TrimSpace(function); {
		case found[0] == '.' || '0' <= found[0] && found[0] <= '9':
			return found
		case !isCall:
			return name(found)
		case function == "log2":
			t.define("binary.log(of.x)", func() string { return "log(of.x)/log(2)" })
		case plainFunctions[function] == "to.power":
			t.define("to.power(of.x, of.p)", func() string { return "of.x^of.p" })
		case plainFunctions[function] == "":
			refuse("%s: the function %s cannot be translated", r.place, function)
		}
		return plainFunctions[function] + "("
	}) + ")"
}
