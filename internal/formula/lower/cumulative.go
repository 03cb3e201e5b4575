package lower

import (
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Cumulative is the distribution function of a ~ statement's left side, before any censoring.
type Cumulative struct {
	Name     string
	Observed graph.ID
	Censored bool
	// LogBelow is the log probability of a value at or below Level, a column whose values the caller gives.
	Level, LogBelow graph.ID
}

// Cumulatives returns those of the statements that have one. It adds to the module's graph.
func (w *RowWise) Cumulatives() (all []Cumulative) {
	l := w.lowerer
	level := l.g.Column(l.add(make([]float64, w.Module.Data.Len)))
	for _, term := range l.terms {
		r, ok := term.(*syntax.Relation)
		if !ok || l.isPrior(r) || !l.Posterior && !l.mentionsDistribution(r.Right, nil) {
			continue
		}
		if logBelow := attempt(func() graph.ID { return l.logBelow(r, level) }); logBelow != graph.None {
			all = append(all, Cumulative{l.nameOf(r), l.observed(r.Left), l.mentions(r.Right, nil, l.isCensoring), level, logBelow})
		}
	}
	return all
}

func (l *lowerer) logBelow(r *syntax.Relation, level graph.ID) graph.ID {
	g := algebra{l.g}
	if !l.mentionsDistribution(r.Right, nil) {
		return g.normalTail(false, level, l.value(r.Right, nil), l.rowNoise(r))
	}
	q := densityOf(l.observed(r.Left))
	q.window, q.ranksClasses = l.window(r, q.y), true
	return l.ask(q.about(g.below(level, true)), r.Right, nil)
}
