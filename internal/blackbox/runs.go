package blackbox

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/langevin/langevin/internal/landscape"
)

// sample returns a Latin hypercube, lowest first.
func (s *searcher) sample(count int) []point {
	const mostKept = 500
	points := make([]point, count)
	for i, corner := range s.corner {
		for k, cell := range s.random.Perm(count) {
			points[k].X = append(points[k].X, corner+s.widths[i]*(float64(cell)+s.random.Float64())/float64(count))
		}
	}
	s.evaluate(points)
	for _, p := range points {
		if at, _ := slices.BinarySearch(s.samples, p.F); len(s.samples) < mostKept && !math.IsInf(p.F, 0) {
			s.samples = slices.Insert(s.samples, at, p.F)
		}
	}
	slices.SortStableFunc(points, landscape.ByValue)
	return points
}

// fromSample descends from the best of a few random points, or from any one; or, the first time, from the hint.
func (s *searcher) fromSample(turn int) point {
	const firstRadius, radius, mostGrowth = 0.2, 0.1, 8
	count := (2 + s.dim) * (1 + min(turn/2, mostGrowth))
	if turn%2 == 1 {
		count = 1 // since the best of many is too often in the widest basin
	}
	points := s.sample(count)
	switch {
	case turn%4 == 3: // short steps stay in a small basin
		return s.descend(points[0], radius/10)
	case turn > 0:
		return s.descend(points[0], radius)
	case s.start == nil:
		middle := slices.Clone(s.corner) // people put their bounds around a guess
		floats.AddScaled(middle, 0.5, s.widths)
		return s.descend(slices.MinFunc([]point{points[0], s.at(middle)}, landscape.ByValue), firstRadius)
	}
	for i, v := range s.start {
		if !math.IsNaN(v) {
			points[0].X[i] = v
		}
	}
	return s.descend(s.at(points[0].X), radius/10)
}

func (s *searcher) logUniform(low, high float64) float64 {
	return low * math.Pow(high/low, s.random.Float64())
}

// hop descends from a point at any distance from the best.
func (s *searcher) hop(int) point {
	const nearest, furthest, radiusShare = 0.002, 0.3, 0.5
	reach, points := s.logUniform(nearest, furthest), make([]point, 2+s.dim/2)
	share := [...]float64{1, 2 / float64(s.dim)}[s.random.IntN(2)]
	for k := range points {
		x, surely := slices.Clone(s.best.X), s.random.IntN(s.dim)
		for i := range x {
			if i == surely || s.random.Float64() < share {
				x[i] = s.bounds.Fold(i, x[i]+reach*s.widths[i]*s.random.NormFloat64())
			}
		}
		points[k].X = x
	}
	s.evaluate(points)
	return s.descend(slices.MinFunc(points, landscape.ByValue), radiusShare*reach)
}

// scan searches the whole range of each coordinate in turn, which solves a function that is a sum of parts.
func (s *searcher) scan(turn int) point {
	const fewest, mostDoublings, valleys = 12, 4, 3
	count, before := fewest<<min(turn, mostDoublings), s.best.F
	for _, i := range s.random.Perm(s.dim) {
		from, line, offset := s.best.X, make([]point, count), s.random.Float64()
		along := func(v float64) []float64 { return slices.Replace(slices.Clone(from), i, i+1, v) }
		for k := range line {
			line[k].X = along(s.corner[i] + s.widths[i]*(float64(k)+offset)/float64(count))
		}
		s.evaluate(line)
		var brackets [][]point
		for k := 1; k+1 < count; k++ {
			if line[k].F < line[k-1].F && line[k].F <= line[k+1].F {
				brackets = append(brackets, slices.Clone(line[k-1:k+2]))
			}
		}
		slices.SortStableFunc(brackets, func(a, b []point) int { return landscape.ByValue(a[1], b[1]) })
		for _, bracket := range brackets[:min(len(brackets), valleys+count/fewest-1)] {
			s.narrow(bracket, i, along)
		}
	}
	if s.best.F < before {
		return s.descend(s.best.Clone(), 1/float64(2*count))
	}
	return s.best
}

// narrow closes in, by parabolas, on the minimum along a coordinate between three points of which the middle is the lowest.
func (s *searcher) narrow(p []point, i int, along func(float64) []float64) {
	const steps = 3
	for range steps {
		left, right := p[1].X[i]-p[0].X[i], p[2].X[i]-p[1].X[i]
		fall, rise := (p[0].F-p[1].F)*right, (p[2].F-p[1].F)*left
		step := (fall*right - rise*left) / (2 * (fall + rise))
		if !(-left < step && step < right) || step == 0 {
			return
		}
		next, side := s.at(along(p[1].X[i]+step)), 1+int(math.Copysign(1, step))
		if next.F < p[1].F {
			p[2-side], p[1] = p[1], next
		} else {
			p[side] = next
		}
	}
}

// evolve is the differential evolution of Zhang and Sanderson (2009), with a larger population each time.
func (s *searcher) evolve(turn int) point {
	const (
		growth, mostGrowth, eliteShare = 1.6, 30, 4
		learning, spread               = 0.1, 0.1
		gathered, patience             = 1e-3, 40
	)
	members := s.sample(int(float64(10+2*s.dim) * min(math.Pow(growth, float64(turn)), mostGrowth)))
	trials, settings := make([]point, len(members)), make([][2]float64, len(members))
	usualStep, usualShare := 0.6, s.random.Float64()
	for idle := 0; idle < patience+2*s.dim && s.extent(members) > gathered && !s.isSpent(); idle++ {
		pick := func(among int) []float64 { return members[s.random.IntN(among)].X }
		for k, m := range members {
			step := min(math.Abs(usualStep+spread*math.Tan(math.Pi*s.random.Float64())), 1)
			share := min(max(usualShare+spread*s.random.NormFloat64(), 0), 1)
			elite, a, b, surely := pick(len(members)/eliteShare), pick(len(members)), pick(len(members)), s.random.IntN(s.dim)
			trials[k].X, settings[k] = slices.Clone(m.X), [2]float64{step, share}
			for i, v := range m.X {
				if i == surely || s.random.Float64() < share {
					trials[k].X[i] = s.bounds.Fold(i, v+step*(elite[i]-v+a[i]-b[i]))
				}
			}
		}
		s.evaluate(trials)
		var wins, steps, squares, shares float64
		for k, trial := range trials {
			if step := settings[k][0]; trial.F < members[k].F-s.tolerance() {
				wins, steps, squares, shares = wins+1, steps+step, squares+step*step, shares+settings[k][1]
			}
			if trial.F < members[0].F-s.tolerance() {
				idle = 0
			}
			if trial.F <= members[k].F {
				members[k] = trial
			}
		}
		if steps > 0 {
			usualStep += learning * (squares/steps - usualStep)
			usualShare += learning * (shares/wins - usualShare)
		}
		slices.SortStableFunc(members, landscape.ByValue)
	}
	return s.descend(members[0], gathered)
}

// extent is how far the better half of some points lie from the first.
func (s *searcher) extent(points []point) (furthest float64) {
	for _, p := range points[:len(points)/2] {
		furthest = max(furthest, s.distance(p, points[0]))
	}
	return furthest
}

// distance is the largest in any coordinate, in widths.
func (s *searcher) distance(a, b point) (furthest float64) {
	for i, width := range s.widths {
		if width > 0 {
			furthest = max(furthest, math.Abs(a.X[i]-b.X[i])/width)
		}
	}
	return furthest
}
