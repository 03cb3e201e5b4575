package equivalence

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

const rows = 60

// plant returns the columns of a case, of which the first two are x and y.
func (c *Case) plant() ([]table.Column, error) {
	random := rand.New(rand.NewPCG(c.seed, 3))
	column := func(name string, value func(row int) float64) table.Column {
		numbers := make([]float64, rows)
		for row := range numbers {
			numbers[row] = value(row)
		}
		return table.Column{Name: name, Numbers: numbers}
	}
	uniform := func(int) float64 { return random.Float64() }
	columns := []table.Column{
		column("x", func(row int) float64 { return 10 * (float64(row) + 0.25 + random.Float64()/2) / rows }),
		column("y", uniform), column("z1", uniform), column("z2", uniform), column("z3", uniform),
		column("row", func(row int) float64 { return float64(row) }),
		{Name: "g", Labels: slices.Repeat([]string{"p", "q", "r"}, rows/3)},
	}
	columns = append(columns, column("z4", func(row int) float64 {
		return normal(random, 3*math.Exp(-math.Pow((columns[0].Numbers[row]-7)/0.5, 2)))
	}))
	marks := table.Column{Name: "mark", Labels: make([]string, rows)}
	for row, z := range columns[4].Numbers {
		if z > censoredFrom {
			marks.Labels[row] = "over"
		}
	}
	columns = append(columns, marks, column("site", func(row int) float64 { return float64(row % sites) }))
	var readings []int
	amounts := column("AMT", func(int) float64 { return math.NaN() })
	for row := range rows {
		if c.has(dosed) && row%(rows/3) == 0 {
			amounts.Numbers[row], columns[1].Numbers[row], columns[7].Numbers[row] = 1, math.NaN(), math.NaN()
		} else {
			readings = append(readings, row)
		}
	}
	if c.has(dosed) {
		columns = append(columns, table.Column{Name: timeColumn, Numbers: columns[0].Numbers}, amounts)
	}
	mean := *c
	mean.feature = feature{term: c.term, statements: c.curveStatements + "; y ~ MEAN"}
	p, err := mean.bind(plain, columns)
	if err != nil {
		return nil, err
	}
	for i, centre := range p.Curves(c.truthFor(p), langevin.Rows{Count: len(readings)})[0].Expected {
		row := readings[i]
		columns[1].Numbers[row] = c.draw(random, centre)
		if c.has(gapped) && row%7 == 3 {
			columns[1].Numbers[row] = math.NaN()
		}
	}
	return columns, nil
}

// truthFor returns the planted values of the parameters of a problem that is spelt plainly. One that the model adds is the noise.
func (c *Case) truthFor(p *model.Problem) (x []float64) {
	for _, name := range p.Parameters() {
		q, isPlanted := c.parameters[name]
		if !isPlanted {
			q.value = scatter
		}
		x = append(x, q.value)
	}
	return x
}

// timeColumn is x again, under the name that records of doses need.
const timeColumn = "TIME"

// groupColumn tells a case's own rows from the others of a spelling that has groups.
const groupColumn = "part"

// columnsOf returns some planted columns as a spelling has them.
func (c *Case) columnsOf(s spelling, planted []table.Column) []table.Column {
	columns := slices.Clone(planted)
	for i, unit := range [...]float64{s.xUnit, s.yUnit} {
		columns[i] = table.Column{Name: s.headerOf(planted[i].Name)}
		for _, v := range planted[i].Numbers {
			columns[i].Numbers = append(columns[i].Numbers, v*unit)
		}
	}
	if i := slices.IndexFunc(columns, func(c table.Column) bool { return c.Name == timeColumn }); i >= 0 {
		columns[i].Numbers = columns[0].Numbers
	}
	if s.groups > 0 {
		for i := range columns {
			columns[i].Numbers, columns[i].Labels = repeated(columns[i].Numbers, s.groups), repeated(columns[i].Labels, s.groups)
		}
		parts := table.Column{Name: groupColumn}
		for row := range rows * s.groups {
			parts.Labels = append(parts.Labels, "part "+strconv.Itoa(row/rows))
		}
		columns = append(columns, parts)
	}
	for i := 0; s.shuffles && i < len(columns); i++ {
		columns[i].Numbers, columns[i].Labels = shuffled(columns[i].Numbers, c.seed), shuffled(columns[i].Labels, c.seed)
	}
	return columns
}

// repeated leaves nil as it is, by which a column shows its kind.
func repeated[T any](cells []T, times int) []T {
	if cells == nil {
		return nil
	}
	return slices.Repeat(cells, times)
}

func shuffled[T any](cells []T, seed uint64) []T {
	cells = slices.Clone(cells)
	rand.New(rand.NewPCG(seed, 4)).Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	return cells
}

func (c *Case) bind(s spelling, planted []table.Column) (*model.Problem, error) {
	m, t, err := c.compile(s, planted)
	if err != nil {
		return nil, err
	}
	return m.Bind(t)
}

func (c *Case) compile(s spelling, planted []table.Column) (*model.Model, *table.Table, error) {
	m, err := model.Compile(c.spell(s))
	if err != nil {
		return nil, nil, err
	}
	t, err := table.New(c.columnsOf(s, planted)...)
	return m, t, err
}
