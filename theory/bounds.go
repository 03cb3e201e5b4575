// Package theory computes what Xu, Chen, Zou and Gu prove in "Global Convergence of Langevin Dynamics
// Based Algorithms for Nonconvex Optimization", and plans a run of their algorithms on a given objective.
//
// [Problem] has the paper's formulas, for constants that the caller supplies. [NewPlan] estimates those
// constants, and measures with pilot chains what the paper leaves open.
package theory

import (
	"errors"
	"fmt"
	"math"

	"github.com/langevin/langevin"
)

// Problem is all that the paper's bounds know of an objective. Its methods return NaN for arguments outside their range.
type Problem struct {
	N, Dim int
	// Smoothness is M of Assumption 3.1: every ∇fᵢ is M-Lipschitz.
	Smoothness float64
	// Dissipation and Offset are m and b of Assumption 3.2: ⟨∇F(x), x⟩ ≥ m‖x‖² − b.
	Dissipation, Offset float64
	// LargestGradient is the largest ‖∇fᵢ‖ at the global minimum.
	LargestGradient float64
}

// Open holds the constants to which the paper gives no value. None has a default.
type Open struct {
	C0, C1, CPsi float64 // C1 is needed only for SGLD and SVRG-LD
	Rho          float64 // ρ_β, between 0 and 1
}

// Settings are the inputs of one of the paper's algorithms.
type Settings struct {
	Method   langevin.Method `json:"method"`
	StepSize float64         `json:"step_size"`
	Beta     float64         `json:"beta"`
	Steps    int             `json:"steps"`
	Batch    int             `json:"batch,omitempty"`
	Epoch    int             `json:"epoch,omitempty"`
}

// ChainOptions returns the options of a chain with these settings.
func (s Settings) ChainOptions() langevin.ChainOptions {
	return langevin.ChainOptions{Method: s.Method, StepSize: s.StepSize, Beta: s.Beta, Batch: s.Batch, Epoch: s.Epoch}
}

func positive(v float64) bool { return v > 0 && v <= math.MaxFloat64 }

func (p Problem) check() error {
	switch {
	case p.N < 1 || p.Dim < 1:
		return fmt.Errorf("a problem needs a term and a parameter, but has %d and %d", p.N, p.Dim)
	case !positive(p.Smoothness) || !positive(p.Dissipation) || !positive(p.Offset):
		return fmt.Errorf("the constants M, m and b must be above 0, not %g, %g and %g", p.Smoothness, p.Dissipation, p.Offset)
	case p.Dissipation > p.Smoothness:
		return fmt.Errorf("no function has m = %g above M = %g", p.Dissipation, p.Smoothness)
	case p.LargestGradient != 0 && !positive(p.LargestGradient):
		return fmt.Errorf("the largest gradient is a length, and cannot be %g", p.LargestGradient)
	}
	return nil
}

// given returns value if p is sound and the arguments are positive, and otherwise NaN.
func (p Problem) given(value float64, arguments ...float64) float64 {
	for _, a := range arguments {
		if !positive(a) {
			return math.NaN()
		}
	}
	if p.check() != nil {
		return math.NaN()
	}
	return value
}

// Radius returns R_M, the bound on E F − F* under the Gibbs measure, in the form of Theorem 3.3.
func (p Problem) Radius(beta float64) float64 {
	d := float64(p.Dim)
	return p.given(d/(2*beta)*(1+math.Log(p.Smoothness/p.Dissipation)+math.Log1p(p.Offset*beta/d)), beta)
}

// BetaFor returns the least β whose Radius is at most the target.
func (p Problem) BetaFor(radius float64) float64 {
	// β·R_M grows as log β, so this iteration contracts. It rises to the root from below.
	beta := float64(p.Dim) / (2 * radius)
	for range 100 {
		beta *= p.Radius(beta) / radius
	}
	return beta * (1 + 1e-14)
}

// G returns max‖∇fᵢ(x*)‖ + bM/m.
func (p Problem) G() float64 { return p.given(p.LargestGradient + p.Offset*p.Smoothness/p.Dissipation) }

// Gamma returns Γ, which bounds E‖X_k‖² for all three algorithms when the step is small (Lemma C.6).
func (p Problem) Gamma(beta float64) float64 {
	g := p.G()
	return p.given(2*(1+1/p.Dissipation)*(p.Offset+2*g*g+float64(p.Dim)/beta), beta)
}

// BatchVariance returns Lemma C.5's bound on the mean squared error of a batch's gradient, at a point of the given norm.
func (p Problem) BatchVariance(batch int, norm float64) float64 {
	length := p.Smoothness*norm + p.G()
	return p.given(4*batchFactor(p.N, batch)*length*length, float64(batch), float64(p.N-batch+1))
}

