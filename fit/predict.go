package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/table"
)

// Prediction is a result evaluated on a table. Each slice has an entry for each of Rows, which is NaN where it does not exist.
type Prediction struct {
	// Rows lists those of the table that have every predictor.
	Rows []int
	// Curves has one for each ~ statement with a centre.
	Curves []Curve
	// Terms is each row's fᵢ, unweighted; for a likelihood, its negative log density.
	Terms []float64
	// Definitions are those that use a column.
	Definitions []table.Column
	// Classes is nil unless the model is a classifier.
	Classes *Classes
}

// Curve is one ~ statement, with 95% bands for its mean and for a new observation.
type Curve struct {
	Name                             string
	Observed                         []float64 // nil if the table lacks the response
	Fitted, Lower, Upper             []float64
	PredictionLower, PredictionUpper []float64
	// Parts are the terms that add up to Fitted, one for each turn of a sum.
	Parts [][]float64
}

// Classes is what a classifier makes of each row.
type Classes struct {
	Values []float64
	// Probabilities has a slice for each of Values. It is nil unless the model is a likelihood.
	Probabilities       [][]float64
	Predicted, Observed []float64
	// Accuracy is the share of the rows with a response in which it is predicted.
	Accuracy float64
}

// Predict evaluates a result on a table, which may order its columns differently from the
// fitted one, and lack the response. After Sample, it averages over the draws.
// A result with groups predicts each row from its own.
func Predict(ctx context.Context, r *Result, t *table.Table) (*Prediction, error) {
	if r.Groups != nil {
		return predictGroups(ctx, r, t)
	}
	if r.Error != "" {
		return nil, errors.New(r.Error)
	}
	if slices.ContainsFunc(r.Parameters, func(p Parameter) bool { return !p.Value.Exists() }) {
		return nil, errors.New("the result has no values for its parameters, so there is nothing to predict from")
	}
	c, err := newReplica(r, t)
	if err != nil {
		return nil, err
	}
	f, err := c.newForecaster(ctx, math.NaN())
	if err != nil {
		return nil, err
	}
	prediction := &Prediction{Rows: c.rows, Terms: f.whereKnown(f.terms())}
	for _, d := range f.Definitions {
		values := f.at(f.points[0], d.Value)[0]
		if f.needsResponse(d.Value) {
			values = f.whereKnown(values)
		}
		prediction.Definitions = append(prediction.Definitions, table.Column{Name: d.Name, Numbers: values})
	}
	for _, curve := range f.Curves {
		prediction.Curves = append(prediction.Curves, f.curve(curve))
	}
	if prediction.Classes, err = c.classify(ctx); err != nil {
		return nil, err
	}
	return prediction, ctx.Err()
}

// A forecaster evaluates a replica's model at a result's parameters.
type forecaster struct {
	*replica
	*lower.RowWise
	ctx    context.Context
	points [][]float64 // the result's values, and then any draws
	places []int       // of each parameter in the result, or -1
	batch  vm.Batch
}

func (c *replica) newForecaster(ctx context.Context, class float64) (*forecaster, error) {
	p, err := c.bind(class)
	if err != nil {
		return nil, err
	}
	binding, _ := bindingOf(p)
	f := &forecaster{replica: c, RowWise: binding.RowWise(), ctx: ctx}
	f.batch.Range(0, len(c.rows))
	saved := make([][]float64, 1)
	place := make(map[string]int, len(c.result.Parameters))
	for i, parameter := range c.result.Parameters {
		place[parameter.Name], saved[0] = i+1, append(saved[0], float64(parameter.Value))
	}
	saved = append(saved, slices.Concat(c.result.Sampling.Draws...)...)
	for _, name := range p.Parameters() {
		f.places = append(f.places, place[name]-1)
	}
	for _, values := range saved {
		if len(values) < len(saved[0]) {
			return nil, errors.New("the result's draws do not match its parameters, so it is damaged")
		}
		x := slices.Repeat([]float64{math.NaN()}, len(f.places))
		for i, at := range f.places {
			if at >= 0 {
				x[i] = values[at]
			}
		}
		f.points = append(f.points, x)
	}
	return f, nil
}

func (f *forecaster) at(x []float64, ids ...graph.ID) [][]float64 {
	return f.Module.EvaluateOn(&f.batch, x, ids...)
}

func (f *forecaster) blank() []float64 { return slices.Repeat([]float64{math.NaN()}, len(f.rows)) }

func (f *forecaster) whereKnown(values []float64) []float64 {
	for row := range values {
		if !f.isKnown(row) {
			values[row] = math.NaN()
		}
	}
	return values
}

