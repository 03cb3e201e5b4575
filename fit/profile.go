package fit

import (
	"context"

	"github.com/langevin/langevin"
)

// addProfiles replaces each parameter's interval with the one in which a likelihood-ratio test,
// or for least squares an F test, does not reject it. An end that the data never rule out is NaN.
func (s *solution) addProfiles(ctx context.Context, r *Result) error {
	widths := make([]float64, len(s.X))
	for i, p := range r.Parameters {
		if p.Stderr.Exists() {
			widths[i] = s.quantile * float64(p.Stderr)
		}
	}
	// Near the minimum F rises by d²/2 times H, and the covariance is factor times H⁻¹.
	ends, err := langevin.Profile(ctx, s.problem, s.X, widths, s.quantile*s.quantile*s.factor/2, &s.options.Search)
	if err != nil {
		return err
	}
	r.Profiled = true
	for i, end := range ends {
		r.Parameters[i].Lower, r.Parameters[i].Upper = Number(end[0]), Number(end[1])
	}
	return nil
}
