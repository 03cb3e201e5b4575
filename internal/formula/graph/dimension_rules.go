package graph

import (
	"cmp"
	"math"
	"slices"
)

// pureNumbers is the rule of an element-wise operation that names no other.
func pureNumbers(m *Magnitudes, id ID) extent {
	n := m.g.At(id)
	for i := range n.Operands() {
		if e := m.argument(id, i); n.Op.Is(UnitScale | Periodic | Oscillating) {
			m.makeOne(e.monomial)
		} else {
			m.hints = append(m.hints, e.monomial)
		}
	}
	return extent{}
}

func anyUnits(m *Magnitudes, id ID) extent {
	for i := range m.g.At(id).Operands() {
		m.argument(id, i)
	}
	return extent{}
}

// powersOf is the rule of a product of powers of the arguments.
func powersOf(exponents ...float64) dimensionRule {
	return func(m *Magnitudes, id ID) (product extent) {
		for i, exponent := range exponents {
			factor := m.argument(id, i)
			product.monomial = product.times(factor.monomial, exponent)
		}
		return product
	}
}

// ofPlanes is the rule of an operation that only moves or adds planes. The columns of a dot count as whitened.
func ofPlanes(m *Magnitudes, id ID) extent { return m.extent(m.g.At(id).Args[0]) }

func ofProduct(m *Magnitudes, id ID) extent {
	n := m.g.At(id)
	factor, isConstant := m.g.Constant(n.Args[0])
	if !isConstant {
		return powersOf(1, 1)(m, id)
	}
	e := m.extent(n.Args[1])
	e.log += extentOf(factor).log
	if e.logged != nil {
		e.logged = new(monomial{}.times(*e.logged, factor))
	}
	return e
}

func ofSum(m *Magnitudes, id ID) extent {
	terms := m.g.At(id).Args
	a, b := m.extent(terms[0]), m.extent(terms[1])
	sum := m.alike(a, b)
	sum.cancels = 0
	if m.g.At(id).Varies {
		sum.log += a.cancels + b.cancels
	}
	sum.logged = cmp.Or(a.logged, b.logged)
	if a.logged != nil && b.logged != nil {
		sum.logged = new(a.logged.times(*b.logged, 1))
	} else if shift, isConstant := m.g.Constant(terms[0]); isConstant && b.logged != nil {
		sum.logged = new(b.logged.times(monomial{log: shift}, 1))
	}
	return sum
}

func ofAlike(m *Magnitudes, id ID) extent { return m.alike(m.argument(id, 0), m.argument(id, 1)) }

func ofComparison(m *Magnitudes, id ID) extent {
	ofAlike(m, id)
	return extent{}
}

func ofChoice(m *Magnitudes, id ID) extent {
	m.argument(id, 0)
	return m.alike(m.argument(id, 1), m.argument(id, 2))
}

func ofLogarithm(m *Magnitudes, id ID) extent { return extent{logged: new(m.argument(id, 0).monomial)} }

// open is the extent of what may have any units, and else has some size.
func (m *Magnitudes) open(guess monomial) extent {
	size := m.fresh()
	m.hints = append(m.hints, size.times(guess, -1))
	return extent{monomial: size}
}

func ofPower(m *Magnitudes, id ID) extent {
	base := m.argument(id, 0).monomial
	if exponent, isConstant := m.g.Constant(m.g.At(id).Args[1]); isConstant {
		return extent{monomial: monomial{}.times(base, exponent)}
	}
	m.makeOne(m.argument(id, 1).monomial)
	if m.reduce(base).powers == nil {
		return m.open(base)
	}
	m.hints = append(m.hints, base)
	return extent{}
}

// ofExponential leaves the size open where a term of the argument is the logarithm of a factor.
func ofExponential(m *Magnitudes, id ID) extent {
	argument := m.g.At(id).Args[0]
	e := m.extent(argument)
	m.makeOne(e.monomial)
	isFactor := func(term ID) bool { return m.g.At(term).Varies && !m.g.At(term).HasLanes() }
	size := *cmp.Or(e.logged, &monomial{})
	if slices.ContainsFunc(m.g.Terms(argument), isFactor) {
		return m.open(size)
	}
	return extent{monomial: size}
}

func ofInterpolation(m *Magnitudes, id ID) extent {
	ofAlike(m, id)
	return m.argument(id, 2)
}

func ofIntegral(m *Magnitudes, id ID) extent {
	body, variable := m.ofBody(id)
	return m.noteFactor(id, body, body.times(variable, 1))
}

func ofRoot(m *Magnitudes, id ID) extent {
	body, variable := m.ofBody(id)
	return m.noteFactor(id, body, variable)
}

func (m *Magnitudes) ofBody(id ID) (body, variable monomial) {
	delete(m.variables, id)
	variables := m.within(id, 1, func(variables []extent) {
		body = m.argument(id, 0).monomial
		m.alike(variables[0], m.alike(m.argument(id, 1), m.argument(id, 2)))
	})
	return body, variables[0]
}

// noteFactor keeps, after a procedure's variable, what turns the size of its body into its own.
func (m *Magnitudes) noteFactor(id ID, body, own monomial) extent {
	m.variables[id] = append(m.variables[id], own.times(body, -1))
	return extent{monomial: own}
}

func ofRecurred(m *Magnitudes, id ID) extent {
	n := m.g.At(id)
	_, updates := m.g.Updates(n.Args[0])
	return extent{monomial: m.within(n.Args[0], len(updates), func(variables []extent) {
		for i, u := range updates {
			m.alike(variables[i], m.alike(m.operand(u.Next), m.operand(u.First)))
		}
	})[n.Ref]}
}

func ofSolution(m *Magnitudes, id ID) extent {
	n := *m.g.At(id)
	e, reading := m.g.Equations(n.Args[0]), m.argument(id, 1)
	if reading.kind == literal {
		reading.kind = informative
	}
	return extent{monomial: m.within(n.Args[0], 1+len(e.Rates), func(variables []extent) {
		time, states := variables[0], variables[1:]
		m.alike(time, reading)
		m.guesses = append(m.guesses, time.monomial)
		// A number may be a mere seed, so it counts only where the responses do not, and the largest first.
		order := make([]int, len(states))
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(m.extent(e.Inits[j]).log, m.extent(e.Inits[i]).log) })
		for _, i := range order {
			state, first := states[i], m.operand(e.Inits[i])
			if !m.g.At(e.Inits[i]).Varies {
				first.kind = max(first.kind, literal)
			}
			m.alike(state, first)
			m.guesses = append(m.guesses, state.times(monomial{log: math.Log(e.Size)}, -1))
		}
		for _, j := range e.Jumps {
			m.alike(time, m.operand(j.Time))
			m.alike(states[j.State], m.operand(j.Amount))
		}
		for i, state := range states {
			m.alike(extent{monomial: state.times(time.monomial, -1)}, m.operand(e.Rates[i]))
		}
	})[1+n.Ref]}
}