// needsResponse reports whether a node reads a column that a left side does.
func (f *forecaster) needsResponse(id graph.ID) bool {
	g := f.Module.Graph
	return slices.ContainsFunc(f.Curves, func(c lower.RowCurve) bool {
		return slices.ContainsFunc(g.Reach(nil, c.Observed), func(part graph.ID) bool {
			return g.At(part).Op == graph.Column && slices.Contains(g.Reach(nil, id), part)
		})
	})
}

// eachBlock runs some nodes at each of points, a block of rows at a time. Values are by point, then by node.
func (f *forecaster) eachBlock(points [][]float64, ids []graph.ID, visit func(first int, values [][][]float64)) {
	const block = 136 // a power of two would put one row of every point in the same few places of the cache
	machine := f.Module.Lazy(func() vm.Spec { return vm.Spec{Lanes: ids} })().NewMachine()
	values := make([][][]float64, len(points))
	var rows vm.Batch
	for first := 0; first < len(f.rows) && f.ctx.Err() == nil; first += block {
		rows.Range(first, min(block, len(f.rows)-first))
		for i, x := range points {
			for len(values[i]) < len(ids) {
				values[i] = append(values[i], make([]float64, block))
			}
			for k := range ids {
				values[i][k] = values[i][k][:rows.Len()]
			}
			machine.Run(&rows, x, values[i])
		}
		visit(first, values)
	}
}

// terms returns each row's fᵢ or, over draws, the negative log of its mean density.
func (f *forecaster) terms() []float64 {
	terms, draws := f.at(f.points[0], f.Term)[0], f.points[1:]
	if len(draws) == 0 || !f.result.Options.Posterior {
		return terms
	}
	f.eachBlock(draws, []graph.ID{f.Term}, func(first int, values [][][]float64) {
		centre, mean := terms[first:][:len(values[0][0])], make([]float64, len(values[0][0]))
		for _, draw := range values {
			kernel.Sub(draw[0], centre, draw[0])
			kernel.Exp(draw[0], draw[0], 1)
			kernel.AddScaled(mean, draw[0], 1/float64(len(draws)), mean)
		}
		kernel.Log(mean, mean)
		kernel.Sub(centre, centre, mean)
	})
	return terms
}

func (f *forecaster) curve(from lower.RowCurve) Curve {
	values := f.at(f.points[0], append([]graph.ID{from.Observed, from.Expected}, from.Parts...)...)
	c := Curve{Name: from.Name, Observed: f.whereKnown(values[0]), Fitted: values[1], Parts: values[2:],
		Lower: f.blank(), Upper: f.blank(), PredictionLower: f.blank(), PredictionUpper: f.blank()}
	if !slices.ContainsFunc(c.Observed, func(v float64) bool { return !math.IsNaN(v) }) {
		c.Observed = nil
	}
	if len(f.points) > 1 {
		f.bandsFromDraws(&c, from)
	} else if f.result.HasStatistics() && len(f.result.Covariance) == len(f.result.Parameters) && from.Slopes != nil {
		f.bandsFromCovariance(&c, from)
	}
	return c
}

// classify gives each row the class under which its term is least.
func (c *replica) classify(ctx context.Context) (*Classes, error) {
	i := slices.IndexFunc(c.result.Schema.Columns, func(use ColumnUse) bool { return len(use.Classes) > 0 })
	if i < 0 {
		return nil, nil
	}
	n, response := len(c.rows), c.result.Schema.Columns[i]
	classes := &Classes{Values: response.Classes, Predicted: slices.Repeat([]float64{math.NaN()}, n), Observed: make([]float64, n)}
	least := slices.Repeat([]float64{math.Inf(1)}, n)
	for _, class := range classes.Values {
		f, err := c.newForecaster(ctx, class)
		if err != nil {
			return nil, err
		}
		terms := f.terms()
		for row, term := range terms {
			if term < least[row] {
				least[row], classes.Predicted[row] = term, class
			}
		}
		if c.result.Schema.Response != "" {
			kernel.Exp(terms, terms, -1)
			classes.Probabilities = append(classes.Probabilities, terms)
		}
	}
	observed, err := c.read(c.result.Columns[i], response)
	for k, row := range c.rows {
		if classes.Observed[k] = math.NaN(); !isMissing(observed, row) && observed.Numbers != nil {
			classes.Observed[k] = observed.Numbers[row]
		}
	}
	classes.score()
	return classes, err
}

func (c *Classes) score() {
	var right, known float64
	for row, observed := range c.Observed {
		if !math.IsNaN(observed) {
			known++
		}
		if observed == c.Predicted[row] {
			right++
		}
	}
	c.Accuracy = right / known
}
