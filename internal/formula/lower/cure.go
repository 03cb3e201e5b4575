package lower

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/formula/syntax"
)

// WithCorrelatedNoise rewrites the one statement of a model, if that is plain or normal, and else returns "". Any of the arguments may be "" for none.
func (s *Source) WithCorrelatedNoise(h Header, along, by, sigma string) string {
	l := (&layout{Source: s, store: newStore(nil, h, nil)}).newLowerer()
	var relations []*syntax.Relation
	for _, term := range s.terms {
		if r, ok := term.(*syntax.Relation); ok && !l.isPrior(r) {
			relations = append(relations, r)
		}
	}
	if len(relations) != 1 || s.isComplex {
		return ""
	}
	right := relations[0].Right
	mean, sd := l.spelling(right), sigma
	if call, _ := right.(*syntax.Call); s.distributionOf(right) == distributions["normal"] {
		mean, sd = l.spelling(call.Args[0]), l.spelling(call.Args[1])
	} else if l.mentionsDistribution(right, nil) {
		return ""
	}
	isSteady := sigma == "" && (sd == "" || !l.mentionsColumn(right.(*syntax.Call).Args[1], nil))
	if sd == "" {
		sd = s.freshName(h, "s")
	}
	if by != "" {
		by = ", by=" + syntax.Quote(by)
	}
	var rewritten string
	switch {
	case along != "":
		rewritten = fmt.Sprintf("gp(%s, matern12(%s, %s, %s), %s%s)", mean, syntax.Quote(along), s.freshName(h, "h"), s.freshName(h, "l"), sd, by)
	case isSteady && s.freshName(h, "ar") == "ar":
		rewritten = fmt.Sprintf("arma(%s, %s, 1, 0%s)", mean, sd, by)
	default:
		return ""
	}
	return s.text[:right.Where().From] + rewritten + s.text[right.Where().To:]
}

// freshName returns one like a wish that neither the model nor the table has.
func (s *Source) freshName(h Header, wish string) string {
	taken := slices.Clone(h.Names)
	for _, statement := range s.statements {
		note := func(e syntax.Expr) {
			switch e := e.(type) {
			case *syntax.Name:
				taken = append(taken, e.Text)
			case *syntax.Member:
				taken = append(taken, e.Family.Text)
			}
		}
		syntax.Walk(statement, note)
		if d, ok := statement.(*syntax.Definition); ok {
			note(d.Target)
		}
	}
	name := wish
	for k := 2; slices.Contains(taken, name) || s.isState(name); k++ {
		name = wish + strconv.Itoa(k)
	}
	return name
}
