package fit

import (
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
)

// checkSignal compares a group's fit with a constant.
func (r *Result) checkSignal(p *model.Problem) {
	const fewestChains = 4
	wasCutShort := r.Status == langevin.Interrupted || r.Status == langevin.Unconfirmed && r.Search.Chains < fewestChains // and may have missed the signal
	if !r.HasStatistics() || wasCutShort || r.Effects != nil {
		return
	}
	if p.LacksSignal(convert(r.Parameters, func(p Parameter) float64 { return float64(p.Value) })) {
		r.Warnings = slices.DeleteFunc(r.Warnings, func(w Warning) bool { return w.Code == NoErrors }) // which this explains better
		r.warnOfNoSignal(p.HasShapes())
	}
}

// warnOfNoSignal also withdraws a confirmation that would only be of a shape in the noise.
func (r *Result) warnOfNoSignal(hasShapes bool) {
	message := "a constant fits these rows as well as the model does, within the noise"
	if hasShapes {
		message, r.Status = message+", so they show the curve's level at most, and nothing of its shape", langevin.Unconfirmed
	}
	r.Warnings = append(r.Warnings, Warning{Code: NoSignal, Message: message})
}
