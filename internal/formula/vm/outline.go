package vm

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
)

// An outline is all that the compiler reads: a part of a graph, without the values of its columns and constants.
// So one model has one outline, and is compiled once, whatever rows it meets and wherever their centres lie.
type outline struct {
	Spec
	g   *graph.Graph
	dim int
	// Loops run on at most blockRows at a time, and their machine code is laid out for usualRows.
	blockRows, usualRows int

	nodes    []graph.ID // in increasing order
	sources  []source   // of each
	scalars  []graph.ID // the procedures without lanes
	matrices []Matrix
}

// A source is where a node's value comes from.
type source uint8

const (
	computed source = iota
	fromColumn
	fromCaller
)

func (m *Module) outline(spec Spec, roots, scalars []graph.ID) *outline {
	o := &outline{Spec: spec, g: m.Graph, dim: m.Dim + spec.Seeds, scalars: scalars, matrices: m.Data.Matrices}
	o.blockRows, o.usualRows = min(roundUp(m.Data.All()), longBlock), roundDownRows(m.Data.Len)
	supplied := slices.Concat(spec.Given, spec.Inputs, scalars)
	slices.Sort(supplied)
	sourceOf := func(id graph.ID) source {
		if _, isSupplied := slices.BinarySearch(supplied, id); isSupplied {
			return fromCaller
		}
		if _, isColumn := m.column(id); isColumn && spec.Given == nil {
			return fromColumn
		}
		return computed
	}
	o.nodes = o.g.Reach(func(id graph.ID) bool { return sourceOf(id) != computed }, slices.Concat(roots, supplied)...)
	o.sources = make([]source, len(o.nodes))
	for place, id := range o.nodes {
		o.sources[place] = sourceOf(id)
	}
	return o
}

func (o *outline) placeOf(id graph.ID) int32 {
	place, _ := slices.BinarySearch(o.nodes, id)
	return int32(place)
}

func (o *outline) formOf(matrix int32) matrixForm {
	m := &o.matrices[matrix]
	return matrixForm{int(matrix), m.Dense.Cols, m.Start != nil, len(m.Column) / max(len(m.Start)-1, 1)}
}

// isUnit reports whether a node is one of the constants that choose instructions.
func (o *outline) isUnit(id graph.ID) bool { return o.g.Is(id, 1) || o.g.Is(id, -1) }

// A spelling is an outline written out, so that two can be compared.
type spelling struct {
	*outline
	text []byte
}

func (o *outline) spell() []byte {
	const usualPerNode = 12
	s := spelling{o, make([]byte, 0, usualPerNode*len(o.nodes))}
	s.write(o.dim, o.blockRows, o.usualRows, bit(o.Hot), len(o.nodes), len(o.Partials))
	for _, part := range o.Partials {
		s.write(part.Slot, part.Count, int(o.placeOf(part.Node)))
	}
	for _, ids := range [...][]graph.ID{o.Values, o.Lanes, o.Given, o.Inputs, o.scalars} {
		s.writePlaces(ids)
	}
	for place, id := range o.nodes {
		n := o.g.At(id)
		s.write(int(o.sources[place]), n.Size, int(n.Space), bit(n.Varies))
		if o.sources[place] == computed {
			s.writeNode(id, n)
		}
	}
	for _, nest := range o.g.Nests {
		s.write(len(nest))
		for _, limits := range nest {
			s.writeAffine(limits.First)
			s.writeAffine(limits.Last)
		}
	}
	return s.text
}

func (s *spelling) writeNode(id graph.ID, n *graph.Node) {
	s.write(int(n.Op))
	s.writePlaces(n.Operands())
	switch n.Op {
	case graph.Const:
		s.write(bit(s.g.Is(id, 1)) - bit(s.g.Is(id, -1)))
	case graph.Param, graph.Count:
		s.write(int(n.Ref))
	case graph.Take, graph.Put:
		s.writeTable(s.g.Tables[n.Ref])
	case graph.Counter, graph.Gather, graph.Scatter:
		s.writeLookup(n.Ref)
	case graph.PairDot, graph.PairBack:
		s.writeLookup(s.g.Pairings[n.Ref][0])
		s.writeLookup(s.g.Pairings[n.Ref][1])
	case graph.Dot, graph.DotBack:
		form := s.formOf(n.Ref)
		s.write(form.index, form.cols, bit(form.isSparse), form.cellsPerRow)
	}
}

func (s *spelling) write(numbers ...int) {
	for _, n := range numbers {
		s.text = binary.AppendVarint(s.text, int64(n))
	}
}

func (s *spelling) writePlaces(ids []graph.ID) {
	s.write(len(ids))
	for _, id := range ids {
		s.write(int(s.placeOf(id)))
	}
}

func (s *spelling) writeTable(table []int32) {
	s.write(len(table))
	for _, entry := range table {
		s.write(int(entry))
	}
}

func (s *spelling) writeLookup(ref int32) {
	l := s.g.Lookups[ref]
	s.write(l.Index)
	s.writeAffine(l.Affine)
	s.writeTable(l.Offsets)
}

func (s *spelling) writeAffine(a graph.Affine) {
	s.write(a.Base, len(a.Steps))
	s.write(a.Steps...)
}

func bit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}

// tapes holds those that were compiled lately, by the spelling of their outlines.
var tapes = struct {
	sync.Mutex
	known map[string]*tape
	size  int
}{known: map[string]*tape{}}

// keptSpelling is the length of all those spellings, past which the tapes are let go. They take some 50 times as much.
const keptSpelling = 1 << 19

// tape compiles the outline, unless one like it has been.
func (o *outline) tape() *tape {
	key := o.spell()
	tapes.Lock()
	t := tapes.known[string(key)]
	tapes.Unlock()
	if t != nil {
		return t
	}
	t = o.compile()
	tapes.Lock()
	defer tapes.Unlock()
	tapes.known[string(key)] = t
	if tapes.size += len(key); tapes.size > keptSpelling {
		clear(tapes.known)
		tapes.size = 0
	}
	return t
}
