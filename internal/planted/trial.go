package planted

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A Kind is an endless series of random problems.
type Kind struct {
	Name string
	make func(m *maker) (formula string)
}

// A Trial is one of them. Its Truth made the data, and so lies near a good minimum, which need not be the best.
type Trial struct {
	*model.Problem
	Formula string
	Truth   []float64
}

// Trial returns the problem of some number.
func (k Kind) Trial(number int) (*Trial, error) {
	name := fnv.New64()
	name.Write([]byte(k.Name))
	m := &maker{Dice: Dice{rand.New(rand.NewPCG(name.Sum64(), uint64(number)))}, truth: map[string]float64{}}
	t := &Trial{Formula: k.make(m)}
	var err error
	if t.Problem, err = Bind(t.Formula, m.columns); err != nil {
		return nil, err
	}
	for _, name := range t.Parameters() {
		t.Truth = append(t.Truth, m.truth[name])
	}
	if m.noise == 0 {
		return t, nil
	}
	// The responses come first among the columns.
	for i, curve := range t.Curves(t.Truth, langevin.Rows{Count: len(m.columns[0].Numbers)}) {
		for row, expected := range curve.Expected {
			m.columns[i].Numbers[row] = expected + m.noise*m.NormFloat64()
		}
	}
	t.Problem, err = Bind(t.Formula, m.columns)
	return t, err
}

// A maker collects the parts of a trial.
type maker struct {
	Dice
	columns []table.Column
	truth   map[string]float64
	// noise, unless 0, is added to the curves at the truth to make the responses.
	noise float64
}

func (m *maker) count(least, most int) int { return least + m.IntN(most-least+1) }
func (m *maker) sign() float64             { return float64(2*m.IntN(2) - 1) }

// column adds one of n draws, and returns them.
func (m *maker) column(name string, n int, draw func(row int) float64) []float64 {
	values := make([]float64, n)
	for row := range values {
		values[row] = draw(row)
	}
	m.columns = append(m.columns, table.Column{Name: name, Numbers: values})
	return values
}

// responses adds columns that are to be the model's curves plus noise.
func (m *maker) responses(n int, noise float64, names ...string) {
	m.noise = noise
	for _, name := range names {
		m.column(name, n, func(int) float64 { return m.Float64() })
	}
}

// family plants count members, numbered from 1, and returns them.
func (m *maker) family(name string, count int, draw func(k int) float64) []float64 {
	values := make([]float64, count)
	for k := range values {
		values[k] = draw(k)
		m.truth[fmt.Sprintf("%s[%d]", name, k+1)] = values[k]
	}
	return values
}

// evenly and inLogs return draws for a family or a column.
func (m *maker) evenly(low, high float64) func(int) float64 {
	return func(int) float64 { return m.between(low, high) }
}

func (m *maker) inLogs(low, high float64) func(int) float64 {
	return func(int) float64 { return m.logBetween(low, high) }
}

func (m *maker) signed(low, high float64) func(int) float64 {
	return func(int) float64 { return m.sign() * m.logBetween(low, high) }
}

// shares plants the weights w of a mixture, and returns a way to pick a component by them.
func (m *maker) shares(count int) (pick func() int) {
	var sums []float64
	total := 0.0
	weights := m.family("w", count, m.inLogs(0.1, 1))
	for _, w := range weights {
		total += w
		sums = append(sums, total)
	}
	m.family("w", count, func(k int) float64 { return weights[k] / total })
	return func() int {
		k, _ := slices.BinarySearch(sums, total*m.Float64())
		return k
	}
}

// A rawColumn has units and an offset of its own.
type rawColumn struct {
	standard     []float64
	middle, unit float64
}

// rawColumns adds x1 and so on.
func (m *maker) rawColumns(count, n int) (columns []rawColumn) {
	for j := range count {
		c := rawColumn{standard: make([]float64, n), unit: m.logBetween(0.01, 1000)}
		c.middle = c.unit * m.between(0, 20)
		m.column(fmt.Sprint("x", j+1), n, func(row int) float64 {
			c.standard[row] = m.NormFloat64()
			return c.middle + c.unit*c.standard[row]
		})
		columns = append(columns, c)
	}
	return columns
}

// plane plants a constant and a slope in each column, of about some size in their units, and returns its height at a row.
func (m *maker) plane(columns []rawColumn, size float64, constant string, slope func(j int) string) func(row int) float64 {
	level, slopes := size*m.NormFloat64()/2, make([]float64, len(columns))
	m.truth[constant] = level
	for j, c := range columns {
		slopes[j] = size * m.NormFloat64()
		m.truth[slope(j+1)] = slopes[j] / c.unit
		m.truth[constant] -= slopes[j] / c.unit * c.middle
	}
	return func(row int) float64 {
		height := level
		for j, c := range columns {
			height += slopes[j] * c.standard[row]
		}
		return height
	}
}
