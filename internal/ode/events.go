package ode

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

func (s *Solver) modes() []float64 { return s.Point[1+s.States:][:s.Switches] }

// setModes gives them the values that the time and the states call for. One may depend on another, so it goes round until they agree.
func (s *Solver) setModes() {
	for range s.Switches {
		wanted := s.call(s.Modes, s.t, s.y)
		if slices.Equal(wanted, s.modes()) {
			return
		}
		copy(s.modes(), wanted)
	}
}

// changed returns a mode that would have another value, or -1.
func (s *Solver) changed(t float64, y []float64) int {
	modes := s.modes()
	for i, wanted := range s.call(s.Modes, t, y) {
		if wanted != modes[i] && !math.IsNaN(wanted) {
			return i
		}
	}
	return -1
}

// isBeforeSwitch reports whether no mode would change at a time within the last step.
func (s *Solver) isBeforeSwitch(t float64) bool {
	if t >= s.t {
		return false
	}
	s.stepper.at(s.read[:s.States], t)
	return s.changed(t, s.read) < 0
}

// isAtMark reports whether no other kind of mode would change.
func (s *Solver) isAtMark() bool { return s.Marks > 0 && s.changed(s.t, s.y) >= s.Switches-s.Marks }

// findSwitch goes back to just past the first switch within the last step, and reports whether there was one.
func (s *Solver) findSwitch(before float64) bool {
	const halvings, costInSteps = 50, 10
	if s.changed(s.t, s.y) < 0 {
		return false
	}
	after := s.t
	for range halvings {
		middle := (before + after) / 2
		s.stepper.at(s.read[:s.States], middle)
		if s.changed(middle, s.read) < 0 {
			before = middle
		} else {
			after = middle
		}
	}
	if after < s.t {
		s.stepper.at(s.read, after)
		s.t = after
		copy(s.y, s.read)
	}
	if !s.isAtMark() {
		s.stepsLeft -= costInSteps
	}
	return true
}

// cross changes the modes. If the switch comes later, the states keep their old rates for longer, which is what the sensitivities gain.
func (s *Solver) cross() {
	mode := s.changed(s.t, s.y)
	if s.Parameters == 0 || mode < 0 {
		s.setModes()
		clear(s.delay)
		s.fire()
		return
	}
	copy(s.one, s.call(s.Rates, s.t, s.y))
	boundary := s.call(s.Boundaries[mode], s.t, s.y)
	s.totalSlopes(s.delay, boundary)
	speed := boundary[1] + kernel.Dot(s.one, boundary[2:])
	kernel.Affine(s.delay, s.delay, -1/speed, 0)
	if speed == 0 {
		clear(s.delay)
	}
	s.setModes()
	s.fire()
	s.allowForDelay()
}

// totalSlopes sets dst to those in the parameters of a value with slopes, directly and through the states.
func (s *Solver) totalSlopes(dst, value []float64) {
	copy(dst, value[2+s.States:])
	for i, slope := range value[2:][:s.States] {
		if slope != 0 {
			kernel.AddScaled(dst, s.sensitivities(s.y).Row(i), slope, dst)
		}
	}
}

// allowForDelay takes the rates before an event from one.
func (s *Solver) allowForDelay() {
	if kernel.Norm(s.delay) == 0 {
		return
	}
	for i, after := range s.call(s.Rates, s.t, s.y) {
		row := s.sensitivities(s.y).Row(i)
		kernel.AddScaled(row, s.delay, s.one[i]-after, row)
	}
}

func (s *Solver) jump(e Event) {
	copy(s.Point[len(s.Point)-len(e.Data):], e.Data)
	copy(s.one, s.call(s.Rates, s.t, s.y))
	values := s.call(s.Jumps[e.Jump], s.t, s.y)
	time, amount := values[:len(values)/2], values[len(values)/2:]
	if s.Parameters > 0 {
		copy(s.delay, time[2+s.States:])
		if e.time < s.t { // it came before the start, and waits for that
			clear(s.delay)
		}
		gain, row := s.sums[:s.Parameters], s.sensitivities(s.y).Row(e.State)
		s.totalSlopes(gain, amount)
		kernel.AddScaled(gain, s.delay, amount[1]+kernel.Dot(s.one, amount[2:]), gain)
		kernel.Add(row, row, gain)
	}
	s.y[e.State] += amount[0]
	s.setModes()
	s.fire()
	s.allowForDelay()
}
