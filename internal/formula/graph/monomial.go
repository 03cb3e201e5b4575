package graph

import "math"

// A monomial is a magnitude: a number times powers of some unknowns.
type monomial struct {
	log    float64 // of the number
	powers []power // by unknown, ascending
}

type power struct {
	unknown  int
	exponent float64
}

// times returns m multiplied by a power of another.
func (m monomial) times(other monomial, exponent float64) monomial {
	const rounding = 1e-9
	if other.powers == nil {
		return monomial{m.log + exponent*other.log, m.powers}
	}
	product := monomial{log: m.log + exponent*other.log}
	for a, b := m.powers, other.powers; len(a)+len(b) > 0; {
		var next power
		switch {
		case len(b) == 0 || len(a) > 0 && a[0].unknown < b[0].unknown:
			next, a = a[0], a[1:]
		case len(a) == 0 || b[0].unknown < a[0].unknown:
			next, b = power{b[0].unknown, exponent * b[0].exponent}, b[1:]
		default:
			next, a, b = power{a[0].unknown, a[0].exponent + exponent*b[0].exponent}, a[1:], b[1:]
		}
		if math.Abs(next.exponent) > rounding {
			product.powers = append(product.powers, next)
		}
	}
	return product
}

// unknowns are magnitudes that equations settle, one each. An equation that finds nothing left to settle is passed over.
type unknowns struct {
	solved []*monomial // in terms of others; nil while it is open
}

func (u *unknowns) fresh() monomial {
	u.solved = append(u.solved, nil)
	return monomial{powers: []power{{len(u.solved) - 1, 1}}}
}

// reduce returns m in terms of open unknowns.
func (u *unknowns) reduce(m monomial) monomial {
	reduced := monomial{log: m.log}
	for i, p := range m.powers {
		if known := u.solved[p.unknown]; known != nil {
			*known = u.reduce(*known)
			reduced = reduced.times(*known, p.exponent)
		} else {
			reduced = reduced.times(monomial{powers: m.powers[i : i+1]}, 1)
		}
	}
	return reduced
}

// makeOne solves m = 1 for the last unknown in it, and returns what m is then.
func (u *unknowns) makeOne(m monomial) (log float64) {
	m = u.reduce(m)
	if m.powers == nil {
		return m.log
	}
	last := len(m.powers) - 1
	rest := monomial{}.times(monomial{m.log, m.powers[:last]}, -1/m.powers[last].exponent)
	u.solved[m.powers[last].unknown] = &rest
	return 0
}
