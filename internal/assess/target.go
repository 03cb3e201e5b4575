package assess

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/parallel"
)

// A Target is any function of the parameters that is to be profiled.
type Target struct {
	// Value overwrites the gradient. Root is that at the minimum, along the axes.
	Value func(gradient, x []float64) float64
	Root  []float64
	// Rises is how far F may rise, below the minimum's value and above it.
	Rises [2]float64
	// Accuracy, unless 0, is all that its ends need, in widths of the interval.
	Accuracy float64
}

// ProfileTargets is Profile for functions of the parameters, given axes along each of which F has unit curvature at x.
// A spring draws the function towards each value in turn. Wherever that comes to rest, F is the least for the value there.
func ProfileTargets(problem engine.Problem, x []float64, axes [][]float64, targets []Target, c Control) [][2]float64 {
	units := spreads(axes, len(x))
	held := completeUnits(problem, units, x, targets[0].Rises[0])
	l := landscape.New(problem, units, 1)
	// The others may leave their bounds and edges as the target moves, and the axes only run along those.
	const ofUnit = 0.1
	var escapes [][]float64
	for _, direction := range l.Bounds.NewFace().Basis() {
		isHeld := func(slot int) bool { return direction[slot] != 0 && slices.Contains(held, slot) }
		if slots := landscape.Involved(direction); l.AllConstraints() != nil || slices.ContainsFunc(slots, isHeld) {
			kernel.Affine(direction, direction, ofUnit*units[slots[0]], 0)
			escapes = append(escapes, direction)
		}
	}
	// Differential equations are solved, and a stream is searched, only as finely as shows in an interval.
	const exactly, unseen = 1e-6, 2e-4 // in widths
	accuracy, slack := exactly, l.NewSum(l.Rows).SlackWithin(unseen*targets[0].Rises[0], x)
	if slack > 0 || problem.Whole != nil {
		accuracy = unseen
	}
	ends := make([][2]float64, len(targets))
	findEnd := func(l *landscape.Landscape, i int) {
		slope := l.NewLBFGS(l.Form, l.Rows, units, 1)
		slope.Sum.Tolerate(slack)
		target, side := targets[i/2], i%2
		if target.Rises[side] == 0 {
			ends[i/2][side] = target.Value(make([]float64, len(x)), x)
			return
		}
		width := float64(2*side-1) * math.Sqrt(2*target.Rises[side]) * kernel.Norm(target.Root)
		ends[i/2][side] = newSpring(l, slope, target, axes, escapes, c).profileEnd(x, width, target.Rises[side], max(accuracy, target.Accuracy))
	}
	if problem.Whole == nil {
		parallel.For(2*len(targets), c.Workers, func(_, i int) { findEnd(l, i) })
	} else {
		problem.InStep(2*len(targets), c.Workers, func(i int, whole engine.Problem) { findEnd(landscape.New(whole, units, 1), i) })
	}
	return ends
}

// spreads returns how far each coordinate moves along some axes together.
func spreads(axes [][]float64, dim int) []float64 {
	all := make([]float64, dim)
	for _, axis := range axes {
		for i, v := range axis {
			all[i] = math.Hypot(all[i], v)
		}
	}
	return all
}

// stiffness is that of the spring, over the profile's own at the minimum.
const stiffness = 100

type spring struct {
	*landscape.Landscape
	Target
	slope   *landscape.LBFGS
	descent *local.SQP
	axes    [][]float64
	valley  []float64 // the cheapest way to raise the target by 1, at the minimum
	// It pulls towards anchor, and F is measured from floor.
	anchor, floor float64
	gradient      []float64
	stiffened     [][]float64 // the axes that a descent sets out with
	hasStalled    bool
}

func newSpring(l *landscape.Landscape, slope *landscape.LBFGS, target Target, axes, escapes [][]float64, c Control) *spring {
	s := &spring{Landscape: l, Target: target, slope: slope, axes: axes, gradient: make([]float64, l.Dim)}
	var constraints local.Constraints
	if slope.Edge != nil {
		constraints = slope.Edge
	}
	s.descent = local.NewSQP(s.energy, constraints, l.Bounds)
	s.descent.Stop = c.Stop
	// The spring shortens the axes along the direction in which the target changes.
	direction, square := make([]float64, l.Dim), kernel.Dot(s.Root, s.Root)
	for j, axis := range axes {
		kernel.AddScaled(direction, axis, s.Root[j]/square, direction)
	}
	s.valley = direction
	stiffened := make([][]float64, len(axes))
	for j, axis := range axes {
		stiffened[j] = make([]float64, l.Dim)
		kernel.AddScaled(stiffened[j], direction, (1/math.Sqrt(1+stiffness)-1)*s.Root[j], axis)
	}
	for _, escape := range escapes {
		stiffened = append(stiffened, slices.Clone(escape))
	}
	s.stiffened = stiffened
	s.resetAxes()
	return s
}

