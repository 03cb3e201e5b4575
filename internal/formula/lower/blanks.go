package lower

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/syntax"
)

// Blanks sorts columns by what a blank in them could mean, besides a value that was lost.
type Blanks struct {
	// Valued are only compared with text, and with "" too, which makes a blank a value.
	Valued []int
	// Flags are only compared with other text.
	Flags []int
	// Tested are compared with "", but are numbers or indices as well.
	Tested []int
	// Responses are on the left of a ~.
	Responses []int
	// Conditional may matter in some rows alone: they are read in a branch of an if, or say which rows are censored.
	Conditional []int
	// Censorings are the conditions of that.
	Censorings []Censoring
	// Intervals are the pairs of columns that hold the ends of one.
	Intervals [][2]int
}

// Censoring is a condition under which a response is only a limit.
type Censoring struct {
	Condition *Source
	Response  []int // its columns
}

// BlanksIn reads some sources, whose Needs must have succeeded.
func BlanksIn(h Header, sources ...*Source) (b Blanks) {
	var places [readings][]int
	for _, s := range sources {
		for as, own := range s.columns(h) {
			places[as] = append(places[as], own...)
		}
		b.addResponses(s, h)
		b.addBranches(s, h)
	}
	for _, place := range slices.Concat(places[againstText:]...) {
		isOnlyText := !slices.Contains(places[asNumber], place) && !slices.Contains(places[asIndex], place)
		isTested := slices.Contains(places[againstBlank], place)
		switch {
		case isOnlyText && isTested:
			b.Valued = append(b.Valued, place)
		case isOnlyText:
			b.Flags = append(b.Flags, place)
		case isTested:
			b.Tested = append(b.Tested, place)
		}
	}
	return b
}

func (b *Blanks) addResponses(s *Source, h Header) {
	for _, term := range s.terms {
		r, ok := term.(*syntax.Relation)
		if !ok {
			continue
		}
		b.Responses = append(b.Responses, placesIn(s.columnsOf(r.Left, h))...)
		syntax.Walk(r.Right, func(e syntax.Expr) {
			if call, ok := e.(*syntax.Call); ok && len(call.Args) == 2 {
				b.addCensoring(s, h, r.Left, call)
			}
		})
	}
}

func (b *Blanks) addCensoring(s *Source, h Header, left syntax.Expr, call *syntax.Call) {
	d := distributions[call.Func.Text]
	if d == nil || !d.censors {
		return
	}
	b.Conditional = append(b.Conditional, s.columnsOf(call.Args[1], h).Numbers...)
	if d.arguments[1].role == conditionRole {
		b.Censorings = append(b.Censorings, Censoring{s.narrowedTo(call.Args[1]), s.columnsOf(left, h).Numbers})
		return
	}
	low, hasLow := h.lookUp(left)
	high, hasHigh := h.lookUp(call.Args[1])
	if hasLow && hasHigh {
		b.Intervals = append(b.Intervals, [2]int{low, high})
	}
}

func (b *Blanks) addBranches(s *Source, h Header) {
	for _, statement := range s.statements {
		syntax.Walk(statement, func(e syntax.Expr) {
			call, ok := e.(*syntax.Call)
			if !ok || !isCall(e, "if") || len(call.Args) == 0 {
				return
			}
			tested := s.columnsOf(call.Args[0], h).Numbers
			isTested := func(place int) bool { return slices.Contains(tested, place) }
			b.Conditional = append(b.Conditional, slices.DeleteFunc(s.columnsOf(call, h).Numbers, isTested)...)
		})
	}
}
