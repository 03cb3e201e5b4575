package equivalence

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/cohort"
	"github.com/langevin/langevin/model"
)

// A quantity is a number, and the powers of the units of x and y that it has.
type quantity struct{ value, x, y float64 }

// parseQuantity reads one such as "2 x^-1 y".
func parseQuantity(text string) (q quantity) {
	words := strings.Fields(text)
	q.value, _ = strconv.ParseFloat(words[0], 64)
	for _, word := range words[1:] {
		unit, exponent, _ := strings.Cut(word+"^1", "^")
		power, _ := strconv.ParseFloat(strings.TrimSuffix(exponent, "^1"), 64)
		if unit == "x" {
			q.x = power
		} else {
			q.y = power
		}
	}
	return q
}

// A spelling is one way to put a case. No two may differ in their answers.
type spelling struct {
	name string
	// The columns x and y are multiplied by these.
	xUnit, yUnit                                float64
	isTwin, renames, reorders, shuffles, isIdle bool
	// groups, unless 0, repeats the rows so many times, and fits by groups.
	groups int
	seed   uint64
}

var plain = spelling{name: "plain", xUnit: 1, yUnit: 1, seed: 1}

// spellings returns all the others that suit a case.
func (c *Case) spellings() (all []spelling) {
	const decades = 12
	random := rand.New(rand.NewPCG(c.seed, 1))
	anyUnit := func() float64 { return math.Pow10(random.IntN(2*decades+1) - decades) }
	add := func(name string, suits bool, change func(*spelling)) {
		s := plain
		s.name = name
		change(&s)
		if c.has(unitless) {
			s.yUnit = 1
		}
		if suits {
			all = append(all, s)
		}
	}
	add("reordered", true, func(s *spelling) { s.reorders = true })
	add("renamed", true, func(s *spelling) { s.renames = true })
	add("units", true, func(s *spelling) { s.xUnit, s.yUnit = anyUnit(), anyUnit() })
	add("units", true, func(s *spelling) { s.xUnit, s.yUnit = anyUnit(), anyUnit() })
	add("shuffled", !c.has(ordered), func(s *spelling) { s.shuffles = true })
	add("idle bound", true, func(s *spelling) { s.isIdle = true })
	add("seed", true, func(s *spelling) { s.seed = 2 + c.seed })
	add("twin", true, func(s *spelling) { s.isTwin = true })
	add("in a group", !c.has(counted), func(s *spelling) { s.groups = 2 })
	add("in lanes", !c.has(counted|ordered|solved|mixed) && (withSquares(c) || c.has(unitless)), func(s *spelling) { s.groups = cohort.Fewest })
	return all
}

func (s spelling) String() string {
	if s.name == "units" {
		return fmt.Sprintf("units of %g and %g", s.xUnit, s.yUnit)
	}
	return s.name
}

func (s spelling) unitOf(q quantity) float64 { return math.Pow(s.xUnit, q.x) * math.Pow(s.yUnit, q.y) }

// These are like the language's own names, or unlike any.
var otherNames = map[string]string{"a": "gamma", "c": "β_0", "k": "dt.half", "m": "normal", "w": "e", "s": "sigma", "x": "`Time (s)`", "y": "Signal.mean"}

// nameOf returns what the spelling calls a parameter or a column.
func (s spelling) nameOf(name string) string {
	family, index, isMember := strings.Cut(name, "[")
	switch {
	case !s.renames:
		return name
	case isMember:
		return s.nameOf(family) + "[" + index
	case otherNames[name] != "":
		return otherNames[name]
	}
	return name + "_new"
}

var (
	namePattern     = regexp.MustCompile(`@(\w+)`)
	columnPattern   = regexp.MustCompile(`\b[xy]\b`)
	quantityPattern = regexp.MustCompile(`\{[^}]+\}`)
	twinPattern     = regexp.MustCompile(`<<(.*?)\|\|(.*?)>>`)
)

// fill writes a template out.
func (c *Case) fill(template string, s spelling) string {
	const tightened = 0.98 // of the truth, so that a constraint holds the fit back
	a, level := c.parameters["a"].value, c.parameters["c"].value
	text := strings.NewReplacer("MEAN", c.pick(c.term, s), "LIMIT", fmt.Sprintf("{%.4g y}", tightened*(a+level)),
		"PRODUCT", fmt.Sprintf("{%.4g y^2}", tightened*a*level)).Replace(c.pick(template, s))
	text = quantityPattern.ReplaceAllStringFunc(text, func(written string) string {
		q := parseQuantity(strings.Trim(written, "{}"))
		return strconv.FormatFloat(q.value*s.unitOf(q), 'g', 15, 64)
	})
	text = columnPattern.ReplaceAllStringFunc(text, s.nameOf)
	return namePattern.ReplaceAllStringFunc(text, func(name string) string { return s.nameOf(name[1:]) })
}

func (c *Case) pick(template string, s spelling) string {
	if s.isTwin {
		return twinPattern.ReplaceAllString(template, "$2")
	}
	return twinPattern.ReplaceAllString(template, "$1")
}

// spell returns the model's text and options.
func (c *Case) spell(s spelling) (string, *model.Options) {
	template, separator := c.statements, "; "
	if s.isIdle {
		template += "; -{1e3 y} < @a < {1e3 y}"
	}
	statements := slices.DeleteFunc(strings.Split(c.fill(template, s), "; "), func(statement string) bool { return statement == "" })
	if s.reorders || s.isIdle {
		separator = "\n"
	}
	if s.reorders {
		rand.New(rand.NewPCG(c.seed, 2)).Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	}
	opts := &model.Options{Where: strings.TrimPrefix(c.fill(c.where, s), " and "), Sigma: c.fill(c.sigma, s), Weights: c.fill(c.weights, s), Loss: c.loss}
	if c.sigmaX != "" {
		opts.SigmaX = map[string]string{s.headerOf("x"): c.fill(c.sigmaX, s)}
	}
	return strings.Join(statements, separator), opts
}

func (s spelling) headerOf(column string) string { return strings.Trim(s.nameOf(column), "`") }
