package ode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/halt"
	"github.com/langevin/langevin/internal/memory"
)

// Finest is the relative tolerance unless a looser one is asked for.
const Finest = 1e-9

const (
	// A state is held to the tolerance of its size, or of this share of its peak if that is more; or of the square of it, of its prospect.
	leastShare = 1e-4
	// Sensitivities follow the states' steps, unless they would be so many times less exact.
	sensitivitySlack = 100
	// A solution is given up past so many steps, or a tenth as many for a rough one; or so many times the system's size.
	mostSteps, blownUp = 50_000, 1e30
)

// A stepper advances the solver's time and states, and can read them within its last step.
type stepper interface {
	restart(length float64)
	// step goes no further than a limit, and reports whether it could.
	step(limit float64) bool
	at(dst []float64, t float64)
}

// Solver solves one experiment after another, for one goroutine.
type Solver struct {
	*System
	Programs
	// Point is that of the programs. The caller fills in all that follows the modes.
	Point []float64
	// Negligible has, for each parameter, a relative sensitivity that is too small to matter. The caller fills it in.
	Negligible []float64
	// Change is given the data of each such event, and must bring the point up to date.
	Change func(data []float64)
	// Until, unless nil, abandons a solution when it ends.
	Until context.Context
	// These count the work. What they leave out is in Work, as estimated nanoseconds.
	Calls, SharedCalls, Factorisations int
	Work                               float64

	t, origin        float64
	held             []float64 // the triggers' conditions
	y                []float64 // the states, and then their sensitivities
	peaks, floors    []float64 // of each state
	prospects        []float64 // how high each may come, in its own units; 0 while nothing moves it
	highest          float64   // of the peaks
	sums             []float64 // scratch, twice for each parameter
	tolerance        float64
	stepsLeft        int
	duration         float64 // a time that matters to the readings
	hasStepped       bool
	isSettling       bool // towards the start, so that the rates read a time of −Inf
	stepper          stepper
	explicit         *explicit
	implicit         *implicit
	modal            *modal // nil unless the equations are linear
	steady           steadyStart
	isStiff          bool
	read, one, other []float64
	delay            []float64 // the slopes of an event's time

	before   []float64 // y, as the last step found it
	breaks   []float64
	readings []Reading // still to be made
	visit    func(Reading, []float64)
}

// NewSolver takes the length of a point.
func NewSolver(system *System, programs Programs, pointLength int) *Solver {
	n, size := system.States, system.States*(1+system.Parameters)
	s := &Solver{System: system, Programs: programs, Point: make([]float64, pointLength), y: make([]float64, size), read: make([]float64, size),
		peaks: make([]float64, n), prospects: make([]float64, n), floors: make([]float64, n), one: make([]float64, n), other: make([]float64, n),
		sums: make([]float64, 2*system.Parameters), Negligible: make([]float64, system.Parameters), delay: make([]float64, system.Parameters)}
	s.explicit = newExplicit(s, memory.Aligned(stageRows*size))
	if system.Linear != nil {
		s.modal = newModal(s)
	}
	return s
}

// Solve visits readings with the states and their sensitivities. The readings must be in order of time and position. It passes over those after a failure.
// Origin, unless NaN, is the time to set out from.
func (s *Solver) Solve(origin float64, events []Event, readings []Reading, tolerance float64, visit func(Reading, []float64)) {
	const perEvent = 30 // steps
	s.readings, s.visit, s.tolerance, s.stepsLeft = readings, visit, max(tolerance, Finest), mostSteps
	if tolerance > Finest {
		s.stepsLeft /= 10
	}
	s.stepsLeft += perEvent * len(events)
	clear(s.peaks)
	clear(s.prospects)
	s.highest, s.hasStepped = 0, false
	s.t, s.isStiff, s.explicit.strain, s.isSettling = s.Start, false, 0, false
	s.duration = cmp.Or(math.Abs(s.lastTime(0)), 1)
	copy(s.y, s.Initial(s.Point))
	events = s.schedule(events)
	if math.IsInf(s.Start, -1) {
		if !s.startSteady() {
			return
		}
		s.t = min(0, readings[0].Time)
		if len(events) > 0 {
			s.t = min(s.t, events[0].time)
		}
	}
	s.origin = s.Start
	if !math.IsNaN(origin) {
		s.t, s.origin = origin, origin
	}
	if !math.IsInf(s.Start, -1) {
		s.arm()
	}
	for _, e := range events {
		isBefore := func(r Reading) bool { return r.Time < e.time || r.Time == e.time && r.Position <= e.Position }
		if len(s.readings) == 0 || !s.advance(min(e.time, s.lastTime(e.time)), isBefore) {
			return
		}
		if e.time <= s.t && !s.happen(e) {
			return
		}
	}
	if len(s.readings) > 0 && s.advance(s.lastTime(s.t), func(r Reading) bool { return r.Time <= math.MaxFloat64 }) && len(s.readings) > 0 && s.settle() {
		for _, r := range s.readings {
			visit(r, s.y)
		}
	}
}

// lastTime returns that of the last reading. If that is of the steady state, it is the later of the one before and another time.
func (s *Solver) lastTime(other float64) float64 {
	for i, r := range slices.Backward(s.readings) {
		if r.Time <= math.MaxFloat64 && i == len(s.readings)-1 {
			return r.Time
		} else if r.Time <= math.MaxFloat64 {
			return max(r.Time, other)
		}
	}
	return other
}

