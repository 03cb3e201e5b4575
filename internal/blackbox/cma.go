package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/landscape"
)

func (s *searcher) usualPopulation() int { return 4 + int(3*math.Log(float64(s.dim))) }

// adaptWidely starts anywhere, with twice the last population, and so sees through ever more ripples.
func (s *searcher) adaptWidely(turn int) point {
	const sigma, handOver, doublings = 0.25, 3e-4, 8
	from := s.sample(s.dim)[0]
	return s.descend(s.adapt(from, sigma, handOver, s.usualPopulation()<<(1+turn%doublings)), handOver)
}

// adaptNearby goes on from the best, where kinks, steps or noise may have stopped a descent.
func (s *searcher) adaptNearby(turn int) point {
	const narrowest, widest, finest = 1e-4, 0.05, 1e-11
	return s.adapt(s.best.Clone(), s.logUniform(narrowest, widest), finest, s.usualPopulation()<<(turn%3))
}

// adapt is CMA-ES, with the names and the settings of Hansen's tutorial (2016). It goes on until its steps are down to finest, and returns its lowest point.
func (s *searcher) adapt(from point, sigma, finest float64, lambda int) point {
	const patience = 20
	n, weights := float64(s.dim), make([]float64, lambda/2)
	for i := range weights {
		weights[i] = math.Log(float64(lambda+1)/2) - math.Log(float64(i+1))
	}
	floats.Scale(1/floats.Sum(weights), weights)
	muEff := 1 / floats.Dot(weights, weights)
	cSigma, cC, c1 := (muEff+2)/(n+muEff+5), (4+muEff/n)/(n+4+2*muEff/n), 2/((n+1.3)*(n+1.3)+muEff)
	cMu := min(1-c1, 2*(muEff-1.75+1/muEff)/((n+2)*(n+2)+muEff))
	dSigma := 1 + 2*max(0, math.Sqrt((muEff-1)/(n+1))-1) + cSigma
	expectedNorm := math.Sqrt(n) * (1 - 1/(4*n) + 1/(21*n*n))

	vector := func() *mat.VecDense { return mat.NewVecDense(s.dim, nil) }
	pSigma, pC, y, shift, covariance := vector(), vector(), vector(), vector(), mat.NewSymDense(s.dim, nil)
	for i := range s.dim {
		covariance.SetSym(i, i, 1)
	}
	var factor mat.Cholesky
	var root mat.TriDense
	mean, lowest, points := slices.Clone(from.X), point{X: from.X, F: math.Inf(1)}, make([]point, lambda)
	typical, spread := math.Inf(1), 1.0
	for idle := 0; idle < patience+30*s.dim/lambda && finest < sigma*spread && sigma*spread < farOut && !s.isSpent() && factor.Factorize(covariance); idle++ {
		factor.LTo(&root)
		for k := range points {
			for i := range s.dim {
				shift.SetVec(i, s.random.NormFloat64())
			}
			y.MulVec(&root, shift)
			points[k].X = slices.Clone(mean)
			for i, width := range s.widths {
				points[k].X[i] = s.bounds.Fold(i, mean[i]+sigma*width*y.AtVec(i))
			}
		}
		s.evaluate(points)
		slices.SortStableFunc(points, landscape.ByValue)
		if points[0].F < lowest.F {
			lowest = points[0]
		}
		if median := points[lambda/2].F; median < typical-s.tolerance()/10 {
			typical, idle = median, 0
		}

		shift.Zero()
		covariance.ScaleSym(1-c1-cMu, covariance)
		for k, weight := range weights {
			for i, width := range s.widths {
				y.SetVec(i, s.random.NormFloat64())
				if width > 0 {
					y.SetVec(i, (points[k].X[i]-mean[i])/(sigma*width))
				}
			}
			shift.AddScaledVec(shift, weight, y)
			covariance.SymRankOne(covariance, cMu*weight, y)
		}
		for i, width := range s.widths {
			mean[i] += sigma * width * shift.AtVec(i)
		}
		if y.SolveVec(&root, shift) != nil {
			break
		}
		pSigma.ScaleVec(1-cSigma, pSigma)
		pSigma.AddScaledVec(pSigma, math.Sqrt(cSigma*(2-cSigma)*muEff), y)
		pC.ScaleVec(1-cC, pC)
		if pSigma.Norm(2) < (1.4+2/(n+1))*expectedNorm {
			pC.AddScaledVec(pC, math.Sqrt(cC*(2-cC)*muEff), shift)
		}
		covariance.SymRankOne(covariance, c1, pC)
		sigma *= math.Exp(min(cSigma/dSigma*(pSigma.Norm(2)/expectedNorm-1), 1))
		spread = math.Sqrt(covariance.Trace() / n)
	}
	return lowest
}
