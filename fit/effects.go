package fit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/mixed"
	"github.com/langevin/langevin/internal/parallel"
)

// Effects describes the random effects of a fit, which are among its parameters.
type Effects struct {
	// Members lists their places among the parameters, and Groupings names the columns that pick them.
	Members   []int          `json:"members"`
	Groupings []string       `json:"groupings"`
	Families  []EffectFamily `json:"families,omitempty"`
	// Nodes is how many the quadrature has for each effect; 1 is Laplace's approximation. Exact says that this is no approximation.
	// Where importance sampling takes the place of both, Nodes is 0, and it has so many Points for each group.
	Nodes  int  `json:"nodes"`
	Points int  `json:"points,omitempty"`
	Exact  bool `json:"exact,omitempty"`
	// Error is about how far off the log likelihood may be.
	Error Number `json:"log_likelihood_error,omitzero"`
	// Restricted is set after REML. It has a checksum of each fixed effect's column of the design.
	Restricted []float64 `json:"restricted,omitempty"`
	// Standard is the parameters again, but with each effect as a standard normal number, and correlations as partial ones.
	Standard []float64 `json:"standard"`
}

// EffectFamily is the random effects of one name.
type EffectFamily struct {
	Name string `json:"name"`
	// Shrinkage is 1 less the ratio of their modes' spread to that of their distribution. Near 1, the data say little of single members.
	Shrinkage Number `json:"shrinkage"`
}

func (e *Effects) fits(dim int) bool {
	return e == nil || len(e.Standard) == dim && engine.AllBelow(e.Members, dim)
}

// searchMarginal fits the population first, which needs no starting values, and lets the effects grow from there.
func (s *solution) searchMarginal(ctx context.Context) (err error) {
	const finishingShare = 8 // one part in so many of the time is kept for the last evaluations
	began, opts := time.Now(), s.options.Search
	limit := opts.TimeLimit - opts.TimeLimit/finishingShare
	settings := mixed.Settings{Seed: engine.Branch(opts.Seed, 0), Workers: parallel.Workers(opts.Workers), Restricted: s.options.REML,
		Stop: func() bool { return ctx.Err() != nil || limit > 0 && time.Since(began) > limit }}
	population, err := s.fitPopulation(ctx, &settings)
	if population == nil {
		return err
	}
	marginal, err := s.marginal.Objective(settings)
	if err != nil {
		return err
	}
	terms, _ := marginal.Size()
	perRow := float64(terms) / float64(s.problem.Rows())
	opts.Bounds, opts.Start = nil, nil
	if limit > 0 {
		opts.TimeLimit = max(limit-time.Since(began), 1)
	}
	if marginal.Describe().Coupled {
		opts.Method = 0
	}
	if report := opts.Progress; report != nil {
		opts.Progress = func(p langevin.Progress) { p.F *= float64(terms) / float64(marginal.Rows()); report(p) }
	}
	found, err := langevin.Minimize(ctx, marginal, &opts)
	if found == nil {
		if ctx.Err() == nil && err != nil {
			err = fmt.Errorf("%w; random effects need a model that is smooth in them, and defined with all at their centres", err)
		}
		return err
	}
	s.fixed = found.X
	if found.Curvature != nil {
		s.axes = [][]float64{}
	}
	for _, axis := range found.Curvature.Axes() {
		kernel.Affine(axis, axis, 1/math.Sqrt(float64(terms)), 0)
		s.axes = append(s.axes, axis)
	}
	s.estimate, s.Result = marginal.Conclude(s.fixed, s.axes), found
	s.axes = s.estimate.Errors
	s.X, s.F, s.Rows, s.Curvature = s.estimate.X, s.F*perRow, marginal.Rows(), nil
	for i, other := range s.Others {
		s.Others[i] = langevin.Minimum{X: marginal.Natural(other.X), F: other.F * perRow}
	}
	for _, places := range [...][]int{s.AtBound, s.Undetermined, s.Unbounded, s.Collapsed, s.AtLimit, s.OnEdge} {
		for i, place := range places {
			places[i] = s.marginal.Fixed[place]
		}
	}
	kernel.Affine(s.Ends, s.Ends, float64(terms)/float64(s.Rows), 0)
	s.Steps, s.GradientEvaluations = s.Steps+population.Steps, s.GradientEvaluations*int64(s.Rows)/int64(terms)+population.GradientEvaluations
	e, below := &s.Evidence, population.Evidence
	e.F, e.Tolerance, e.Margin = s.F, e.Tolerance*perRow, e.Margin*perRow
	// A population that runs off may yet have a marginal that does not. But one with minima unseen may have had better starts.
	below.Unbounded = false
	e.Unchallenged = e.Unchallenged || population.Status != langevin.Confirmed && population.Unbounded == nil && !below.Confirms() || s.isUnsettled()
	if s.Status == langevin.Confirmed && !e.Confirms() {
		s.Status = langevin.Unconfirmed
	}
	return err
}

