package fit

import (
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mathext"

	"github.com/langevin/langevin/model"
)

func (s *solution) addStatistics(r *Result) {
	if s.problem.Kind() == model.Likelihood {
		r.Shrunk = s.problem.Shrunk()
	}
	if s.estimate != nil {
		s.addMarginalStatistics(r)
		return
	}
	p, st := s.problem, &r.Statistics
	s.responses, s.count = p.Responses(), float64(r.Rows)
	s.free = len(s.X) - len(p.Bounds().Simplexes)
	if equations := len(p.Describe().Equalities); equations > 0 {
		s.free = max(s.free-equations, s.Curvature.Rank()) // one may repeat another
	}
	if s.Curvature != nil && s.Undetermined != nil {
		s.free = min(s.free, s.Curvature.Rank()+len(s.AtBound)+len(s.Unbounded))
	}
	s.factorErrors(st)
	st.DOF = r.Rows - s.free
	estimated := s.free
	var sources func() []source
	switch p.Kind() {
	case model.Expression:
		st.Errors, sources = FromSandwich, func() []source { return s.sandwichSource(st.DOF) }
	case model.Likelihood:
		sources = s.describeLikelihood(st)
	default:
		sources = s.describeResiduals(st)
		if !s.options.AbsoluteSigma {
			estimated += s.variances()
		}
	}
	if s.Evidence.Collapsed {
		st.LogLikelihood = missing // it has no maximum
	}
	if hasScale := st.DOF > 0 || st.Errors == FromSigma || st.Errors == FromHessian; s.Curvature != nil && hasScale {
		s.addErrors(r, sources)
	} else if st.Factored != nil {
		s.addFactoredErrors(r)
	}
	st.addCriteria(s.count, estimated)
	s.addGoodness(st)
}

// addCriteria is given the numbers of observations and of all that was estimated.
func (st *Statistics) addCriteria(count float64, estimated int) {
	st.AIC = Number(2*estimated) - 2*st.LogLikelihood
	st.BIC = Number(math.Log(count)*float64(estimated)) - 2*st.LogLikelihood
}

// normalLogLikelihood is that of residuals with a variance of 1, or else with the one that suits them best.
func normalLogLikelihood(count, squares float64, isAbsolute bool) Number {
	if isAbsolute {
		return Number(-(count*math.Log(2*math.Pi) + squares) / 2)
	}
	return Number(-count / 2 * (math.Log(2*math.Pi*squares/count) + 1))
}

// variances counts those that a fit of residuals estimates. A robust loss has one scale for all its statements.
func (s *solution) variances() int {
	if s.problem.Kind() == model.Robust || s.hasOneVariance() {
		return 1
	}
	return len(s.responses)
}

// hasOneVariance reports whether there is one statement, which may be complex.
func (s *solution) hasOneVariance() bool {
	return len(s.responses) == 1 || len(s.responses) == 2 && s.responses[1].Imaginary
}

// isPlain reports whether every statement is y ~ e.
func (s *solution) isPlain() bool {
	return !slices.ContainsFunc(s.responses, func(r model.Response) bool { return r.Residual == nil })
}

func (s *solution) describeLikelihood(st *Statistics) (sources func() []source) {
	n := s.problem.Rows()
	st.Errors, st.LogLikelihood = FromHessian, Number(s.logLikelihood())
	if !s.isPlain() {
		if s.problem.Weights() != nil { // they count rows
			s.count = s.rowTotals().Weights
			st.DOF = int(math.Round(s.count)) - s.free
		}
		return func() []source { return s.isotropic(1/float64(n), math.Inf(1)) }
	}
	// Beside a prior the statistics are still those of least squares, whose noise takes no degree of freedom.
	sums := s.sumResiduals()
	s.count = float64(sums.count)
	st.DOF, st.RSS, st.RSquared = sums.count-s.free+s.noises(), Number(sums.squares), Number(1-sums.squares/sums.total)
	if s.noises() > 0 && st.DOF > 0 {
		st.Errors, st.ResidualError = FromResiduals, Number(math.Sqrt(sums.squares/float64(st.DOF)))
	}
	return func() []source { return s.separateSources(st) }
}

// noises counts the parameters that are the noise of a plain statement.
func (s *solution) noises() int { return len(s.noiseSlots()) }

