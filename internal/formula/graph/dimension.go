package graph

import (
	"maps"
	"math"
	"math/bits"
)

// Magnitudes are the orders of size that dimensional analysis gives to what a formula leaves open: the terms of a sum are
// alike, and the argument of exp is near 1. They change with the data's units just as the best values do.
type Magnitudes struct {
	g      *Graph
	ofData func(ID) (size, spread float64)
	unknowns
	// Hints are equations that count only where all the sure ones leave something open; guesses come after those.
	hints, guesses []monomial
	extents        map[ID]extent
	bound          [MaxLevels][]monomial // the variables of the procedures in hand
	variables      map[ID][]monomial     // by the node that binds them
}

// An extent is what is known of a node's size.
type extent struct {
	monomial
	// logged is the product of all whose logarithms are terms of the node.
	logged *monomial
	// cancels is the logarithm of the share of data that is left when a parameter takes its middle away.
	cancels float64
	kind    extentKind
}

type extentKind uint8

const (
	informative extentKind = iota
	literal                // a number far from 1, which may be a mere guard against 0
	silent                 // 0 or infinity, which suit any units
)

// A dimensionRule gives the extent of a node, and notes what that says of its arguments.
type dimensionRule func(m *Magnitudes, id ID) extent

// Magnitudes analyses roots, which must be scalar. OfData measures a node with lanes that depends on no parameter.
func (g *Graph) Magnitudes(ofData func(ID) (size, spread float64), roots ...ID) *Magnitudes {
	m := &Magnitudes{g: g, ofData: ofData, extents: map[ID]extent{}, variables: map[ID][]monomial{}}
	for _, root := range roots {
		m.operand(root)
	}
	return m
}

// Suggest gives a node a size, unless the formula or an earlier suggestion has settled that.
func (m *Magnitudes) Suggest(id ID, size float64) {
	if e := extentOf(size); e.kind != silent {
		m.makeOne(m.extent(id).times(e.monomial, -1))
	}
}

// Of returns the size of a node. A nil receiver knows none, and gives 1.
func (m *Magnitudes) Of(id ID) float64 {
	if m == nil || m.g.At(id).Free != 0 {
		return 1
	}
	return m.value(m.extent(id).monomial)
}

func (m *Magnitudes) value(size monomial) float64 {
	const farthest = 230 // so that a cube stays within float64
	for _, weak := range append(m.hints, m.guesses...) {
		m.makeOne(weak)
	}
	m.hints, m.guesses = nil, nil
	return math.Exp(min(max(m.reduce(size).log, -farthest), farthest))
}

// ofVariable returns the size of one that a node binds.
func (m *Magnitudes) ofVariable(binder ID, i int) float64 {
	if m == nil || m.variables[binder] == nil {
		return 1
	}
	return m.value(m.variables[binder][i])
}

func extentOf(number float64) extent {
	const nearOne = 3 // in the logarithm
	switch log := math.Log(math.Abs(number)); {
	case log-log != 0:
		return extent{kind: silent}
	case math.Abs(log) > nearOne:
		return extent{monomial: monomial{log: log}, kind: literal}
	default:
		return extent{monomial: monomial{log: log}}
	}
}

func (m *Magnitudes) extent(id ID) extent {
	e, known := m.extents[id]
	if known {
		return e
	}
	switch n, rule := m.g.At(id), ops[m.g.At(id).Op].dimension; {
	case n.Op == Const:
		return extentOf(n.Value())
	case n.Op == Variable:
		return extent{monomial: m.bound[bits.TrailingZeros8(n.Free)][n.Ref]}
	case !n.Varies && n.HasLanes() && !m.isLogarithmic(id):
		size, spread := m.ofData(id)
		if e = extentOf(size); e.kind == literal {
			e.kind = informative
		}
		e.cancels = min(extentOf(spread/size).log, 0)
	case rule != nil:
		e = rule(m, id)
	case n.Op.ElementWise():
		e = pureNumbers(m, id)
	default:
		e.monomial = m.fresh()
	}
	m.extents[id] = e
	return e
}

func (m *Magnitudes) isLogarithmic(id ID) bool {
	_, rest := m.g.Factor(id)
	return m.g.At(rest).Op.Is(logarithmic)
}

// operand is extent for a use other than in a sum. Logarithms that were added up must then be of a pure number.
func (m *Magnitudes) operand(id ID) extent {
	e := m.extent(id)
	if e.logged != nil {
		m.hints, e.logged = append(m.hints, *e.logged), nil
	}
	return e
}

func (m *Magnitudes) argument(id ID, i int) extent { return m.operand(m.g.At(id).Args[i]) }

// alike notes that two extents have one unit, and returns the larger.
func (m *Magnitudes) alike(a, b extent) extent {
	if a.kind > b.kind {
		a, b = b, a
	}
	switch ratio := a.times(b.monomial, -1); {
	case b.kind == silent:
	case b.kind == literal && m.reduce(ratio).powers != nil:
		m.hints = append(m.hints, ratio)
	case m.makeOne(ratio) < 0:
		a.monomial = b.monomial
	}
	return a
}

// within runs an analysis with so many variables at the level that a node binds.
func (m *Magnitudes) within(binder ID, count int, analyse func(variables []extent)) []monomial {
	if m.variables[binder] != nil {
		return m.variables[binder]
	}
	level, variables := m.g.At(binder).Ref, make([]extent, count)
	for i := range variables {
		variables[i].monomial = m.fresh()
		m.variables[binder] = append(m.variables[binder], variables[i].monomial)
	}
	m.bound[level] = m.variables[binder]
	analyse(variables)
	// The next procedure at this level has other variables in the same nodes.
	maps.DeleteFunc(m.extents, func(id ID, _ extent) bool { return m.g.Binds(id, int(level)) })
	return m.variables[binder]
}
