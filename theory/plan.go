package theory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/option"
)

// Options are all optional.
type Options struct {
	// Seed picks the random streams. One seed gives one plan on any number of workers.
	Seed    uint64
	Workers int // 0 means all
	// Method forces one algorithm.
	Method langevin.Method
	// Start is where the run will begin. Nil means the origin or, if F is not defined there, a point that the plan gives.
	Start []float64
	// RandomStart draws that point from the seed instead, as a plan for a vast sum does unless it has a Start.
	RandomStart bool
	// Effort multiplies the pilot chains' budget, which is counted in work. 0 means 1.
	Effort float64
}

// Plan says how to run one chain so that E F − F* ≤ ε at its end, and on what grounds.
type Plan struct {
	Epsilon float64 `json:"epsilon"`
	// Settings is nil if none were found; the warning Unreachable then says why.
	Settings *Settings `json:"settings"`
	// Start is nil for the origin.
	Start []float64 `json:"start,omitempty"`

	Constants Constants `json:"constants"`
	// Proved is nil unless both assumptions hold in the region.
	Proved *Proved `json:"proved"`
	// Measured is nil if Settings is.
	Measured *Measured `json:"measured"`
	Warnings []Warning `json:"warnings"`
}

// Constants are estimates from a search of a region, which may miss a worse point. Those that do not exist are nil.
type Constants struct {
	N   int `json:"n"`
	Dim int `json:"d"`
	// Minimum is F*, at Minimizer.
	Minimum   float64   `json:"minimum"`
	Minimizer []float64 `json:"minimizer"`
	// The region is the part of the ball of this radius about the origin that lies within the bounds.
	Region float64 `json:"region_radius"`
	// Smoothness is the largest M found among Terms of the n terms.
	Smoothness *float64 `json:"smoothness"`
	Terms      int      `json:"terms_examined"`
	// Dissipation and Offset are m and b. They were tried out to the radius Reach.
	Dissipation *float64 `json:"dissipation"`
	Offset      *float64 `json:"offset"`
	Reach       float64  `json:"dissipation_radius"`
	// At x*, LargestGradient is the largest ‖∇fᵢ‖, and GradientNoise the root mean square of ‖∇fᵢ − ∇F‖.
	LargestGradient *float64 `json:"largest_gradient"`
	GradientNoise   *float64 `json:"gradient_noise"`
}

// Problem returns the constants as the bounds take them, if they all exist.
func (c Constants) Problem() (p Problem, ok bool) {
	if c.Smoothness == nil || c.Dissipation == nil || c.Offset == nil || c.LargestGradient == nil {
		return p, false
	}
	p = Problem{c.N, c.Dim, *c.Smoothness, *c.Dissipation, *c.Offset, *c.LargestGradient}
	return p, p.check() == nil
}

// Proved is what the paper's theorems give, if the estimated constants are right.
type Proved struct {
	// Beta brings R_M down to ε.
	Beta float64 `json:"beta_for_epsilon"`
	// Radius and Gamma are R_M and Γ at the plan's β or, if it has none, at Beta.
	Radius   float64         `json:"radius"`
	Gamma    float64         `json:"gamma"`
	G        float64         `json:"g"`
	Favoured langevin.Method `json:"favoured"`
}

// Estimate is a mean over chains, with its standard error.
type Estimate struct {
	Mean   float64 `json:"mean"`
	Stderr float64 `json:"stderr"`
}

// Measured is what pilot chains showed, with the plan's settings and with seeds of their own.
type Measured struct {
	// Gap is E F − F* over Chains, after Steps. Those are the plan's steps, unless it has the warning Extrapolated.
	Gap    Estimate `json:"gap"`
	Chains int      `json:"chains"`
	Steps  int      `json:"steps"`
	// SpectralGap is the λ in exp(−λkη) at which E F settled, or nil if it did so too soon to tell.
	SpectralGap *float64 `json:"spectral_gap"`
	// StepBias and GibbsGap split the level at which E F − F* settles, from chains at η and η/16 that start at x*.
	// The bias includes the noise of batches.
	StepBias *Estimate `json:"step_bias"`
	GibbsGap *Estimate `json:"gibbs_gap"`
}

