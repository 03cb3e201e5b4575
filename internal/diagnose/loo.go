package diagnose

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
)

// A Smoother finds leave-one-out densities by Pareto-smoothed importance sampling (Vehtari et al., 2024), for draws that
// count as independent. It keeps its buffers between rows. The zero value is ready.
type Smoother struct {
	sorted, excess, scratch []float64
	thetas, likelihoods     []float64
	// These depend only on the length of the tail: the logarithm of the share beyond each weight, and the places of the thetas.
	logBeyond, grid []float64
}

// prepare sizes the buffers for a tail of so many weights.
func (s *Smoother) prepare(tail int) {
	const fewestPoints = 30
	if len(s.excess) == tail {
		return
	}
	points := fewestPoints + int(math.Sqrt(float64(tail)))
	s.excess, s.scratch, s.logBeyond = make([]float64, tail), make([]float64, tail), make([]float64, tail)
	s.thetas, s.likelihoods, s.grid = make([]float64, points), make([]float64, points), make([]float64, points)
	for i := range s.logBeyond {
		s.logBeyond[i] = math.Log((float64(i) + 0.5) / float64(tail))
	}
	for j := range s.grid {
		s.grid[j] = 1 - math.Sqrt(float64(points)/(float64(j)+0.5))
	}
}

// LeaveOut takes a row's log likelihood at each draw. It returns its log density given only the other rows,
// and the shape of the weights' tail. Above 0.7, the draws cannot tell that density.
func (s *Smoother) LeaveOut(logLikelihoods []float64) (logDensity, shape float64) {
	const shortestTail = 5
	n := len(logLikelihoods)
	tail := int(math.Ceil(min(0.2*float64(n), 3*math.Sqrt(float64(n)))))
	// The weights are the inverse likelihoods, over the largest. The heaviest come first.
	s.sorted = append(s.sorted[:0], logLikelihoods...)
	weights := s.sorted
	rank.Select(weights, min(tail, n-1))
	slices.Sort(weights[:tail])
	least := weights[0]
	kernel.Affine(weights, weights, -1, least)
	kernel.Exp(weights, weights, 1)
	shape, weighted := math.Inf(1), float64(n) // the sum of the weights times the likelihoods, over the least of those
	if tail >= shortestTail && weights[0]-weights[tail-1] > 0 {
		cutoff := weights[tail]
		s.prepare(tail)
		kernel.Affine(s.excess, weights[:tail], 1, -cutoff)
		var scale float64
		shape, scale = s.fitPareto(s.excess)
		kernel.Affine(s.scratch, s.logBeyond, -shape, 0)
		kernel.Expm1(s.scratch, s.scratch)
		for i := 0; i < tail && kernel.IsFinite(shape); i++ {
			smooth := min(cutoff+scale/shape*s.scratch[i], 1)
			weighted, weights[i] = weighted+smooth/weights[i]-1, smooth
		}
	}
	return least + math.Log(weighted/kernel.Sum(weights)), shape
}

// fitPareto is the estimate of Zhang and Stephens (2009) from values that descend, with its shape drawn a little towards 1/2.
func (s *Smoother) fitPareto(x []float64) (shape, scale float64) {
	const prior, priorDraws = 3, 10
	n := float64(len(x))
	shapeAt := func(theta float64) float64 {
		kernel.Affine(s.scratch, x, -theta, 0)
		return sumLog1p(s.scratch) / n
	}
	thetas, likelihoods, quartile := s.thetas, s.likelihoods, x[len(x)-int(n/4+0.5)]
	kernel.Affine(thetas, s.grid, 1/(prior*quartile), 1/x[0])
	for j := range thetas {
		k := shapeAt(thetas[j])
		likelihoods[j] = n * (math.Log(-thetas[j]/k) - k - 1)
	}
	kernel.Affine(likelihoods, likelihoods, 1, -slices.Max(likelihoods))
	kernel.Exp(likelihoods, likelihoods, 1)
	theta := kernel.Dot(thetas, likelihoods) / kernel.Sum(likelihoods)
	if shape = shapeAt(theta); math.IsNaN(shape) {
		return math.Inf(1), math.NaN()
	}
	return (shape*n + priorDraws*0.5) / (n + priorDraws), -shape / theta
}

// sumLog1p spoils its values. It takes a logarithm for every four of them, since (1 + a)(1 + b) is 1 + (ab + a + b).
func sumLog1p(values []float64) float64 {
	for range 2 {
		pairs := len(values) / 2
		a, b := values[:pairs], values[len(values)-pairs:]
		kernel.MulAdd(a, a, b, a)
		kernel.Add(a, a, b)
		values = values[:len(values)-pairs]
	}
	kernel.Log1p(values, values)
	return kernel.Sum(values)
}
