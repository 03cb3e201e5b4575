package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// A scope binds one name, and leads to those bound outside it. The nil scope is the top level.
type scope struct {
	name  string
	outer *scope
	depth int // of function calls

	// A function's argument is kept as written, since it may serve as a number, an index or a distribution.
	argument syntax.Expr
	caller   *scope
	counters int // that were open at the call

	isVariable bool // of an integral or a root
	counter    *graph.Affine
	value      graph.ID // of a member in a sum over its family, or of an argument once it is lowered
}

func (s *scope) calls() int {
	if s == nil {
		return 0
	}
	return s.depth
}

func (s *scope) with(binding scope) *scope {
	binding.outer, binding.depth = s, s.calls()
	return &binding
}

func (s *scope) find(e syntax.Expr) *scope {
	name, ok := e.(*syntax.Name)
	for ; ok && s != nil; s = s.outer {
		if s.name == name.Text {
			return s
		}
	}
	return nil
}

// resolve follows e, if it names an argument, back to what the caller wrote.
func (s *scope) resolve(e syntax.Expr) (syntax.Expr, *scope) {
	for binding := s.find(e); binding != nil && binding.argument != nil; binding = s.find(e) {
		e, s = binding.argument, binding.caller
	}
	return e, s
}

// call returns the scope of the function's body.
func (s *scope) call(function *syntax.Definition, call *syntax.Call, counters int) (body *scope) {
	for i, formal := range function.Target.(*syntax.Call).Args {
		body = &scope{name: formal.(*syntax.Name).Text, outer: body, depth: s.calls() + 1,
			argument: call.Args[i], caller: s, counters: counters}
	}
	return body
}

// expand follows arguments, definitions and calls of the model's own functions until e is none of these.
func (l *lowerer) expand(e syntax.Expr, in *scope) (syntax.Expr, *scope) {
	for range syntax.MaxNesting {
		e, in = in.resolve(e)
		if name, ok := e.(*syntax.Name); ok && in.find(e) == nil && l.definitions[name.Text] != nil {
			e, in = l.definitions[name.Text].Body, nil
		} else if call, ok := e.(*syntax.Call); ok && l.functions[call.Func.Text] != nil {
			e, in = l.functions[call.Func.Text].Body, in.call(l.functions[call.Func.Text], call, len(l.counters))
		} else {
			return e, in
		}
	}
	syntax.Fail(e.Where(), "this is defined in terms of itself, or through other names more than %d deep", syntax.MaxNesting)
	return nil, nil
}

// mentions reports whether test holds anywhere in e, or in what its names stand for.
func (l *lowerer) mentions(e syntax.Expr, in *scope, test func(syntax.Expr, *scope) bool) bool {
	return l.search(findings{}, e, in, test)
}

// maxLooks bounds the work of all searches, each step of which is far cheaper than one of lowering.
const maxLooks = 16 * maxSteps

// findings say in which definitions one test holds.
type findings map[*syntax.Definition]bool

// search is mentions for a test whose findings are kept, so that a chain of definitions is followed only once.
func (l *lowerer) search(found findings, e syntax.Expr, in *scope, test func(syntax.Expr, *scope) bool) bool {
	var search func(e syntax.Expr, in *scope) bool
	search = func(e syntax.Expr, in *scope) bool {
		l.looks++
		if l.looks > maxLooks {
			failTooLong(e)
		}
		e, in = in.resolve(e)
		if test(e, in) {
			return true
		}
		children := syntax.Children(e)
		var d *syntax.Definition
		var body *scope
		switch e := e.(type) {
		case *syntax.Name:
			d = l.definitions[e.Text]
		case *syntax.Call:
			if d = l.functions[e.Func.Text]; d != nil {
				body = in.call(d, e, 0)
			}
		case *syntax.Member:
			d = l.rules[e.Family.Text]
			if l.dotted[e.Family.Text] {
				children = children[:len(children)-1]
			}
		}
		// With the arguments ruled out first, what is found in a function holds for any call.
		if slices.ContainsFunc(children, func(child syntax.Expr) bool { return search(child, in) }) {
			return true
		}
		if _, known := found[d]; d != nil && !known {
			found[d] = false // while it is searched
			found[d] = search(d.Body, body)
		}
		return found[d]
	}
	return search(e, in)
}

func (l *lowerer) mentionsColumn(e syntax.Expr, in *scope) bool {
	return l.search(l.withColumn, e, in, func(e syntax.Expr, _ *scope) bool {
		_, ok := l.header.lookUp(e)
		_, isReading := e.(*syntax.Reading)
		return ok || isReading || l.reachOf(e) == ofAllRows
	})
}

func (l *lowerer) mentionsDistribution(e syntax.Expr, in *scope) bool {
	return l.search(l.withDistribution, e, in, func(e syntax.Expr, _ *scope) bool { return l.distributionOf(e) != nil })
}

func isCall(e syntax.Expr, names ...string) bool {
	call, ok := e.(*syntax.Call)
	return ok && slices.Contains(names, call.Func.Text)
}

// hide notes the counters of in, which a definition used there cannot see, until restore is called.
func (l *lowerer) hide(in *scope) (restore func()) {
	before := l.hidden
	for ; in != nil; in = in.outer {
		if in.counter != nil || in.isVariable {
			l.hidden = l.hidden.with(scope{name: in.name})
		}
	}
	return func() { l.hidden = before }
}
