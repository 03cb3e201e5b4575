package equivalence

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin/model"
)

// quickSlice returns the first few cases that between them have every feature.
func quickSlice(t *testing.T) (cases []*Case) {
	const most = 1000
	unused := map[string]bool{}
	for _, f := range slices.Concat(curves, noises[1:], extras, effects) {
		unused[f.name] = true
	}
	for number := 0; number < most && len(unused) > 0; number++ {
		c, before := Compose(number), len(unused)
		if c.has(solved) && !(c.has(squares) && isPlain(c)) { // which can take a minute
			continue
		}
		for name := range strings.SplitSeq(c.Name, " + ") {
			delete(unused, name)
		}
		if len(unused) < before {
			cases = append(cases, c)
		}
	}
	if len(unused) > 0 {
		t.Fatalf("no case has %v", unused)
	}
	return cases
}

// isPlain reports whether a case has only curves and a noise, which is fitted by least squares.
func isPlain(c *Case) bool {
	isExtra := func(f feature) bool { return slices.Contains(strings.Split(c.Name, " + "), f.name) }
	return c.loss == model.Squares && c.sigmaX == "" && !slices.ContainsFunc(extras, isExtra)
}

func TestSpellingChangesNothing(t *testing.T) {
	const frozenBaseline, closeMinima = 687, 360 // models on which a search easily stops short
	for _, c := range append(quickSlice(t), Compose(frozenBaseline), Compose(closeMinima)) {
		t.Run(fmt.Sprint(c.seed, " ", c.Name), func(t *testing.T) {
			t.Parallel()
			for _, f := range c.Check(t.Context()) {
				if f.Kind != Refused {
					t.Errorf("%s [%s]: %s\n%v", f.Kind, f.Spelling, f.Detail, c)
				}
			}
		})
	}
}

func TestAFalseTwinIsFound(t *testing.T) {
	c := Compose(2)
	c.term = "@c + <<@a*exp(-@k*x)||@a/(1 + @k*x)>>"
	isFound := func(f Finding) bool { return f.Kind == Wrong && f.Spelling == "twin" }
	if findings := c.Check(t.Context()); !slices.ContainsFunc(findings, isFound) {
		t.Errorf("the findings are %v", findings)
	}
}