func (s *solution) noiseSlots() (slots []int) {
	for _, response := range s.responses {
		if response.Noise == nil || response.LogWidth == nil {
			continue
		}
		for slot, slope := range response.LogWidth.Gradient(s.X, 0) {
			if slope != 0 && !slices.Contains(slots, slot) {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

func (s *solution) describeResiduals(st *Statistics) (sources func() []source) {
	n := s.problem.Rows()
	sums := s.sumResiduals()
	s.count, st.DOF = float64(sums.count), sums.count-s.free
	st.RSS, st.RSquared = Number(sums.squares), Number(1-sums.squares/sums.total)
	variance, dof := sums.squares/float64(max(st.DOF, 0)), float64(st.DOF)
	st.Errors, st.ResidualError = FromResiduals, Number(math.Sqrt(variance))
	factor := 2 * variance / float64(n)
	switch {
	case s.options.AbsoluteSigma:
		st.Errors, factor, dof = FromSigma, 2/float64(n), math.Inf(1)
		st.LogLikelihood = normalLogLikelihood(s.count, sums.squares, true)
	case s.problem.Kind() == model.Robust:
		s.describeLoss(st)
	case s.hasOneVariance():
		st.LogLikelihood = normalLogLikelihood(s.count, sums.squares, false)
	default:
		st.LogLikelihood = 0
		for _, squares := range sums.each {
			st.LogLikelihood += normalLogLikelihood(float64(n), squares, false)
		}
	}
	st.LogLikelihood += Number(sums.logWeights / 2)
	if s.problem.Model().Options().Covariance != nil {
		st.RSquared = missing // the rows before would take the credit
	}
	if !s.hasOneVariance() && !s.options.AbsoluteSigma || st.Errors == FromLoss || s.problem.Model().Options().SigmaX != nil || s.problem.HidesJacobian() {
		return func() []source { return s.separateSources(st) }
	}
	return func() []source { return s.isotropic(factor, dof) }
}

// rowSum is that of the rows' terms at the minimum. It comes from F, which the search finds to full
// precision even where the plain parameters lose digits, as those of a polynomial in years do.
func (s *solution) rowSum() float64 {
	const swamping = 1e3 // a penalty so many times the sum would cost digits too
	n := s.problem.Rows()
	penalty := s.problem.Penalty(nil, s.X)
	if sum := float64(n)*s.F - penalty; math.Abs(penalty) <= swamping*math.Abs(sum) {
		return sum
	}
	t := &termSum{cutter: s.cutter(), X: s.X}
	s.tally(t)
	return t.Sum
}

// logLikelihood counts the rows and any bare terms, but no prior.
func (s *solution) logLikelihood() float64 {
	if s.problem.Penalty(nil, s.X) == 0 {
		return -s.rowSum()
	}
	ofBareTerms := s.problem.LogLikelihood(s.X) + s.problem.RowSum(s.X)
	held, _ := s.problem.Size()
	return ofBareTerms*float64(s.problem.Rows())/float64(held) - s.rowSum()
}

// An interval has this coverage. It spans normalQuantile standard errors each way, when their scale is known.
const coverage, normalQuantile = 0.95, 1.959963984540054

// studentQuantile is normalQuantile for a scale that was estimated.
func studentQuantile(dof float64) float64 {
	const nearlyNormal = 1e5 // degrees of freedom, past which one term of the series in 1/ν is enough
	switch {
	case !(dof > 0):
		return math.NaN()
	case dof > nearlyNormal:
		return normalQuantile * (1 + (normalQuantile*normalQuantile+1)/(4*dof))
	}
	dof = float64(float32(dof)) // Satterthwaite's formula leaves rounding even in a whole number
	if last := lastQuantile.Load(); last != nil && last.dof == dof {
		return last.value
	}
	share := mathext.InvRegIncBeta(0.5, dof/2, coverage)
	value := math.Sqrt(dof * share / (1 - share))
	lastQuantile.Store(&knownQuantile{dof, value})
	return value
}

type knownQuantile struct{ dof, value float64 }

// lastQuantile is kept since it is slow to find, and parameters and groups mostly share one.
var lastQuantile atomic.Pointer[knownQuantile]

type residualSums struct {
	count                      int
	squares, total, logWeights float64
	each                       []float64 // the squares of each statement
}

// sumResiduals adds up the weighted squares of the residuals, and those of the observations about their mean.
func (s *solution) sumResiduals() (sums residualSums) {
	for k, totals := range s.rowTotals().Responses {
		squares := s.squaresOf(k)
		sums.count, sums.squares, sums.each = sums.count+s.problem.Rows(), sums.squares+squares, append(sums.each, squares)
		sums.total += totals.Total
		sums.logWeights += totals.LogWeights
	}
	return sums
}

// squaresOf returns the weighted squares of one plain statement's residuals.
func (s *solution) squaresOf(response int) float64 {
	if len(s.responses) == 1 && s.responses[0].Noise == nil {
		return s.rowSum()
	}
	return s.rowTotals().Responses[response].Squares
}
