package fit

import (
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// checkSignal compares a group's fit with a constant, if it has one statement of least squares or of an exponential family.
func (r *Result) checkSignal(p *model.Problem) {
	const fewestChains = 4
	responses := p.Responses()
	wasCutShort := r.Status == langevin.Interrupted || r.Status == langevin.Unconfirmed && r.Search.Chains < fewestChains // and may have missed the signal
	if !r.HasStatistics() || wasCutShort || r.Effects != nil || len(responses) != 1 || r.Options.SigmaX != nil {
		return
	}
	s := assess.Signal{Rows: r.Rows, Parameters: len(r.Parameters), HasShapes: p.HasShapes()}
	x, rows := make([]float64, len(r.Parameters)), langevin.Rows{Count: r.Rows} // the data alone are asked for
	switch null := responses[0].NullTerm; {
	case p.Kind() == model.Robust:
		return
	case r.RSS.Exists() && isLevel(p.Curves(x, rows)[0].Observed): // which leaves a constant nothing
	case r.RSS.Exists():
		s.Fit, s.Null = float64(r.RSS), float64(r.RSS/(1-r.RSquared))
	case null != nil:
		s.IsLikelihood, s.Fit = true, -2*float64(r.LogLikelihood)
		s.Null = 2 * kernel.Sum(null.At(x, rows))
	default:
		return
	}
	if s.IsAbsent() {
		r.warnOfNoSignal(s.HasShapes)
	}
}

func isLevel(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] })
}

// warnOfNoSignal also withdraws a confirmation that would only be of a shape in the noise.
func (r *Result) warnOfNoSignal(hasShapes bool) {
	message := "a constant fits these rows as well as the model does, within the noise"
	if hasShapes {
		message, r.Status = message+", so they show the curve's level at most, and nothing of its shape", langevin.Unconfirmed
	}
	r.Warnings = append(r.Warnings, Warning{Code: NoSignal, Message: message})
}
