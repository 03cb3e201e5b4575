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
	// Responses are on the left of a ~, and Censoring say which of their rows are only limits.
	Responses, Censoring []int
	// Intervals are the pairs of columns that hold the ends of one.
	Intervals [][2]int
}

// BlanksIn reads some sources, whose Needs must have succeeded.
func BlanksIn(h Header, sources ...*Source) (b Blanks) {
	var places [readings][]int
	for _, s := range sources {
		for as, own := range s.columns(h) {
			places[as] = append(places[as], own...)
		}
		b.addResponses(s, h)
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
			call, ok := e.(*syntax.Call)
			if !ok || len(call.Args) != 2 || distributions[call.Func.Text] == nil {
				return
			}
			d := distributions[call.Func.Text]
			if !d.censors {
				return
			}
			b.Censoring = append(b.Censoring, s.columnsOf(call.Args[1], h).Numbers...)
			low, hasLow := h.lookUp(r.Left)
			high, hasHigh := h.lookUp(call.Args[1])
			if hasLow && hasHigh && d.arguments[1].role == upperLimitRole {
				b.Intervals = append(b.Intervals, [2]int{low, high})
			}
		})
	}
}
