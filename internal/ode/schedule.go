package ode

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// An Event is something that happens to an experiment at a time that no state decides.
type Event struct {
	Kind        Kind
	Jump, State int
	// Data ends the point of a jump, and is the caller's own in a change.
	Data []float64
	// Offset is added to the time that a jump's program gives. It is the time of any other event.
	Offset float64
	// Position settles the order among events and readings at one time.
	Position float64
	// A repeat comes after any reading at its time, which is meant as a trough, unless a lag has moved it from when it was Due.
	IsRepeat bool
	Due      float64
	// A steady state is that of a Cycle of jumps, repeated with a Period. If that is 0, its first half holds for ever, and the second ends that.
	Cycle  []Event
	Period float64

	time float64
}

// Kind is that of an event.
type Kind uint8

// The kinds.
const (
	Jump        Kind = iota // of one state
	Change                  // of what the programs read
	Steady                  // the states go to a steady state, from where they are
	AddedSteady             // they gain the one that is reached from 0
)

// schedule puts events in order. It adds the jumps of earlier cycles that are still to come after a steady state.
func (s *Solver) schedule(events []Event) []Event {
	const mostPending = 1e4
	for i := range events {
		e := &events[i]
		if e.time = s.timeOf(*e); e.IsRepeat && coincide(e.time, e.Due) {
			e.Position = math.Inf(1)
		}
	}
	for _, e := range events {
		for _, jump := range e.Cycle {
			time := s.timeOf(jump)
			behind := math.Floor((time - e.time) / e.Period)
			for k := 1.0; e.Period > 0 && k <= min(behind, mostPending); k++ {
				jump.time = max(time-k*e.Period, e.time)
				events = append(events, jump)
			}
		}
	}
	for i, e := range events { // 8.01 + 12 is not quite 20.01
		next, _ := slices.BinarySearchFunc(s.readings, e.time, func(r Reading, time float64) int { return cmp.Compare(r.Time, time) })
		for _, r := range s.readings[max(next-1, 0):min(next+1, len(s.readings))] {
			if e.Kind == Jump && coincide(r.Time, e.time) {
				events[i].time = r.Time
			}
		}
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.Position, b.Position)) })
	return events
}

func coincide(a, b float64) bool { return math.Abs(a-b) <= 4*rounding*min(math.Abs(a), math.Abs(b)) }

func (s *Solver) timeOf(e Event) float64 {
	if e.Kind != Jump {
		return e.Offset
	}
	copy(s.Point[len(s.Point)-len(e.Data):], e.Data)
	time := s.Jumps[e.Jump](s.Point)[0] + e.Offset
	if math.IsNaN(time) {
		s.stepsLeft = 0
	}
	return time
}

// happen reports whether the solution can go on.
func (s *Solver) happen(e Event) bool {
	switch e.Kind {
	case Jump:
		s.jump(e)
		return true
	case Change:
		s.Change(e.Data)
		return true
	}
	time, readings, before := s.t, s.readings, slices.Clone(s.y)
	s.readings = nil
	if e.Kind == AddedSteady {
		clear(s.y)
	}
	exists := s.repeat(e)
	s.t, s.readings = time, readings
	if e.Kind == AddedSteady {
		kernel.Add(s.y, s.y, before)
	}
	return exists
}
