package model

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/table"
)

// Forecast is a layout bound to some rows, and is read row by row. Its methods take a point with a value for each of
// the layout's parameters, and return a value for each of Rows, which is NaN where it does not exist.
type Forecast struct {
	// Rows lists those of the table that have every predictor.
	Rows []int
	// Weights come from the column of sigmas or weights, and are 1 if the model has none.
	Weights []float64
	// NonReadings says which rows of the table are records that have no response. It is nil unless the model has doses(…).
	NonReadings []bool

	model                *Model
	given                *Forecast // on whose rows correlated noise is conditioned
	truncated, simulated bool
	order                []int32
	counted              int
	treatment            lower.Treatment
	wholeCorrelations    bool
	fit                  lower.Fitted
	view                 view
	unobserved           []bool
	lowered              *lower.RowWise
	slots                []int // of each lowered parameter in the layout, or else one of the following
}

// These stand for a member that the fit never saw.
const (
	unknown   = -1
	newEffect = -2 // a random one
)

// Bind finds the layout's columns in a table by name. The table may lack responses and weights.
func (l Layout) Bind(t *table.Table) (*Forecast, error) { return l.bind(t, nil, 0) }

// bind takes an order as lowering does.
func (l Layout) bind(t *table.Table, order []int32, counted int) (f *Forecast, err error) {
	if t, err = l.Model.numbered(t); err != nil {
		return nil, err
	}
	t, nonReadings, err := l.Model.withoutNonReadings(t, l.Model.source.Header(t.Names()))
	if err != nil {
		return nil, err
	}
	f = &Forecast{NonReadings: nonReadings, order: order, counted: counted, model: l.Model, truncated: l.Truncated, simulated: l.Simulated, view: view{Table: t, columns: l.Columns, header: lower.NewHeader(t.Names()), groupings: l.Groupings, supposedPlace: -1}}
	f.view.groupings = append(slices.Clip(l.Groupings), l.Model.source.GroupingsOfNoise()...)
	if l.Standardised {
		f.treatment, f.wholeCorrelations = lower.Standardised, l.WholeCorrelations
	}
	if f.fit, err = l.fitted(); err != nil {
		return nil, err
	}
	for _, step := range [...]func() error{f.chooseRows, f.weigh, f.lower} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if order != nil {
		f.Rows, f.unobserved = f.Rows[:counted], f.unobserved[:counted]
	}
	return f, f.follow(l)
}

// Forecast returns that of the problem's own rows.
func (p *Problem) Forecast() (*Forecast, error) {
	t, order := p.arranged()
	f, err := p.Layout().bind(t, order, p.table.Len())
	if err == nil {
		f.lowered.Module.Data.Until = p.until
	}
	return f, err
}

// Supposing returns the forecast in which every row has a class as its response, which is the column at a place of the layout.
func (f *Forecast) Supposing(place int, class float64) (*Forecast, error) {
	other := *f
	other.view.supposedPlace, other.view.supposed = place, slices.Repeat([]float64{class}, f.view.Len())
	return &other, other.lower()
}

// Column returns the numbers in the column at a place of the layout. The caller must not change them.
func (f *Forecast) Column(place int) ([]float64, error) { return f.view.Numbers(place) }

func (f *Forecast) chooseRows() error {
	var predictors []string
	incomplete, err := f.view.missing(func(c Column) bool {
		if c.Predictor && !c.Amount {
			predictors = append(predictors, c.Name)
		}
		return c.Predictor && !c.Amount && (c.Labels != nil || !f.model.source.KeepsGaps())
	})
	if err != nil {
		return err
	}
	isDose := f.model.source.DoseRows(f.view.Table, f.model.source.Header(f.view.Names()))
	var labelled []int
	for _, c := range f.view.columns {
		if place, found := f.view.header.Place(c.Name); found && c.Labels != nil && c.Predictor && !slices.Contains(c.Labels, "") {
			labelled = append(labelled, place)
		}
	}
	if err := checkDoses(f.view.Table, isDose, labelled); err != nil {
		return err
	}
	for row, skip := range incomplete {
		if !skip || isDose != nil && isDose[row] {
			f.Rows = append(f.Rows, row)
		}
	}
	const shown = 8
	switch {
	case f.Rows == nil && len(predictors) > shown:
		return emptyError{fmt.Errorf("no row has a value for each of the %d predictors", len(predictors))}
	case f.Rows == nil:
		return emptyError{fmt.Errorf("no row has a value for each of %s", strings.Join(predictors, ", "))}
	case len(f.Rows) < f.view.Len():
		f.view.Table = f.view.Subset(f.Rows)
	}
	return nil
}

