package lower

import (
	"cmp"
	"maps"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table"
)

// Table is what lowering reads of a table.
type Table interface {
	Len() int
	Place(row int) table.Place
	Numbers(place int) ([]float64, error)
	Labels(place int) (table.Labels, error)
	Sparse() *table.Sparse
}

// A store turns a table's columns into the VM's data as a model asks for them.
type store struct {
	Data   *vm.Data
	table  Table
	header Header
	// labelled lists the columns that the model reads as labels.
	labelled []int

	numbers   map[int]int // from a place in the table to one in Data
	codes     map[string]int
	labels    map[int]*labelColumn
	indexes   map[string]int
	matrices  map[[2]int]int
	processes map[processKey]laidOut
}

type labelColumn struct {
	table.Labels
	place int
	rows  map[string][]int // by label, once a rule has asked
}

func (c *labelColumn) rowsOf(label string) []int {
	if c.rows == nil {
		c.rows = map[string][]int{}
		for row, code := range c.Codes {
			if code >= 0 {
				c.rows[c.Levels[code]] = append(c.rows[c.Levels[code]], row)
			}
		}
	}
	return c.rows[label]
}

func newStore(t Table, header Header, labelled []int) *store {
	s := &store{Data: &vm.Data{Len: 1}, table: t, header: header, labelled: labelled, numbers: map[int]int{},
		codes: map[string]int{}, labels: map[int]*labelColumn{}, indexes: map[string]int{}, matrices: map[[2]int]int{}, processes: map[processKey]laidOut{}}
	if t != nil {
		s.Data.Len = t.Len()
	}
	return s
}

// clone returns a store that can grow while s is in use.
func (s store) clone() *store {
	data := *s.Data
	data.Columns, data.Indices, s.Data = slices.Clone(data.Columns), slices.Clone(data.Indices), &data
	s.numbers, s.codes, s.labels, s.indexes = maps.Clone(s.numbers), maps.Clone(s.codes), maps.Clone(s.labels), maps.Clone(s.indexes)
	s.processes = maps.Clone(s.processes)
	return &s
}

// require fails unless there is room for so many bytes, which the model needs at a place.
func require(bytes int, at syntax.Span) {
	if err := memory.Require(int64(bytes)); err != nil {
		syntax.FailFor(at, err)
	}
}

func (s *store) add(values []float64) int {
	s.Data.Columns = append(s.Data.Columns, values)
	return len(s.Data.Columns) - 1
}

func (s *store) read(place int, at syntax.Span) []float64 {
	values, err := s.table.Numbers(place)
	if err != nil {
		syntax.Fail(at, "%v", err)
	}
	return values
}

func (l *lowerer) column(place int, at syntax.Span) graph.ID {
	if _, ok := l.numbers[place]; !ok {
		l.numbers[place] = l.add(l.read(place, at))
	}
	if l.pinned != nil {
		return l.g.Const(pinnedValue(l, l.Data.Columns[l.numbers[place]], place, at))
	}
	return cmp.Or(l.moved[place], l.g.Column(l.numbers[place]))
}

func (s *store) labelColumn(place int, at syntax.Span) *labelColumn {
	if s.labels[place] == nil {
		labels, err := s.table.Labels(place)
		if err != nil {
			syntax.Fail(at, "%v", err)
		}
		s.labels[place] = &labelColumn{Labels: labels, place: place}
	}
	return s.labels[place]
}

// isLabel reports whether text occurs in a column that the model reads as labels.
func (s *store) isLabel(text string) bool {
	return slices.ContainsFunc(s.labelled, func(place int) bool {
		return slices.Contains(s.labelColumn(place, syntax.Span{}).Levels, text)
	})
}

// codeColumn returns whole numbers as a column, which key identifies. Families that the same labels index share one.
func (l *lowerer) codeColumn(key string, codes []int32) graph.ID {
	if _, ok := l.codes[key]; !ok {
		require(8*len(codes), l.terms[0].Where())
		values := make([]float64, len(codes))
		for row, code := range codes {
			values[row] = float64(code)
		}
		for _, place := range l.codes {
			if slices.Equal(l.Data.Columns[place], values) {
				l.codes[key] = place
				return l.g.Column(place)
			}
		}
		l.codes[key] = l.add(values)
	}
	return l.g.Column(l.codes[key])
}

// labelCode returns a column of labels and one label as numbers that can be compared.
func (l *lowerer) labelCode(place int, text *syntax.Text) (column, code graph.ID) {
	labels := l.labelColumn(place, text.Span)
	i := slices.Index(labels.Levels, text.Value)
	if hint := suggest(text.Value, labels.Levels); i < 0 && text.Value != "" && !l.wasLeftOut(place, text.Value) && (hint != "" || l.strictLabels) {
		syntax.Fail(text.Span, "no row has %s equal to %q%s", l.header.Names[place], text.Value, hint)
	}
	if i < 0 && text.Value != "" { // or else it is the code of a blank
		i = len(labels.Levels)
	}
	if l.pinned != nil {
		return l.g.Const(float64(pinnedValue(l, labels.Codes, place, text.Span))), l.g.Const(float64(i))
	}
	return l.codeColumn("="+l.header.Names[place], labels.Codes), l.g.Const(float64(i))
}

// matrix returns which of the data's matrices holds the columns from first to last.
func (s *store) matrix(first, last int, at syntax.Span) int {
	key := [2]int{first, last}
	if _, ok := s.matrices[key]; !ok {
		s.matrices[key] = len(s.Data.Matrices)
		s.Data.Matrices = append(s.Data.Matrices, s.readMatrix(first, last, at))
	}
	return s.matrices[key]
}

func (s *store) readMatrix(first, last int, at syntax.Span) vm.Matrix {
	if sparse := s.table.Sparse(); sparse != nil && first > 0 {
		return compress(sparse, first, last, at)
	}
	return s.interleave(first, last, at)
}

// interleave stores each row's cells together, so that a batch costs few cache misses.
func (s *store) interleave(first, last int, at syntax.Span) vm.Matrix {
	const tile = 256 // rows
	n, width := s.Data.All(), last-first+1
	require(8*n*width, at)
	m := kernel.Matrix{Data: memory.Aligned(n * width), Rows: n, Cols: width, Stride: width}
	columns := make([][]float64, width)
	for i := range columns {
		columns[i] = s.read(first+i, at)
	}
	for from := 0; from < n; from += tile {
		for i, column := range columns {
			for row := from; row < min(from+tile, n); row++ {
				m.Data[row*width+i] = column[row]
			}
		}
	}
	return vm.Matrix{Dense: m}
}

func compress(sparse *table.Sparse, first, last int, at syntax.Span) vm.Matrix {
	cells := len(sparse.Column) + 3*len(sparse.Start)
	require(12*cells+8*len(sparse.Start), at)
	m := vm.NewSparse(last-first+1, len(sparse.Start)-1, cells)
	for row := range len(sparse.Start) - 1 {
		for i := sparse.Start[row]; i < sparse.Start[row+1]; i++ {
			if place := int(sparse.Column[i]); first <= place && place <= last {
				m.Append(place-first, sparse.Value[i])
			}
		}
		m.EndRow()
	}
	m.Finish()
	return m
}

// wasLeftOut reports whether a label that no row has is no slip, since the rows are a part of a table that has it.
func (s *store) wasLeftOut(place int, label string) bool {
	whole, ok := s.table.(*table.Table)
	return ok && whole.LeftOut(place, label)
}