// isUnsettled reports whether a rule that should reach the integral is so far from it that the maximum may be elsewhere.
func (s *solution) isUnsettled() bool {
	const tolerated, perEffect = 0.5, 1e-3
	return s.estimate.Order != 1 && !(s.estimate.Uncertainty < tolerated+perEffect*float64(len(s.marginal.Effects)))
}

func (s *solution) addMarginalStatistics(r *Result) {
	e, st := s.estimate, &r.Statistics
	s.responses, s.count, s.free = s.problem.Responses(), float64(r.Rows), len(s.fixed)-len(s.problem.Bounds().Simplexes)-len(s.problem.Describe().Equalities)
	if s.axes != nil && s.Undetermined != nil {
		isVariance := func(slot int) bool { return slices.Contains(e.Variances, slot) } // as a correlation still counts beside a scale of 0
		idle := len(s.Undetermined) - len(slices.DeleteFunc(slices.Clone(s.Undetermined), isVariance))
		s.free = min(s.free, len(s.axes)+len(s.AtBound)+len(s.Unbounded)+idle)
	}
	st.Errors, st.LogLikelihood, st.DOF = FromHessian, Number(e.LogLikelihood), r.Rows*len(s.responses)-s.free
	st.addCriteria(s.count, s.free)
	if s.isPlain() {
		sums := s.sumResiduals()
		st.RSS, st.RSquared = Number(sums.squares), Number(1-sums.squares/sums.total)
	}
	st.Effects = s.describeEffects()
	if st.Factored = (*Factored)(e.Covariance); st.Factored == nil {
		return
	}
	s.propagate(r, e.Gradients, s.spanMarginal)
	if dim := len(s.X); dim <= mostDense {
		between := e.Covariance.Between(dim)
		for i, a := range e.Gradients {
			st.Covariance = append(st.Covariance, slices.Repeat([]Number{missing}, dim))
			for j, b := range e.Gradients[:i+1] {
				if (r.Parameters[i].Stderr + r.Parameters[j].Stderr).Exists() {
					st.Covariance[i][j] = Number(between(a, b))
					st.Covariance[j][i] = st.Covariance[i][j]
				}
			}
		}
	}
}

func (s *solution) describeEffects() *Effects {
	e := s.estimate
	effects := &Effects{Members: s.marginal.Effects, Groupings: []string{}, Nodes: e.Order, Points: e.Points, Exact: e.Exact, Error: Number(e.Uncertainty), Standard: e.Standard}
	for _, place := range s.marginal.Groupings {
		effects.Groupings = append(effects.Groupings, s.problem.Table().Names()[place])
	}
	for _, family := range s.marginal.Families {
		effects.Families = append(effects.Families, EffectFamily{family.Name, s.shrinkage(family.Members)})
	}
	if s.options.REML {
		effects.Restricted = s.designChecksums()
	}
	return effects
}

// shrinkage measures each member's distance from its centre in standard deviations of its distribution.
func (s *solution) shrinkage(members []int) Number {
	squares := 0.0
	for _, member := range members {
		var distance, variance float64
		gradient := s.estimate.Gradients[member]
		for k, slot := range gradient.Slots {
			if _, isEffect := slices.BinarySearch(s.marginal.Effects, slot); isEffect {
				distance, variance = distance+gradient.Slopes[k]*s.estimate.Standard[slot], variance+gradient.Slopes[k]*gradient.Slopes[k]
			}
		}
		squares += distance * distance / cmp.Or(variance, 1)
	}
	return Number(1 - math.Sqrt(squares/float64(len(members))))
}

// designChecksums weighs the slopes of the means in each fixed effect by the responses, with all else at 0, and sorts them.
func (s *solution) designChecksums() (sums []float64) {
	layout := s.problem.Layout()
	layout.Standardised = true
	f, err := layout.Bind(s.problem.Table())
	if err != nil {
		return []float64{}
	}
	x, bySlot := make([]float64, len(s.X)), make([]float64, len(s.X))
	for k, statement := range f.Statements(x) {
		f.Slopes(context.Background(), k, x, func(row int, slots []int, slopes []float64, _ float64) {
			for i, slot := range slots {
				bySlot[slot] += slopes[i] * math.Sin(statement.Observed[row])
			}
		})
	}
	for _, place := range s.marginal.FixedEffects() {
		if sum := bySlot[s.marginal.Fixed[place]]; kernel.IsFinite(sum) {
			sums = append(sums, math.Abs(sum))
		}
	}
	slices.Sort(sums)
	return append([]float64{}, sums...)
}

func (s *solution) warnOfEffects(r *Result) {
	const trueEnough = 0.01
	switch e := s.estimate; {
	case e == nil || !(e.Uncertainty > trueEnough):
	case e.Order == 1:
		r.warn(Approximate, nil, "the groupings join too many random effects for quadrature, so this is Laplace's approximation. Its log likelihood may be off by %.2g; sample has no such limit", e.Uncertainty)
	default:
		r.warn(Approximate, nil, "the integral over the random effects did not settle, so the log likelihood may be off by %.2g; sample has no such limit", e.Uncertainty)
	}
}
