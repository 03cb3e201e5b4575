package fit

import (
	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
)

// checkSignal compares a group's fit with a constant, if it has one statement of least squares or of an exponential family.
func (r *Result) checkSignal(p *model.Problem) {
	responses := p.Responses()
	if !r.HasStatistics() || r.Status == langevin.Interrupted || r.Effects != nil || len(responses) != 1 || r.Options.SigmaX != nil {
		return
	}
	s := assess.Signal{Rows: r.Rows, Parameters: len(r.Parameters), HasShapes: p.HasShapes()}
	switch null := responses[0].NullTerm; {
	case r.RSquared.Exists() && p.Kind() != model.Robust:
		s.Fit, s.Null = float64(r.RSS), float64(r.RSS/(1-r.RSquared))
	case r.RSS.Exists() && p.Kind() != model.Robust: // the response is level, and so has no R²
	case null != nil:
		s.IsLikelihood, s.Fit = true, -2*float64(r.LogLikelihood)
		s.Null = 2 * kernel.Sum(null.At(make([]float64, len(r.Parameters)), langevin.Rows{Count: r.Rows}))
	default:
		return
	}
	if s.IsAbsent() {
		r.warnOfNoSignal(s.HasShapes)
	}
}

// warnOfNoSignal also withdraws a confirmation that would only be of a shape in the noise.
func (r *Result) warnOfNoSignal(hasShapes bool) {
	message := "a constant fits these rows as well as the model does, within the noise"
	if hasShapes {
		message, r.Status = message+", so the values shown describe only that noise", langevin.Unconfirmed
	}
	r.Warnings = append(r.Warnings, Warning{Code: NoSignal, Message: message})
}