// Warning is something that the reader of a plan should know.
type Warning struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Point is where an assumption fails, or where chains were trapped.
	Point []float64 `json:"point,omitempty"`
	// WeightDecay is a w for which F + w‖x‖² is dissipative, or 0.
	WeightDecay float64 `json:"weight_decay,omitempty"`
}

// Code is the kind of a warning.
type Code string

// The codes.
const (
	NotSmooth      Code = "not_smooth"      // Assumption 3.1 fails
	NotDissipative Code = "not_dissipative" // Assumption 3.2 fails
	OutsideTheory  Code = "outside_theory"  // the run has bounds, or does not start at 0
	Unconfirmed    Code = "unconfirmed"     // F* may not be the global minimum
	Extrapolated   Code = "extrapolated"    // the pilot chains did not run for all K steps
	Unreachable    Code = "unreachable"     // no settings were found
)

func (p *Plan) warn(code Code, point []float64, format string, args ...any) {
	p.Warnings = append(p.Warnings, Warning{Code: code, Message: fmt.Sprintf(format, args...), Point: point})
}

// NewPlan estimates the paper's constants for an objective, and finds settings with which
// a [langevin.Chain] ends with E F − F* ≤ epsilon. Nil options work.
func NewPlan(ctx context.Context, objective langevin.Objective, epsilon float64, opts *Options) (plan *Plan, err error) {
	defer engine.Guard(&err)
	opts = cmp.Or(opts, &Options{})
	switch {
	case !positive(epsilon):
		return nil, fmt.Errorf("epsilon must be finite and above 0, not %g", epsilon)
	case opts.Effort != 0 && !positive(opts.Effort):
		return nil, option.Errorf("Effort", "the effort must be finite and above 0, not %g", opts.Effort)
	case opts.RandomStart && opts.Start != nil:
		return nil, option.Errorf("Start", "give either a start or a random one, not both")
	case opts.Method != 0 && checkMethod(opts.Method) != nil:
		return nil, checkMethod(opts.Method)
	}
	land := newLandscape(ctx, objective, opts.Seed)
	best, err := land.findMinimum(opts)
	if err != nil {
		return nil, err
	}
	if err := land.chooseStart(opts); err != nil {
		return nil, err
	}
	plan = &Plan{Epsilon: epsilon, Warnings: []Warning{}}
	if kernel.Norm(land.start) > 0 {
		plan.Start = land.start
	}
	if len(best.Unbounded) > 0 {
		land.shrinkWell(epsilon / 4)
		plan.warn(Unconfirmed, nil, "F has no minimum: it falls as %s runs on. F* is the lowest value found.", land.name(best.Unbounded[0]))
	} else if best.Status != langevin.Confirmed {
		plan.warn(Unconfirmed, nil, "The search did not confirm its minimum, so the true F* may be lower, and the gap wider.")
	}
	newPilot(land, plan, opts).findSettings()
	land.estimateConstants(plan)
	if !kernel.IsFinite(land.mean(nil, land.well)) {
		return nil, engine.ErrLapsed
	}
	plan.prove()
	if plan.Start != nil || !land.bounds.Free {
		plan.warn(OutsideTheory, nil, "The theorems are for a chain that starts at 0 and has no bounds, which this one is not. The measurements hold all the same.")
	}
	return plan, nil
}

func (p *Plan) prove() {
	problem, ok := p.Constants.Problem()
	if !ok {
		return
	}
	enough := problem.BetaFor(p.Epsilon)
	beta := enough
	if p.Settings != nil {
		beta = p.Settings.Beta
	}
	if radius, gamma := problem.Radius(beta), problem.Gamma(beta); positive(enough + radius + gamma) {
		p.Proved = &Proved{enough, radius, gamma, problem.G(), Favoured(problem.N, p.Epsilon)}
	}
}

// ifFinite returns nil for a number that does not exist.
func ifFinite(v float64) *float64 {
	if !kernel.IsFinite(v) {
		return nil
	}
	return &v
}
