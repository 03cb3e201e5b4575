package graph

import (
	"maps"
	"slices"
)

// A Source is what a column of a Jacobian is the derivative in: one parameter, or
// whichever member of a family each row uses.
type Source struct {
	// Index is the index column of the data that picks the member, or Plain.
	Index int
	// Slots has the parameter for each value of that column, or -1 where the member is not one.
	// A plain source has one.
	Slots []int32
	value ID
}

// Plain is the Index of a source that is the same parameter in every row.
const Plain = -1

// Slot returns the parameter that a row uses, or -1. Indices are the data's index columns.
func (s *Source) Slot(indices [][]int32, row int) int {
	if s.Index == Plain {
		return int(s.Slots[0])
	}
	return int(s.Slots[indices[s.Index][row]])
}

// Value returns the node that it stands for.
func (s *Source) Value() ID { return s.value }

// Members returns the Slot of each of so many rows.
func (s *Source) Members(indices [][]int32, rows int) []int32 {
	members := make([]int32, rows)
	for row := range members {
		members[row] = int32(s.Slot(indices, row))
	}
	return members
}

// Pooled is some per-row expressions as one row sees them. Its size does not grow with the number of groups.
type Pooled struct {
	// Roots have no planes, and in them Param(i) stands for Sources[i].
	Roots []ID
	// Sources may meet in one parameter, as a[g] and a[h] do. Their derivatives then add up.
	Sources []Source
}

// Pool returns the pooled form of roots. It returns nil if that takes more than limit nodes,
// or if a row depends on the parameters through a sum over lanes.
func (g *Graph) Pool(limit int, roots ...ID) *Pooled {
	p := pooler{Graph: g, limit: limit, written: map[cell]ID{}, known: map[ID]ID{}, families: map[ID]*family{}}
	for _, root := range roots {
		p.Roots = append(p.Roots, p.plane(root, 0))
	}
	if p.failed {
		return nil
	}
	return &p.Pooled
}

// RowJacobian returns the value of a pooled root in each row, and its derivative in each source.
// These are nodes over the model's own parameters.
func (g *Graph) RowJacobian(p *Pooled, root int, care Care) (value ID, columns []ID) {
	sources := make(map[ID]ID, len(p.Sources))
	for i, source := range p.Sources {
		sources[g.Param(i)] = source.value
	}
	pooled := append(g.Jacobian(p.Roots[root], len(p.Sources), care), p.Roots[root])
	nodes := g.Substitute(sources, pooled...)
	return nodes[len(p.Sources)], nodes[:len(p.Sources):len(p.Sources)]
}

// A cell is one plane of a node.
type cell struct {
	id    ID
	plane int32
}

type pooler struct {
	*Graph
	Pooled
	limit    int
	failed   bool
	written  map[cell]ID
	known    map[ID]ID // the stand-in for each source's value
	families map[ID]*family
}

// A family is a flat vector that rows pick from.
type family struct {
	slots   []int32 // by position; -1 where the member is not a parameter
	derived []int32 // the positions of members that are functions of parameters
}

// plane writes out one plane of a node.
func (p *pooler) plane(id ID, plane int32) ID {
	if p.At(id).Size == 1 {
		plane = 0
	}
	key := cell{id, plane}
	if written, ok := p.written[key]; ok {
		return written
	}
	if p.failed || len(p.written) > p.limit {
		return p.fail()
	}
	written := p.write(id, plane)
	p.written[key] = written
	return written
}

func (p *pooler) fail() ID {
	p.failed = true
	return p.Const(0)
}

func (p *pooler) write(id ID, plane int32) ID {
	n := *p.At(id)
	switch {
	case !n.Varies && n.Size == 1 || n.Op == Variable:
		return id
	case n.Op == Param:
		slot := n.Ref + plane
		return p.standIn(Source{Plain, []int32{slot}, p.Param(int(slot))})
	case n.Op == Take:
		return p.plane(n.Args[0], p.Tables[n.Ref][plane])
	case n.Op.ElementWise() || n.Op.Is(Procedure|holding):
		args := slices.Clone(n.Operands())
		for i, arg := range args {
			args[i] = p.plane(arg, plane)
		}
		return p.rebuild(n, args)
	case n.Op == Put:
		return p.sum(n, plane)
	case !n.Varies:
		return p.Take(id, []int32{plane}, 0)
	case n.Op == Gather && n.Space == Rows:
		return p.member(n.Args[0], n.Ref, int(plane))
	case n.Op == Dot:
		return p.dot(n, plane)
	case n.Op == PairDot:
		return p.pairs(n)
	}
	return p.fail()
}

