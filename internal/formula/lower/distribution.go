package lower

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A distribution is all that is known of one that the language names.
type distribution struct {
	arguments []argument
	support   domain // of the left side; arguments that are limits narrow it
	// logDensity is for y in the support. The arguments follow y.
	logDensity func(g algebra, y, a, b, c graph.ID) graph.ID
	// The rest may be nil.
	logTail logTail
	// link turns the arguments as written into those that the formulas take.
	link func(g algebra, arguments []graph.ID)
	// centre is a curve whose least-squares fit to the left side lies near the likelihood's.
	centre ofArguments
	// meaning says what the centre is, unless it is the mean.
	meaning string
	// logWidth is the logarithm of the noise's size, up to a constant, if an argument sets that apart from the centre.
	logWidth ofArguments
	// variance is that about the centre, if the arguments can fix it beforehand.
	variance ofArguments
	scoring  *scoring
	// standard lets it be the distribution of random effects, if it has no location and scale.
	standard *standardForm
	// saturate moves the centre to y.
	saturate func(g algebra, y graph.ID, arguments []graph.ID)

	logScale  bool // the centre is that of the left side's logarithm
	gaussian  bool // the noise about the centre is normal, and the scale is its sd
	censors   bool // the left side may be only a limit
	classes   bool // the left side names a class, and is no quantity
	alongRows bool // its noise is correlated by the order of the rows
	reach     reach

	// lower takes the place of the formulas where the arguments are not all numbers.
	lower func(l *lowerer, q question, call *syntax.Call, in *scope) graph.ID
	// joint is the log density of a prior on a whole family, whose members it ties together.
	joint func(l *lowerer, left syntax.Expr, call *syntax.Call, in *scope) graph.ID
}

type ofArguments func(g algebra, arguments []graph.ID) graph.ID

type argument struct {
	name   string
	role   role
	domain domain
}

// A role is what an argument does to its distribution.
type role uint8

const (
	locationRole role = iota
	scaleRole
	shapeRole
	rateRole
	probabilityRole
	logitRole
	lowerLimitRole // of the support
	upperLimitRole
	classesRole // a counter and its range, or a family of cut points
	distributionRole
	conditionRole
)

// A domain is a set of values that an argument, or the left side, may take.
type domain struct {
	description  string
	lower, upper float64
	open, whole  bool
}

var (
	anyNumber    = domain{description: "a number", lower: math.Inf(-1), upper: math.Inf(1)}
	positive     = domain{description: "above 0", upper: math.Inf(1), open: true}
	nonNegative  = domain{description: "0 or more", upper: math.Inf(1)}
	probability  = domain{description: "from 0 to 1", upper: 1}
	openUnit     = domain{description: "between 0 and 1", upper: 1, open: true}
	count        = domain{description: "a whole number, 0 or more", upper: math.Inf(1), whole: true}
	binary       = domain{description: "0 or 1", upper: 1, whole: true}
	successes    = domain{description: "a whole number from 0 to the trials", upper: math.Inf(1), whole: true}
	fromMinimum  = domain{description: "at least its minimum", upper: math.Inf(1), open: true}
	withinLimits = domain{description: "between its limits", lower: math.Inf(-1), upper: math.Inf(1)}
)

// distributions holds all that the language names. It is filled by init, since lowering some of them reads it.
var distributions = map[string]*distribution{}

func init() {
	for _, some := range [...]map[string]*distribution{continuous(), discrete(), wrappers(), correlatedNoises()} {
		maps.Copy(distributions, some)
	}
}

func centredOn(argument int) ofArguments {
	return func(_ algebra, arguments []graph.ID) graph.ID { return arguments[argument] }
}

// widthAs is the logWidth of noise that goes as a power of one argument.
func widthAs(argument int, power float64) ofArguments {
	return func(g algebra, arguments []graph.ID) graph.ID { return g.Scale(power, g.log(arguments[argument])) }
}

func saturating(argument int) func(algebra, graph.ID, []graph.ID) {
	return func(_ algebra, y graph.ID, arguments []graph.ID) { arguments[argument] = y }
}

// linked returns d with one argument given on the scale that op undoes.
func (d distribution) linked(place int, name string, op graph.Op) *distribution {
	d.arguments = slices.Clone(d.arguments)
	d.arguments[place] = argument{name, logitRole, anyNumber}
	d.link = func(g algebra, arguments []graph.ID) { arguments[place] = g.Apply(op, arguments[place]) }
	return &d
}

// densityAt is logDensity, for a list of linked arguments.
func (d *distribution) densityAt(g algebra, y graph.ID, arguments []graph.ID) graph.ID {
	var a [3]graph.ID
	copy(a[:], arguments)
	return d.logDensity(g, y, a[0], a[1], a[2])
}

// distributionOf returns the distribution that e is a call of, or nil. The model's own functions hide them.
func (s *Source) distributionOf(e syntax.Expr) *distribution {
	if call, ok := e.(*syntax.Call); ok && s.functions[call.Func.Text] == nil {
		return distributions[call.Func.Text]
	}
	return nil
}

// find returns the place of the argument that has a role, or -1.
func (d *distribution) find(r role) int {
	return slices.IndexFunc(d.arguments, func(a argument) bool { return a.role == r })
}

func (d *distribution) usage() string {
	var names []string
	for _, a := range d.arguments {
		names = append(names, a.name)
	}
	return "(" + strings.Join(names, ", ") + ")"
}

// supportOf returns the ends of the support, and whether y lies in it.
func (d *distribution) supportOf(g algebra, y graph.ID, arguments []graph.ID) (low, high, inside graph.ID) {
	low, high, inside = g.Const(d.support.lower), g.Const(d.support.upper), d.support.contains(g, y)
	if i := d.find(lowerLimitRole); i >= 0 {
		low, inside = arguments[i], g.Mul(inside, g.atMost(arguments[i], y))
	}
	if i := d.find(upperLimitRole); i >= 0 {
		high, inside = arguments[i], g.Mul(inside, g.atMost(y, arguments[i]))
	}
	return low, high, inside
}

func (d domain) contains(g algebra, x graph.ID) graph.ID {
	below, inside := g.atMost, g.Const(1)
	if d.open {
		below = g.less
	}
	if !math.IsInf(d.lower, 0) {
		inside = below(g.Const(d.lower), x)
	}
	if !math.IsInf(d.upper, 0) {
		inside = g.Mul(inside, below(x, g.Const(d.upper)))
	}
	if d.whole {
		const rounder = 1 << 52 // adding it leaves no fraction
		inside = g.Mul(inside, g.Apply(graph.Equal, x, g.Shift(-rounder, g.Shift(rounder, x))))
	}
	return inside
}
