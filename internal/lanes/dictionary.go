package lanes

import (
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/kernel"
)

// Problems with the same predictors give a shape the same columns. Those are then computed once, as the entries
// of a dictionary, and one product of matrices holds them all against the responses.

// dictionaryPrograms have so many entries for a shape: a column for each linear parameter, and then any that is left without them.
type dictionaryPrograms struct {
	entries int
	// define keeps the weighted entries of the shape in each lane, and outputs their Gram matrix.
	define      *spmd.Program
	definedGram int
	// observe keeps the responses.
	observe *spmd.Program
	// choose reads a Gram matrix, and the products of the entries with the responses.
	choose     *screenProgram
	gram, dots int
}

// SharesShapes reports whether screening uses a dictionary.
func (m *Model) SharesShapes() bool { return m.lookingUp != nil }

// suitsDictionary reports whether the problems differ in nothing that a shape's entries depend on.
func (m *Model) suitsDictionary() bool {
	common := m.commonSources()
	isOwn := func(id graph.ID) bool { return slices.Contains(m.sources, id) && !slices.Contains(common, id) }
	shared := m.g.Reach(nil, m.expected, m.curve.Root, m.screeningWeight())
	return common != nil && !m.g.At(m.curve.Observed).Varies && !m.g.At(m.curve.Root).Varies && !slices.ContainsFunc(shared, isOwn)
}

func (m *Model) compileDictionary() *dictionaryPrograms {
	g, linear := m.g, len(m.Linear)
	entries, rest := m.linearParts(m.expected)
	if !g.Is(rest, 0) {
		entries = append(entries, rest)
	}
	p := &dictionaryPrograms{entries: len(entries)}

	b, weight := m.newBuilder(), g.Mul(g.Square(m.curve.Root), m.screeningWeight())
	for _, entry := range entries {
		b.spec.Kept = append(b.spec.Kept, g.Mul(weight, entry))
	}
	_, gram := m.normalEquations(entries, g.Const(0), weight)
	p.definedGram = b.output(gram.packed()...)
	p.define = b.compile()

	b = m.newBuilder()
	b.spec.Kept = []graph.ID{m.curve.Observed}
	p.observe = b.compile()

	// The squares leave out those of the responses, which are the same for every shape.
	b = m.newBuilder()
	p.gram, p.dots = b.reserve(Packed(p.entries, 0)), b.reserve(p.entries)
	gram, products := unpack(b.read(p.gram, Packed(p.entries, 0))), b.read(p.dots, p.entries)
	withRest, squares := zeros(g, linear), g.Const(0)
	if p.entries > linear {
		withRest, squares = gram[linear], g.Sub(gram[linear][linear], g.Scale(2, products[linear]))
	}
	gradient := make([]graph.ID, linear)
	for i := range gradient {
		gradient[i] = g.Sub(withRest[i], products[i])
	}
	p.choose = b.keepBest(gradient, gram[:linear], squares)
	return p
}

// A dictionary is a screener.
type dictionary struct {
	*Workspace
	*dictionaryPrograms
	shapes []*Point
	// columns and products have a row for each entry of each shape, and grams one for each shape.
	columns, products, grams kernel.Matrix
}

func resize(m *kernel.Matrix, rows, cols int) {
	*m = kernel.Matrix{Data: slices.Grow(m.Data[:0], rows*cols)[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
}

// fill defines the shapes of some batches, on the rows of any one problem.
func (d *dictionary) fill(w *Workspace, problem int, batches [][]Point) *dictionary {
	d.Workspace, d.dictionaryPrograms, d.shapes = w, w.lookingUp(), d.shapes[:0]
	for _, batch := range batches {
		for i := range batch {
			d.shapes = append(d.shapes, &batch[i])
		}
	}
	m := w.machine(d.define)
	resize(&d.columns, len(d.shapes)*d.entries, w.Rows(problem))
	resize(&d.products, len(d.shapes)*d.entries, m.Lanes())
	resize(&d.grams, len(d.shapes), Packed(d.entries, 0))
	begin := func(lane, shape int) {
		m.Load(lane, &w.table, problem)
		put(m, 0, lane, d.shapes[shape][:w.Dim])
	}
	w.flow(m, len(d.shapes), begin, func(lane, shape, _ int) bool {
		get(m, d.definedGram, lane, d.grams.Row(shape))
		for i := range d.entries {
			m.Collect(d.columns.Row(shape*d.entries+i), m.Kept(i), lane)
		}
		return true
	})
	return d
}

func (d *dictionary) program() *screenProgram { return d.choose }

func (d *dictionary) load(problems []int) {
	m := d.machine(d.observe)
	d.loadAll(m, problems)
	m.Run()
	kernel.Product(d.products, d.columns, kernel.Matrix{Data: m.Kept(0), Rows: d.columns.Cols, Cols: m.Lanes(), Stride: m.Lanes()}, nil)
}

func (d *dictionary) run(m *spmd.Machine, shape int) {
	for i, product := range d.grams.Row(shape) {
		kernel.Fill(m.Vector(d.gram+i), product)
	}
	size := d.entries * m.Lanes()
	copy(m.Vectors[d.dots*m.Lanes():], d.products.Data[shape*size:][:size])
	m.Run()
}
