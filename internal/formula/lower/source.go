// Package lower gives meaning to a model's statements: it tells columns from
// parameters, lays the parameters out, and builds the graph of F.
package lower

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/spell"
)

// Source is a model's statements, sorted by kind. It depends on no table.
type Source struct {
	text        string
	statements  []syntax.Statement
	terms       []syntax.Statement // relations and bare expressions
	bounds      []*syntax.Comparison
	definitions map[string]*syntax.Definition
	functions   map[string]*syntax.Definition
	members     []*syntax.Definition
	dotted      map[string]bool // families that a dot indexes by column name
	random      []*syntax.Name  // families that are said to be so
	dynamics
	isComplex bool
	iterates  bool  // it has an integral, a root or differential equations
	reach     reach // the furthest of its functions
	// joinsMeans says that one of those goes across rows, and noises lists the distributions that do.
	joinsMeans bool
	noises     []*distribution
}

// Parse reads a model, in which set overrides constants.
func Parse(text string, set map[string]float64) (s *Source, err error) {
	statements, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	const perByte = 600 // for the tree, the graphs and the stack, since one long sum is as deep as it is long
	if err := memory.Require(perByte * int64(len(text))); err != nil {
		return nil, err
	}
	defer syntax.Recover(text, &err)
	s = &Source{text: text, statements: statements, dotted: map[string]bool{},
		definitions: map[string]*syntax.Definition{}, functions: map[string]*syntax.Definition{}}
	for _, statement := range statements {
		switch statement := statement.(type) {
		case *syntax.Definition:
			s.define(statement)
		case *syntax.Rate:
			if s.rates, s.reach = append(s.rates, statement), ofVariable; statement.Clock != s.rates[0].Clock {
				syntax.Fail(statement.Span, "all rates must be in one time, but another is in %s", s.rates[0].Clock)
			}
		case *syntax.Change:
			s.changes = append(s.changes, statement)
		default:
			s.terms = append(s.terms, statement)
		}
	}
	s.findBounds()
	s.findRandom()
	s.findEvents()
	if s.rates != nil && s.functions[experimentName] == nil {
		s.findExperiments()
	}
	for _, statement := range s.statements {
		syntax.Walk(statement, s.checkCall)
		syntax.Walk(statement, func(e syntax.Expr) {
			if _, ok := e.(*syntax.Imaginary); ok {
				s.isComplex = true
			}
		})
	}
	s.checkRecursion()
	if len(s.terms) == 0 {
		syntax.Fail(statements[0].Where(), "there is nothing to minimise; to fit one side to the other, write ~ between them, as in y ~ a*x + b")
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		d := s.definitions[name]
		if d == nil {
			return nil, fmt.Errorf("cannot set %s: the model has no definition %s = …%s", name, name, suggest(name, slices.Sorted(maps.Keys(s.definitions))))
		}
		d.Body = &syntax.Number{Span: d.Body.Where(), Value: set[name]}
	}
	return s, nil
}

// ParseExpression reads an expression of columns, such as a test on rows.
func ParseExpression(text string) (s *Source, err error) {
	statements, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	switch statements[0].(type) {
	case *syntax.Definition, *syntax.Relation:
		return nil, &syntax.Error{Source: text, Span: statements[0].Where(), Message: "a condition compares with ==, <, > and the like"}
	}
	if len(statements) > 1 {
		return nil, errors.New("a condition is one expression; join several with and")
	}
	defer syntax.Recover(text, &err)
	s = &Source{text: text, statements: statements, terms: statements}
	syntax.Walk(statements[0], s.checkCall)
	return s, nil
}

func (s *Source) define(d *syntax.Definition) {
	var name *syntax.Name
	known := s.definitions
	switch target := d.Target.(type) {
	case *syntax.Member:
		s.members = append(s.members, d)
		return
	case *syntax.Name:
		name = target
	case *syntax.Call:
		name, known = target.Func, s.functions
		formals := map[string]bool{}
		for _, arg := range target.Args {
			formal := arg.(*syntax.Name)
			if formals[formal.Text] {
				syntax.Fail(formal.Span, "%s has two arguments called %s", name.Text, formal.Text)
			}
			formals[formal.Text] = true
		}
		if isReserved(name.Text) {
			syntax.Fail(name.Span, "%s is a built-in function; to fit the left side to the right, write ~ for =", name.Text)
		}
	}
	if known[name.Text] != nil {
		syntax.Fail(name.Span, "%s is defined twice", name.Text)
	}
	known[name.Text] = d
}