func (f *Forecast) weigh() (err error) {
	if f.Weights, err = f.model.options.rowWeights(&f.view, f.fit.Header); f.Weights == nil {
		f.Weights = slices.Repeat([]float64{1}, len(f.Rows))
	}
	if f.model.options.Covariance != nil { // which says nothing of other rows
		kernel.Fill(f.Weights, math.NaN())
	}
	return err
}

func (f *Forecast) lower() (err error) {
	if f.unobserved, err = f.view.missing(func(c Column) bool { return c.Response || f.model.source.KeepsGaps() }); err != nil {
		return err
	}
	settings := f.model.options.settings(f.Weights)
	settings.WholeCorrelations, settings.Simulated = f.wholeCorrelations, f.simulated
	settings.Treatment, settings.Order, settings.Counted = f.treatment, f.order, f.counted
	if f.truncated {
		settings.Where = f.model.where
	}
	if f.lowered, err = f.model.source.RowWise(f.fit, &f.view, f.unobserved, settings); err != nil {
		return err
	}
	f.slots = translate(f.lowered.Names, f.fit.Parameters)
	for _, i := range f.lowered.Effects {
		if f.slots[i] == unknown {
			f.slots[i] = newEffect
		}
	}
	return nil
}

// point returns x in the order of the lowered parameters. New effects are at their centres, unless x has them after the parameters.
func (f *Forecast) point(x []float64) []float64 {
	point := slices.Repeat([]float64{math.NaN()}, len(f.slots))
	drawn := x[min(len(f.fit.Parameters), len(x)):]
	for i, slot := range f.slots {
		switch {
		case 0 <= slot && slot < len(x):
			point[i] = x[slot]
		case slot == newEffect && len(drawn) > 0:
			point[i], drawn = drawn[0], drawn[1:]
		case slot == newEffect:
			point[i] = 0
		}
	}
	return point
}

func (f *Forecast) at(x []float64, ids ...graph.ID) [][]float64 {
	return f.lowered.Module.Evaluate(f.point(x), ids...)
}

func (f *Forecast) whereObserved(values []float64) []float64 {
	for row, unobserved := range f.unobserved {
		if unobserved {
			values[row] = math.NaN()
		}
	}
	return values
}

// Terms returns each row's fᵢ, unweighted. Under correlated noise that is given all the other rows.
func (f *Forecast) Terms(x []float64) []float64 { return f.whereObserved(f.at(x, f.lowered.Term)[0]) }

// Definitions returns those that use a column.
func (f *Forecast) Definitions(x []float64) (columns []table.Column) {
	for _, d := range f.lowered.Definitions {
		values := f.at(x, d.Value)[0]
		if f.needsResponse(d.Value) {
			values = f.whereObserved(values)
		}
		columns = append(columns, table.Column{Name: d.Name, Numbers: values})
	}
	return columns
}

// needsResponse reports whether a node reads a column that a left side does.
func (f *Forecast) needsResponse(id graph.ID) bool {
	g := f.lowered.Module.Graph
	read := g.Reach(nil, id)
	isShared := func(part graph.ID) bool { return g.At(part).Op == graph.Column && slices.Contains(read, part) }
	return slices.ContainsFunc(f.lowered.Curves, func(c lower.RowCurve) bool {
		return slices.ContainsFunc(g.Reach(nil, c.Observed), isShared)
	})
}

// Statement is a ~ statement with a centre, at one point.
type Statement struct {
	Name string
	// Meaning says what Expected is, such as "median", unless it is the mean. Limited says that the response is censored or truncated.
	Meaning string
	Limited bool
	// IsSquares says that it is fitted by least squares, so that no parameter tells its noise.
	IsSquares bool
	// Range has the least and the greatest value that Expected can take.
	Range [2]float64
	Curve
	// Parts are the terms that add up to Expected, one for each turn of a sum.
	Parts [][]float64
	// Noise is the standard deviation of a normal likelihood, or nil. Spread is the same, or else that of counts.
	Noise, Spread []float64
	// Whitened is nil unless the noise is correlated. It then has residuals that are independent and standard normal, and Expected is the formula's part alone.
	Whitened []float64
}