func (p *pooler) standIn(source Source) ID {
	if _, ok := p.known[source.value]; !ok {
		p.known[source.value] = p.Param(len(p.Sources))
		p.Sources = append(p.Sources, source)
	}
	return p.known[source.value]
}

func (p *pooler) sum(put Node, plane int32) ID {
	sum := p.Const(0)
	for from, to := range p.Tables[put.Ref] {
		if to == plane {
			sum = p.Add(sum, p.plane(put.Args[0], int32(from)))
		}
	}
	return sum
}

func (p *pooler) dot(n Node, plane int32) ID {
	width, sum := p.At(n.Args[0]).Size/n.Size, p.Const(0)
	if width*width > maxUnitCells {
		return p.fail()
	}
	for j := range width {
		weight := p.plane(n.Args[0], plane*int32(width)+int32(j))
		column := p.Dot(p.unitVector(j, width), int(n.Ref), width, 0)
		sum = p.Add(sum, p.Mul(weight, column))
	}
	return sum
}

// maxUnitCells bounds the memory of the unit vectors that pick the columns of a dot.
const maxUnitCells = 1 << 20

func (g *Graph) unitVector(one, size int) ID {
	values := make([]float64, size)
	values[one] = 1
	return g.Vector(values, 0)
}

func (p *pooler) pairs(n Node) ID {
	lookups, sum := p.Pairings[n.Ref], p.Const(0)
	for plane := range p.Lookups[lookups[0]].Offsets {
		left, right := p.member(n.Args[0], lookups[0], plane), p.member(n.Args[1], lookups[1], plane)
		sum = p.Add(sum, p.Mul(left, right))
	}
	return sum
}

// member writes out the member that each row picks, by one plane of a lookup.
func (p *pooler) member(members ID, lookup int32, plane int) ID {
	index, offset := p.Lookups[lookup].Index, p.Lookups[lookup].Offsets[plane]
	pick := func(from ID) ID { return p.Gather(from, Rows, Lookup{Index: index, Offsets: []int32{offset}}, 0) }
	if !p.At(members).Varies {
		return pick(members)
	}
	f := p.family(members)
	member := p.standIn(Source{index, f.slots[offset:], pick(members)})
	for _, position := range f.derived {
		isPicked := pick(p.unitVector(int(position), len(f.slots)))
		member = p.Apply(Select, isPicked, p.plane(members, position), member)
	}
	return member
}

func (p *pooler) family(members ID) *family {
	if f := p.families[members]; f != nil {
		return f
	}
	f := &family{slots: make([]int32, p.At(members).Size)}
	for position := range int32(len(f.slots)) {
		from, plane := p.origin(members, position)
		f.slots[position] = -1
		if from.Op == Param {
			f.slots[position] = from.Ref + plane
		} else if from.Varies {
			f.derived = append(f.derived, position)
		}
	}
	p.families[members] = f
	return f
}

// origin follows a plane back through what only moves it about. It adds no node, since families can be long.
func (g *Graph) origin(id ID, plane int32) (*Node, int32) {
	n := g.At(id)
	if n.Size == 1 {
		plane = 0
	}
	switch {
	case n.Op == Take:
		return g.origin(n.Args[0], g.Tables[n.Ref][plane])
	case n.Op == Select && g.At(n.Args[0]).Op == Vector:
		if g.Vectors[g.At(n.Args[0]).Ref][plane] != 0 {
			return g.origin(n.Args[1], plane)
		}
		return g.origin(n.Args[2], plane)
	}
	return n, plane
}

// Clone returns a copy of g that can grow apart from it.
func (g *Graph) Clone() *Graph {
	c := *g
	c.nodes, c.known, c.axes = slices.Clone(g.nodes), maps.Clone(g.known), slices.Clip(g.axes)
	c.Vectors, c.Tables, c.Lookups = slices.Clip(g.Vectors), slices.Clip(g.Tables), slices.Clip(g.Lookups)
	c.Pairings, c.Nests, c.Spans = slices.Clip(g.Pairings), slices.Clip(g.Nests), slices.Clip(g.Spans)
	c.slopes, c.leaves, c.processes = nil, nil, slices.Clip(g.processes)
	return &c
}
