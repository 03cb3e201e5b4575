// Package equivalence composes models from the language's features, plants data for them, and checks that
// their answers do not depend on how they are spelt. A new feature joins by an entry in one of its tables.
package equivalence

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin/model"
)

// A feature is a part of a model. Its texts are templates, in which
//
//	@a          is a name that may be changed;
//	{2 x^-1 y}  is a number in some units, those of the columns x and y;
//	<<A||B>>    is A, and B in the twin; and
//	MEAN        is the sum of the curves.
type feature struct {
	name string
	// term is added to the mean, and statements to the model.
	term, statements string
	// truth gives each of its parameters a value and units, as in "a 2 y; k 0.5 x^-1".
	truth string
	// These are set as they stand in the twin and the original.
	where, sigma, weights, sigmaX string
	loss                          model.Loss
	// draw returns a response, given the mean. It is nil unless the feature is a noise.
	draw func(random *rand.Rand, mean float64) float64

	traits
	// suits is nil if it goes with anything.
	suits func(*Case) bool
}

type traits uint16

const (
	ordered   traits = 1 << iota // the order of the rows matters
	unitless                     // the response is a count, or the like
	logarithm                    // the likelihood is that of the response's logarithm
	gapped                       // some responses are missing
	squares                      // the noise is a plain y ~ e
	counted                      // the rows' numbers matter
	censored                     // it is so where z3 is above censoredFrom
	kinked                       // a minimum may lie on a kink, whose two sides give different errors
	solved                       // it has an integral, a root or an equation
	mixed                        // it has random effects
	dosed                        // some rows are records of doses, and have no response
	excluding                    // the truth breaks a constraint
)

// Case is a model with its data.
type Case struct {
	// Name lists the features.
	Name string
	feature
	curveStatements string
	seed            uint64
	parameters      map[string]quantity
}

// Compose returns the case with a number. It has a curve, one or two more features, and at times random effects.
func Compose(number int) *Case {
	c := &Case{seed: uint64(number), parameters: map[string]quantity{}}
	random := rand.New(rand.NewPCG(c.seed, 0))
	c.add(feature{term: "@c", truth: "c 2 y"}, "")
	c.add(curves[number%len(curves)], "")
	kinds := []*[]feature{&noises, &extras, &curves}
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:1+random.IntN(2)]
	pick := func(from *[]feature) (f feature, ok bool) {
		f = (*from)[random.IntN(len(*from))]
		return f, slices.Contains(kinds, from) && (f.suits == nil || f.suits(c))
	}
	if second, ok := pick(&curves); ok {
		c.add(second, "2")
	}
	const withEffects = 7 // one case in so many
	if number%withEffects == withEffects-1 && !c.has(solved|ordered|kinked) {
		c.add(effects[number/withEffects%len(effects)], "")
		c.traits |= mixed
	}
	c.curveStatements = c.statements
	noise, ok := pick(&noises)
	if !ok || c.has(mixed) && (noise.loss != model.Squares || noise.sigmaX != "") {
		noise = noises[0]
	}
	c.add(noise, "")
	if extra, ok := pick(&extras); ok {
		c.add(extra, "")
	}
	return c
}

// add puts a suffix on the feature's own names.
func (c *Case) add(f feature, suffix string) {
	own := func(text string) string { return namePattern.ReplaceAllString(text, "@${1}"+suffix) }
	join := func(separator string, parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
	}
	c.Name, c.term, c.statements = join(" + ", c.Name, f.name), join(" + ", c.term, own(f.term)), join("; ", c.statements, own(f.statements))
	c.where, c.sigma, c.weights, c.sigmaX = join(" and ", c.where, f.where), c.sigma+f.sigma, c.weights+f.weights, c.sigmaX+f.sigmaX
	c.loss, c.traits = max(c.loss, f.loss), c.traits|f.traits
	if f.draw != nil {
		c.draw = f.draw
	}
	for entry := range strings.SplitSeq(f.truth, ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(entry), " "); ok {
			family, index, isMember := strings.Cut(name, "[")
			name = family + suffix
			if isMember {
				name += "[" + index
			}
			c.parameters[name] = parseQuantity(value)
		}
	}
}

func (c *Case) has(t traits) bool { return c.traits&t != 0 }

// String returns the model as it is first spelt, with its options.
func (c *Case) String() string { return c.arguments(plain) }