// batchFactor is the variance of the mean of a batch drawn without replacement, over that of one term.
func batchFactor(n, batch int) float64 {
	return float64(n-batch) / (float64(batch) * float64(max(n-1, 1)))
}

// kappa is 2M(bβ + mβ + d)/m, in the form of Theorem 3.3.
func (p Problem) kappa(beta float64) float64 {
	return 2 * p.Smoothness * ((p.Offset+p.Dissipation)*beta + float64(p.Dim)) / p.Dissipation
}

// Theta returns Θ of Theorem 3.3, which needs C0 and Rho.
func (p Problem) Theta(open Open, stepSize, beta float64) float64 {
	half := p.kappa(beta) / 2
	theta := open.C0 * half * (1 + math.Exp(p.Dissipation*stepSize)*half) / math.Pow(open.Rho, float64(p.Dim)/2)
	return p.given(theta, open.C0, open.Rho, 1-open.Rho, stepSize, beta)
}

// Lambda returns the spectral gap λ of Theorem 3.3, which needs Rho.
func (p Problem) Lambda(open Open, beta float64) float64 {
	return p.given(2*p.Dissipation*math.Pow(open.Rho, float64(p.Dim))/math.Log(p.kappa(beta)), open.Rho, 1-open.Rho, beta)
}

// Bound is a bound on E F(X_K) − F*, term by term.
type Bound struct {
	Batches     float64 // the cost of estimating the gradient; 0 for GLD
	Convergence float64 // Θ exp(−λKη)
	StepBias    float64 // C_ψ η/β
	Radius      float64 // R_M
}

// Total returns the sum of the terms.
func (b Bound) Total() float64 { return b.Batches + b.Convergence + b.StepBias + b.Radius }

// Bound returns that of Theorem 3.3, 3.6 or 3.10, as the method requires, for a chain that starts at 0.
func (p Problem) Bound(open Open, s Settings) (Bound, error) {
	if err := errors.Join(p.check(), s.check(p.N), open.check(s.Method)); err != nil {
		return Bound{}, err
	}
	eta, beta, k := s.StepSize, s.Beta, float64(s.Steps)
	b := Bound{
		Convergence: p.Theta(open, eta, beta) * math.Exp(-p.Lambda(open, beta)*k*eta),
		StepBias:    open.CPsi * eta / beta,
		Radius:      p.Radius(beta),
	}
	gamma, g, m := p.Gamma(beta), p.G(), p.Smoothness
	switch s.Method {
	case langevin.SGLD:
		b.Batches = open.C1 * gamma * k * eta * (m*math.Sqrt(gamma) + g) * math.Sqrt(beta*batchFactor(p.N, s.Batch))
	case langevin.SVRGLD:
		l := float64(s.Epoch)
		drift := 9*eta*l*(m*m*gamma+g*g) + float64(p.Dim)/beta
		b.Batches = open.C1 * gamma * math.Pow(k, 0.75) * eta * math.Pow(l*beta*m*m*batchFactor(p.N, s.Batch)*drift, 0.25)
	}
	return b, nil
}

func (o Open) check(method langevin.Method) error {
	switch {
	case !positive(o.C0) || !positive(o.CPsi):
		return errors.New("the paper leaves C0 and CPsi open, so give each a value above 0")
	case method != langevin.GLD && !positive(o.C1):
		return errors.New("the paper leaves C1 open, so give it a value above 0")
	case !(o.Rho > 0 && o.Rho < 1):
		return errors.New("the paper leaves Rho open, so give it a value between 0 and 1")
	}
	return nil
}

func checkMethod(m langevin.Method) error {
	if m < langevin.GLD || m > langevin.SVRGLD {
		return fmt.Errorf("the method is gld, sgld or svrg-ld, not %v", m)
	}
	return nil
}

func (s Settings) check(n int) error {
	switch {
	case !positive(s.StepSize) || !positive(s.Beta) || s.Steps < 0:
		return fmt.Errorf("η and β must be finite and above 0, and K at least 0, not %g, %g and %d", s.StepSize, s.Beta, s.Steps)
	case s.Method > langevin.GLD && (s.Batch < 1 || s.Batch > n):
		return fmt.Errorf("the batch holds 1 to %d terms, not %d", n, s.Batch)
	case s.Method == langevin.SVRGLD && s.Epoch < 1:
		return fmt.Errorf("an epoch has at least 1 step, not %d", s.Epoch)
	}
	return checkMethod(s.Method)
}