// resetAxes makes the descent forget the curvature that it has learnt.
func (s *spring) resetAxes() {
	axes := make([][]float64, len(s.stiffened))
	for j, axis := range s.stiffened {
		axes[j] = slices.Clone(axis)
	}
	s.descent.SetAxes(axes)
}

func (s *spring) energy(grad, x []float64) float64 {
	f := s.slope.Eval(grad, x)
	stretch := s.Value(s.gradient, x) - s.anchor
	tension := stiffness * stretch / kernel.Dot(s.Root, s.Root)
	kernel.AddScaled(grad, s.gradient, tension, grad)
	return f - s.floor + tension*stretch/2
}

func (s *spring) profileEnd(x []float64, width, rise, accuracy float64) float64 {
	const steps, ofSquare = 200, 10
	tolerance := ofSquare * accuracy * accuracy
	s.floor, s.descent.Floor = s.slope.Value(x), rise
	grad, value := make([]float64, len(x)), s.Value(s.gradient, x)
	walk := profileWalk{width: width, accuracy: accuracy, confine: func(at float64) float64 { return at }}
	var visited []station
	walk.settle = func(inner, _ station, at float64) station {
		point := slices.Clone(inner.x)
		s.anchor = at
		s.settle(point, grad, local.To(tolerance, steps), rise)
		visited = append(visited, station{point, at, s.Value(s.gradient, point), math.Sqrt(max(s.slope.Value(point)-s.floor, 0) / rise)})
		return visited[len(visited)-1]
	}
	end := walk.end(station{x, value, value, 0})
	const below, farBelow, vanishing = 0.99, 0.9, 1e-3 // of the level, and of the value
	switch i := slices.IndexFunc(visited, func(at station) bool { return at.value == end }); {
	case i >= 0 && visited[i].height < below && s.hasStrayed(visited[i].x, x, rise) && s.steepening(visited[i]) >= vanishing:
		return math.Copysign(math.Inf(1), width)
	case i < 0 || visited[i].height > farBelow:
	case 0 < end/value && end/value < vanishing && s.steepening(visited[i]) < vanishing: // it fades away, as an exponential does
		return 0
	case !(s.steepening(visited[i]) < mostSteepening): // the spring has stalled, as it does near a ratio's pole
		return math.Copysign(math.Inf(1), width)
	}
	return end
}

// settle descends from x, which it overwrites. A descent can stall on a crease, so once one has, each starts again from nearby, while that gains.
func (s *spring) settle(x, grad []float64, goal local.Goal, rise float64) {
	const (
		mostRestarts = 12
		ofWidth      = 0.02 // how far each start lies from the best so far
		worthwhile   = 1e-4 // of the rise
	)
	first := s.descent.Descend(x, grad, goal)
	if s.hasStalled = s.hasStalled || !first.Converged; !s.hasStalled {
		return
	}
	best := first.F
	for restart, failures := 0, 0; restart < mostRestarts && failures < 2; restart++ {
		point := make([]float64, len(x))
		kernel.AddScaled(point, s.valley, (s.anchor-s.Value(s.gradient, x))*stiffness/(1+stiffness), x)
		for j, axis := range s.axes {
			kernel.AddScaled(point, axis, ofWidth*math.Sqrt(rise)*scatter(j+restart*len(s.axes)), point)
		}
		s.Bounds.Project(point)
		s.resetAxes()
		f := s.descent.Descend(point, grad, goal).F
		if !(f < best-worthwhile*rise) {
			failures++
		}
		if f < best {
			best = f
			copy(x, point)
		}
	}
}

const mostSteepening = 100

// hasStrayed reports whether some parameter is so far from the minimum that the axes there are no guide.
func (s *spring) hasStrayed(point, minimum []float64, rise float64) bool {
	const far = 100 // half widths of an interval
	for i, v := range point {
		if math.Abs(v-minimum[i]) > far*s.Units[i]*math.Sqrt(2*rise) {
			return true
		}
	}
	return false
}

// steepening returns the target's slope at a station, over that at the minimum.
func (s *spring) steepening(at station) float64 {
	s.Value(s.gradient, at.x)
	var length float64
	for _, axis := range s.axes {
		length = math.Hypot(length, kernel.Dot(s.gradient, axis))
	}
	return length / kernel.Norm(s.Root)
}
