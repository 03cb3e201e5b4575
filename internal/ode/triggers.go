package ode

import (
	"math"

	"github.com/langevin/langevin/internal/kernel"
)

// arm notes which conditions hold at the start, since only one that becomes true sets anything.
func (s *Solver) arm() {
	if s.Targets != nil {
		s.held = append(s.held[:0], s.call(s.Conditions, s.t, s.y)...)
	}
}

// fire sets the states of each trigger whose condition has become true, and of any that this sets off.
// Those that fire together all see the states as they were. It takes the delay of the moment, and the rates before it from one.
func (s *Solver) fire() {
	const mostRounds = 1000
	width := 1 + s.Parameters
	for round := 0; s.Targets != nil; round++ {
		var fired []int
		for k, holds := range s.call(s.Conditions, s.t, s.y) {
			if holds != 0 && s.held[k] == 0 {
				fired = append(fired, k)
			}
			s.held[k] = holds
		}
		if fired == nil {
			return
		}
		if round == mostRounds {
			kernel.Fill(s.y, math.NaN())
			return
		}
		var targets []int
		var values []float64 // each with its slopes in the parameters
		for _, k := range fired {
			all := s.call(s.Sets[k], s.t, s.y)
			for i, state := range s.Targets[k] {
				value, slopes := all[i*len(all)/len(s.Targets[k]):], make([]float64, s.Parameters)
				s.totalSlopes(slopes, value)
				kernel.AddScaled(slopes, s.delay, value[1]+kernel.Dot(s.one, value[2:])-s.one[state], slopes)
				targets, values = append(targets, state), append(append(values, value[0]), slopes...)
			}
		}
		for i, state := range targets {
			s.y[state] = values[i*width]
			copy(s.y[s.States+state*s.Parameters:], values[i*width+1:][:s.Parameters])
		}
		s.setModes()
	}
}
