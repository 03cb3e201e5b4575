package theory

import (
	"fmt"
	"math"

	"github.com/langevin/langevin"
)

// Target asks for E F(X_K) − E F(X^π) ≤ ε, where π is the Gibbs measure.
type Target struct {
	Epsilon float64 // below 1, since the counts hold log(1/ε)
	Lambda  float64 // the spectral gap, from [Problem.Lambda] or measured
	Factor  float64 // the constant that the corollaries' O(·) hides in K, and in SGLD's B
}

// Counts are what a corollary prescribes. They are not rounded, and may be far past any int.
type Counts struct {
	Steps, Batch, Epoch float64
	// Feasible is false if the batch or the epoch lies outside [1, n].
	Feasible bool
}

// Counts returns those of Corollary 3.4, of Corollary 3.7 with Remark 3.9's batch, or of Corollary 3.11.
func (p Problem) Counts(method langevin.Method, t Target) (Counts, error) {
	switch {
	case p.N < 1 || p.Dim < 1:
		return Counts{}, p.check()
	case !(t.Epsilon > 0 && t.Epsilon < 1):
		return Counts{}, fmt.Errorf("the corollaries need an ε between 0 and 1, not %g", t.Epsilon)
	case !positive(t.Lambda) || !positive(t.Factor):
		return Counts{}, fmt.Errorf("the paper leaves Lambda and Factor open, so give each a value above 0, not %g and %g", t.Lambda, t.Factor)
	}
	n, d := float64(p.N), float64(p.Dim)
	time := math.Log(1/t.Epsilon) / (t.Epsilon * t.Lambda)
	c := Counts{Steps: t.Factor * d * time, Batch: n}
	switch method {
	case langevin.GLD:
	case langevin.SGLD:
		c.Batch = t.Factor * math.Pow(d, 6) * math.Pow(time, 4)
	case langevin.SVRGLD:
		c.Batch, c.Epoch = math.Sqrt(n)*math.Pow(t.Epsilon, -1.5), math.Sqrt(n)*math.Pow(t.Epsilon, 1.5)
		c.Steps = t.Factor * (c.Epoch/c.Batch*math.Pow(d, 5)*math.Pow(time, 4) + 1/t.Epsilon)
	default:
		return Counts{}, checkMethod(method)
	}
	c.Feasible = c.Batch >= 1 && c.Batch <= n // for SVRG-LD, BL = n
	return c, nil
}

// Complexity returns Table 1's order of gradient evaluations: n/ε, 1/ε⁵ or √n/ε^(5/2), or NaN for
// a bad argument. Like the table it omits constants, logarithms and the factor that is exponential in d.
func Complexity(method langevin.Method, n int, epsilon float64) float64 {
	switch {
	case n < 1 || !positive(epsilon):
	case method == langevin.GLD:
		return float64(n) / epsilon
	case method == langevin.SGLD:
		return math.Pow(epsilon, -5)
	case method == langevin.SVRGLD:
		return math.Sqrt(float64(n)) * math.Pow(epsilon, -2.5)
	}
	return math.NaN()
}

// Favoured returns the method of least [Complexity]: for ε < 1, SVRG-LD if ε⁻³ < n < ε⁻⁵, GLD below that, and SGLD above.
func Favoured(n int, epsilon float64) langevin.Method {
	best := langevin.GLD
	for _, m := range [...]langevin.Method{langevin.SVRGLD, langevin.SGLD} {
		if Complexity(m, n, epsilon) < Complexity(best, n, epsilon) {
			best = m
		}
	}
	return best
}