// checkCall refuses unknown functions and wrong numbers of arguments.
func (s *Source) checkCall(e syntax.Expr) {
	if named, ok := e.(*syntax.Named); ok && named.Name.Text != "by" {
		syntax.Fail(named.Span, "a counter needs a range, as in %s=1..3; to compare, write ==", named.Name.Text)
	}
	call, ok := e.(*syntax.Call)
	if !ok {
		return
	}
	for _, arg := range call.Args {
		if named, ok := arg.(*syntax.Named); ok {
			s.checkCall(named)
		}
	}
	name, count := call.Func.Text, len(call.Args)
	usage, least, most := "", 0, 0
	if d := s.functions[name]; d != nil {
		target := d.Target.(*syntax.Call)
		usage, least, most = s.text[target.Func.To:target.To], len(target.Args), len(target.Args)
	} else if f, ok := functions[name]; ok {
		usage, least, most = f.usage, f.least, f.most
	} else if d, ok := distributions[name]; ok {
		usage, least, most = d.usage(), len(d.arguments), len(d.arguments)
	} else {
		syntax.Fail(call.Func.Span, "unknown function %s%s", name, s.suggestFunction(call))
	}
	if _, isNamed := call.Args[count-1].(*syntax.Named); isNamed && s.reachOf(call) == ofAllRows {
		count--
	}
	s.reach, s.iterates = max(s.reach, s.reachOf(call)), s.iterates || s.reachOf(call) == ofVariable
	if d := s.distributionOf(call); d != nil && d.reach == ofAllRows {
		s.noises = append(s.noises, d)
	} else if s.reachOf(call) == ofAllRows {
		s.joinsMeans = true
	}
	if count < least || count > most {
		syntax.Fail(call.Span, "wrong number of arguments: write %s%s", name, usage)
	}
	if name == "dot" && s.dotted != nil {
		family, _ := dotFamily(call)
		s.dotted[family.Text] = true
	}
}

func (s *Source) reachOf(e syntax.Expr) reach {
	if d := s.distributionOf(e); d != nil {
		return d.reach
	}
	if call, ok := e.(*syntax.Call); ok && s.functions[call.Func.Text] == nil {
		return functions[call.Func.Text].reach
	}
	return ofOneRow
}

// JoinsRows reports whether the model has operations across rows.
func (s *Source) JoinsRows() bool { return s.reach == ofAllRows }

// JoinsMeans is JoinsRows for all but the noise.
func (s *Source) JoinsMeans() bool { return s.joinsMeans }

// IsCorrelated reports whether the model has noise that joins rows.
func (s *Source) IsCorrelated() bool { return s.noises != nil }

// GoesAlongRows reports whether any of that goes by their order.
func (s *Source) GoesAlongRows() bool {
	return slices.ContainsFunc(s.noises, func(d *distribution) bool { return d.alongRows })
}

// KeepsGaps reports whether a row that lacks a number still has a place, in a series of which nothing else depends on it.
func (s *Source) KeepsGaps() bool {
	return s != nil && s.GoesAlongRows() && !s.joinsMeans && s.rates == nil
}

// ExpectCovariance must come before any use of a source that will be bound with one.
func (s *Source) ExpectCovariance() { s.reach = ofAllRows }

// checkRecursion refuses functions that call themselves, or that grow past all bounds when written out.
func (s *Source) checkRecursion() {
	const started = -1
	sizes := map[*syntax.Definition]int{}
	var measure func(body syntax.Expr) int
	measure = func(body syntax.Expr) (size int) {
		syntax.Walk(body, func(e syntax.Expr) {
			if call, ok := e.(*syntax.Call); ok && s.functions[call.Func.Text] != nil {
				d := s.functions[call.Func.Text]
				if sizes[d] == started {
					syntax.Fail(call.Span, "%s is defined in terms of itself", call.Func.Text)
				}
				if sizes[d] == 0 {
					sizes[d] = started
					sizes[d] = measure(d.Body)
				}
				size += sizes[d]
			}
			size++
			if size > maxSteps {
				failTooLong(e)
			}
		})
		return size
	}
	for _, statement := range s.statements {
		measure(statement)
	}
}

// isReserved reports whether a model cannot have a function of this name. Where one does, as in log(y) = a*x, it meant ~.
func isReserved(name string) bool { return functions[name].lower != nil && !functions[name].hideable }

// maxCandidates keeps an error quick beside millions of columns or labels.
const maxCandidates = 1 << 18

func suggest(name string, candidates []string) string {
	if nearest := spell.Nearest(name, candidates[:min(len(candidates), maxCandidates)]); nearest != "" {
		return "; did you mean " + syntax.Quote(nearest) + "?"
	}
	return ""
}

// Iterates reports whether the model has integrals, roots or differential equations, whose work varies from point to point.
func (s *Source) Iterates() bool { return s.iterates || s.rates != nil }
