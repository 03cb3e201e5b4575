package theory

import (
	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/cooling"
	"github.com/langevin/langevin/internal/engine"
	survey "github.com/langevin/langevin/internal/landscape"
)

// A plan for a vast sum passes over it only to find F*. All else is measured on samples of so many rows.
const sampledRows = 1 << 12

// coolVast returns the end of one chain of the search, if the sum is vast and suits that; and otherwise nil.
func (l *landscape) coolVast(seed uint64) *langevin.Result {
	const leastWork, passes, probeBudget = 8e8, 30, 5e7
	p := l.problem
	if !survey.IsVast(p.N, p.Dim) || p.Coupled {
		return nil
	}
	engine.Must(p.Analyse())
	surveyed, err := survey.Survey(p, seed, nil, false)
	if err != nil || !surveyed.SuitsDynamics() {
		return nil
	}
	chain := cooling.New(surveyed, cooling.Settings{Strategy: cooling.Default, Seed: seed, Allowance: max(leastWork, passes*p.Cost(p.N)),
		Stop: func() bool { return l.ctx.Err() != nil }, Watch: func([]float64, float64) {}})
	best := &langevin.Result{Minimum: langevin.Minimum{X: make([]float64, p.Dim)}}
	chain.Start(best.X)
	best.F = chain.Cool(best.X)
	surveyed.ToPlain(best.X)

	l.isVast, l.rows, l.probeBudget = true, sampledRows, probeBudget
	l.all.Select(engine.Stratified(engine.Rows{Count: l.n}, l.rows, l.random))
	l.shift = best.F - l.mean(nil, best.X)
	return best
}

// gapReader returns a function that measures F − F* for a chain. On a vast sum each call has a sample of its own,
// so that their errors show in the scatter of the chains.
func (l *landscape) gapReader() func(*langevin.Chain) (float64, error) {
	if !l.isVast {
		return func(c *langevin.Chain) (float64, error) {
			f, err := c.Value()
			return f - l.best.F, err
		}
	}
	rows := engine.Stratified(engine.Rows{Count: l.n}, l.rows, l.random)
	return func(c *langevin.Chain) (gap float64, err error) {
		defer engine.Guard(&err)
		sample := l.problem.NewEvaluator()
		sample.Select(rows)
		return sample.Eval(nil, c.X()) - sample.Eval(nil, l.best.X), nil
	}
}

// readingCost is the work of that.
func (l *landscape) readingCost() float64 {
	const scattered = 3 // a sample's rows, over those that lie in order
	if l.isVast {
		return scattered * l.cost(l.rows)
	}
	return l.cost(l.n)
}