// ResponseCount counts the ~ and loglik statements. A complex one counts twice.
func (f *Forecast) ResponseCount() int { return f.lowered.Responses }

// Statements returns those that have a centre. Other methods take a statement by its place here.
func (f *Forecast) Statements(x []float64) (statements []Statement) {
	for _, c := range f.lowered.Curves {
		values := f.at(x, append([]graph.ID{c.Observed, c.Expected}, c.Parts...)...)
		s := Statement{Name: c.Name, Meaning: c.Meaning, Limited: c.Limited, IsSquares: c.IsSquares, Range: c.Range, Curve: Curve{f.whereObserved(values[0]), values[1]}, Parts: values[2:]}
		if c.Noise != graph.None {
			s.Noise = f.at(x, c.Noise)[0]
		}
		s.Spread = s.Noise
		if c.Spread != graph.None {
			s.Spread = f.at(x, c.Spread)[0]
		}
		if c.Correlation != nil {
			s.Whitened = f.whitened(c.Correlation, x)
		}
		statements = append(statements, s)
	}
	return statements
}

// Slopes visits each row with the slopes of a statement's centre in some of the parameters, and the variance that the
// random effects of a new group add to it. It visits none for a model of over 400 parameters that is not grouped.
func (f *Forecast) Slopes(ctx context.Context, statement int, x []float64, visit func(row int, parameters []int, slopes []float64, unseen float64)) {
	c := f.lowered.Curves[statement]
	if c.Slopes == nil {
		return
	}
	var gradient linalg.Sparse
	f.eachBlock(ctx, [][]float64{x}, append([]graph.ID{c.Expected}, c.Slopes...), func(first int, values [][][]float64) {
		centres, slopes := values[0][0], values[0][1:]
		for k := range centres {
			gradient.Slots, gradient.Slopes = gradient.Slots[:0], gradient.Slopes[:0]
			unseen := 0.0
			for i := range c.Sources {
				switch own := c.Sources[i].Slot(f.lowered.Module.Data.Indices, first+k); {
				case own < 0:
				case f.slots[own] == newEffect:
					unseen += slopes[i][k] * slopes[i][k]
				case f.slots[own] >= 0:
					gradient.Add(f.slots[own], slopes[i][k])
				}
			}
			visit(first+k, gradient.Slots, gradient.Slopes, unseen)
		}
	})
}

// A BlockVisitor gets values by point, then by quantity, then by row from first. It may change them.
type BlockVisitor func(first int, values [][][]float64)

// CentresAt visits blocks of rows with a statement's centre at many points, and then its noise if it has any.
func (f *Forecast) CentresAt(ctx context.Context, statement int, points [][]float64, visit BlockVisitor) {
	c := f.lowered.Curves[statement]
	ids := []graph.ID{c.Expected}
	if c.Noise != graph.None {
		ids = append(ids, c.Noise)
	}
	f.eachBlock(ctx, points, ids, visit)
}

// TermsAt visits blocks of rows with their terms at many points. Those of a row without a response mean nothing.
func (f *Forecast) TermsAt(ctx context.Context, points [][]float64, visit BlockVisitor) {
	f.eachBlock(ctx, points, []graph.ID{f.lowered.Term}, visit)
}

func (f *Forecast) eachBlock(ctx context.Context, points [][]float64, ids []graph.ID, visit BlockVisitor) {
	const mostCells, worthCompiling = 1 << 23, 1 << 16
	block := 136                                // a power of two would put one row of every point in the same few places of the cache
	if f.lowered.Module.Graph.HasProcedures() { // each block may cost as much as all
		block = max(block, min(len(f.Rows), mostCells/len(points)/len(ids)))
	}
	machine := f.lowered.Module.Lazy(func() vm.Spec { return vm.Spec{Lanes: ids, Hot: len(points)*len(f.Rows) > worthCompiling} })().NewMachine()
	values, ordered := make([][][]float64, len(points)), make([][]float64, len(points))
	for i, x := range points {
		ordered[i] = f.point(x)
		for range ids {
			values[i] = append(values[i], make([]float64, block))
		}
	}
	var rows vm.Batch
	for first := 0; first < len(f.Rows) && ctx.Err() == nil; first += block {
		rows.Range(first, min(block, len(f.Rows)-first))
		for i, x := range ordered {
			for k := range ids {
				values[i][k] = values[i][k][:rows.Len()]
			}
			machine.Run(&rows, x, values[i])
		}
		visit(first, values)
	}
}