func (s *Solver) call(p Program, t float64, y []float64) []float64 {
	s.Point[0] = t
	if s.isSettling {
		s.Point[0] = math.Inf(-1)
	}
	copy(s.Point[1:1+s.States], y)
	s.Calls++
	halt.Check(s.Until)
	return p(s.Point)
}

// slope finds the rates of the states and their sensitivities.
func (s *Solver) slope(dst []float64, t float64, y []float64) {
	if s.Parameters == 0 {
		copy(dst, s.call(s.Rates, t, y))
		return
	}
	n := s.States
	values := s.call(s.Linearised, t, y)
	copy(dst[:n], values)
	slopes, forcing := dst[n:], values[n+len(s.Jacobian):]
	clear(slopes)
	for k, cell := range s.forced {
		slopes[cell] = forcing[k]
	}
	addRows(slopes, s.rows, values[n:][:len(s.Jacobian)], y[n:], s.cols, s.Parameters)
}

// advance goes on to a time, and makes the readings that are due.
func (s *Solver) advance(end float64, isDue func(Reading) bool) bool {
	const fewestSteps = 30 // where the rates read the time, so that no pulse is stepped over
	const ofStep = 1e-9    // a mark so near a step's start is where the last step ended, but for rounding
	deliver := func(isDue func(Reading) bool, isPastSwitch bool) {
		for ; len(s.readings) > 0 && s.readings[0].Time <= s.t && isDue(s.readings[0]); s.readings = s.readings[1:] {
			if r := s.readings[0]; r.Time == s.t || r.Time <= s.origin || isPastSwitch {
				s.visit(r, s.y)
			} else {
				s.stepper.at(s.read, r.Time)
				s.visit(r, s.read)
			}
		}
	}
	longest := math.Inf(1)
	s.breaks = s.breaks[:0]
	if s.Timed && !s.isSettling {
		longest, s.breaks = (end-s.t)/fewestSteps, append(s.breaks, s.call(s.Breaks, s.t, s.y)...)
	}
	s.setModes()
	clear(s.delay)
	s.fire()
	deliver(isDue, false)
	for isFresh, mark := true, math.Inf(-1); s.t < end; {
		s.notePeaks()
		if isFresh {
			s.restart(end)
		}
		before := s.t
		limit := min(max(min(s.t+longest, s.withinBreaks()), math.Nextafter(s.t, end)), end)
		if s.t < mark {
			limit = min(limit, mark)
		}
		if s.Marks > 0 {
			s.before = append(s.before[:0], s.y...)
		}
		if !s.stepper.step(limit) {
			return false
		}
		least := before + ofStep*(s.t-before)
		isFresh = s.Switches > 0 && s.findSwitch(before)
		if isFresh && s.isAtMark() && before >= mark && s.t > least { // the step may have passed over a pulse, so it must end here
			mark, s.t = s.t, before
			copy(s.y, s.before)
			continue
		}
		if isFresh { // a reading at which the condition of a trigger holds already sees what that sets
			deliver(func(r Reading) bool { return isDue(r) && (s.Targets == nil || s.isBeforeSwitch(r.Time)) }, false)
			s.cross()
			deliver(isDue, true)
		} else if deliver(isDue, false); s.stepper == stepper(s.explicit) && s.explicit.isStiff(end) {
			s.isStiff, isFresh = true, true
		}
	}
	return true
}

// withinBreaks returns how far a step may go: to the next break, and only part of the way from the last to that.
func (s *Solver) withinBreaks() float64 {
	const fewestSteps, rounding = 6, 1e-12
	last, next := math.Inf(-1), math.Inf(1)
	for _, at := range s.breaks {
		if at > s.t+rounding*math.Abs(s.t) {
			next = min(next, at)
		} else if at > last {
			last = at
		}
	}
	return min(next, s.t+(next-last)/fewestSteps)
}

// restart picks the stepper for the way to a time.
func (s *Solver) restart(end float64) {
	switch {
	case s.modal != nil && s.modal.suits(end-s.t):
		s.stepper = s.modal
		s.modal.restart(0)
		return
	case !s.isStiff:
		s.stepper = s.explicit
	case s.implicit == nil:
		s.implicit = newImplicit(s)
		fallthrough
	default:
		s.stepper = s.implicit
	}
	s.foresee(end - s.t)
	s.stepper.restart(s.firstStep(end))
}

// firstStep is a small share of the time in which the states would change by their own size.
func (s *Solver) firstStep(end float64) float64 {
	const ofChange, ofSpan = 0.05, 0.02
	var size, speed float64
	for i, rate := range s.call(s.Rates, s.t, s.y) {
		size, speed = max(size, math.Abs(s.y[i])), max(speed, math.Abs(rate))
	}
	length := ofSpan * (end - s.t)
	if size > 0 && speed > 0 {
		length = min(length, ofChange*size/speed)
	}
	if s.stepper != stepper(s.explicit) {
		length *= 10 * math.Sqrt(s.tolerance)
	}
	return max(length, 4*(math.Nextafter(math.Abs(s.t), math.Inf(1))-math.Abs(s.t)))
}

// mayTry counts a step, and reports whether the solution is worth going on with.
func (s *Solver) mayTry(length float64) bool {
	const shortest = 1e-100
	s.stepsLeft, s.hasStepped = s.stepsLeft-1, true
	return s.stepsLeft > 0 && s.t+length > s.t && length > shortest && s.highest < blownUp*s.Size
}

// reach returns the length and the end of a step that does not pass a limit, nor stop just short of it.
func reach(t, length, limit float64) (_, end float64) {
	if t+1.01*length >= limit {
		return limit - t, limit
	}
	return length, t + length
}
