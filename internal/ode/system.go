// Package ode solves differential equations, with their sensitivities to some parameters.
//
// Linear equations with constant coefficients are solved in closed form. Any other solution begins with an explicit Runge-Kutta method, and goes on with backward differences if the equations turn out
// to be stiff. It stops at jumps and at switches, and carries the sensitivities across them.
package ode

import "github.com/langevin/langevin/internal/kernel"

// A Program returns some values at a point, which last until its next call. A point is the time, the states, the modes, and then whatever else the programs need.
type Program func(point []float64) []float64

// An Entry is a place in a sparse matrix.
type Entry struct{ Row, Column int32 }

// A Coefficient is an entry of the matrix of linear equations, or its slope in a Parameter. The Column after the states is that of the constant terms.
type Coefficient struct {
	Entry
	Parameter int32
}

// Itself is the Parameter of a coefficient that is no slope.
const Itself = -1

// System is the shape of some equations. It is safe to share.
type System struct {
	States, Parameters, Switches int
	// Marks counts the last of the switches, which only keep a step from passing over another and back.
	Marks int
	// Jacobian and Forcing list the slopes of the rates that are not always 0: in the states, and in the parameters.
	Jacobian, Forcing []Entry
	// Linear lists the coefficients that are not always 0, if the equations are linear, and those change only at switches in time.
	Linear []Coefficient
	// Targets lists the states that each trigger sets.
	Targets [][]int
	// Start is −Inf for a start from the steady state.
	Start float64
	// Settling lists the places in a point that a steady start depends on.
	Settling []int
	// Timed says that the rates read the time, other than through modes.
	Timed bool
	// Size is about that of the states.
	Size float64

	elimination *elimination
	rows, cols  []int32 // of the Jacobian
	forced      []int   // the cell of each entry of the Forcing
}

// Prepare must be called once the system is filled in.
func (s *System) Prepare() {
	for _, e := range s.Jacobian {
		s.rows, s.cols = append(s.rows, e.Row), append(s.cols, e.Column)
	}
	for _, e := range s.Forcing {
		s.forced = append(s.forced, int(e.Row)*s.Parameters+int(e.Column))
	}
	s.elimination = newElimination(s.States, s.Jacobian)
}

// Programs are a system's functions, for one goroutine. "With slopes" means that a value is followed by those in the time, the states and the parameters.
type Programs struct {
	// Initial gives the states, and then the sensitivities of one after another.
	Initial Program
	// Rates gives those alone, and Linearised adds the Jacobian and the Forcing.
	Rates, Linearised Program
	// Coefficients gives those that Linear lists.
	Coefficients Program
	// Breaks gives times, in any order, between which a pulse may lie.
	Breaks Program
	// A mode is a condition or a whole part, which is held fixed between switches. Modes gives the value that each would take,
	// and Boundaries, with slopes, the quantity by which it changes.
	Modes      Program
	Boundaries []Program
	// Jumps give a time and then an amount, each with slopes.
	Jumps []Program
	// Conditions gives that of each trigger, and Sets the values of its targets, each with slopes.
	Conditions Program
	Sets       []Program
}

// A Reading asks for the states at a time, which is +Inf for the steady state.
type Reading struct {
	Time, Position float64
	// Place is for the caller.
	Place int
}

// sensitivities views those in a vector that begins with the states.
func (s *System) sensitivities(v []float64) kernel.Matrix {
	return kernel.Matrix{Data: v[s.States:], Rows: s.States, Cols: s.Parameters, Stride: s.Parameters}
}

func asRow(v []float64) kernel.Matrix {
	return kernel.Matrix{Data: v, Rows: 1, Cols: len(v), Stride: len(v)}
}

// addRows adds multiples of some rows of src to those of dst, in order. Both are matrices of one width.
func addRows(dst []float64, to []int32, factors, src []float64, from []int32, width int) {
	to, from = to[:len(factors)], from[:len(factors)]
	if width == 1 {
		for k, factor := range factors {
			dst[to[k]] += factor * src[from[k]]
		}
		return
	}
	rows := len(dst) / width
	kernel.AddScaledRows(kernel.Matrix{Data: dst, Rows: rows, Cols: width, Stride: width}, to, factors, kernel.Matrix{Data: src, Rows: rows, Cols: width, Stride: width}, from)
}
