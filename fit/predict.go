package fit

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/model"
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
	Name string
	// Meaning says what Fitted is, such as "median", unless it is the mean.
	Meaning string
	// Limited says that the response is censored or truncated, so that its residuals would mislead.
	Limited                          bool
	Observed                         []float64 // nil if the table lacks the response
	Fitted, Lower, Upper             []float64
	PredictionLower, PredictionUpper []float64
	// Population is the curve with all random effects at their centres, or nil if there are none.
	Population []float64
	// Under correlated noise Fitted is the mean given the data, and Formula is the formula's part of that. Whitened
	// then has residuals that are independent and standard normal, if the model holds. Otherwise both are nil.
	Formula, Whitened []float64
	// Spread is the standard deviation that a normal likelihood or one of counts gives the response, or nil.
	Spread []float64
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
	if r.HasGroups() {
		return predictGroups(ctx, r, t)
	}
	if r.Error != "" {
		return nil, errors.New(r.Error)
	}
	if slices.ContainsFunc(r.Parameters, func(p Parameter) bool { return !p.Value.Exists() }) {
		return nil, errors.New("the result has no values for its parameters, so there is nothing to predict from")
	}
	f, err := newForecaster(r, t)
	if err != nil {
		return nil, err
	}
	prediction := &Prediction{Rows: f.Rows, Terms: f.terms(ctx, f.Forecast), Definitions: f.Definitions(f.x)}
	for i, statement := range f.Statements(f.x) {
		prediction.Curves = append(prediction.Curves, f.curve(ctx, i, statement))
	}
	if r.Effects != nil {
		centre := slices.Clone(f.x)
		for _, slot := range r.Effects.Members {
			centre[slot] = 0
		}
		for i, statement := range f.Statements(centre) {
			prediction.Curves[i].Population = statement.Expected
		}
	}
	if prediction.Classes, err = f.classify(ctx); err != nil {
		return nil, err
	}
	return prediction, ctx.Err()
}

// Periods returns, in order, those that the formula shows the waves of a curve of [Predict] to have along a column.
func Periods(r *Result, t *table.Table, curve int, column string) []float64 {
	f, err := newForecaster(r, t)
	i := slices.Index(r.Columns, column)
	if err != nil || i < 0 || curve >= len(f.Statements(f.x)) {
		return nil
	}
	return f.Periods(curve, r.Schema.Columns[i].Place, f.x)
}

// A forecaster evaluates a model on some rows, at a result's values and draws.
type forecaster struct {
	*model.Forecast
	result *Result
	x      []float64
	draws  [][]float64
}

func newForecaster(r *Result, t *table.Table) (*forecaster, error) {
	return newForecasterBy(r, t, func(*model.Layout) {})
}

// newForecasterBy changes the result's layout first.
func newForecasterBy(r *Result, t *table.Table, change func(*model.Layout)) (*forecaster, error) {
	layout, err := r.layout()
	if err != nil {
		return nil, err
	}
	change(&layout)
	if t == nil {
		return nil, errors.New("a prediction needs a data file")
	}
	f := &forecaster{result: r, draws: slices.Concat(r.Sampling.Draws...)}
	for _, p := range r.Parameters {
		f.x = append(f.x, float64(p.Value))
	}
	if r.Effects != nil {
		f.x = r.Effects.Standard
	}
	if slices.ContainsFunc(f.draws, func(draw []float64) bool { return len(draw) < len(f.x) }) {
		return nil, errors.New("the result's draws do not match its parameters, so it is damaged")
	}
	f.Forecast, err = layout.Bind(t)
	return f, err
}

func (f *forecaster) blank() []float64 { return slices.Repeat([]float64{math.NaN()}, len(f.Rows)) }

// terms returns each row's fᵢ or, over draws, the negative log of its mean density.
func (f *forecaster) terms(ctx context.Context, rows *model.Forecast) []float64 {
	terms := rows.Terms(f.x)
	if len(f.draws) == 0 || !f.result.Options.Posterior {
		return terms
	}
	rows.TermsAt(ctx, f.draws, func(first int, values [][][]float64) {
		mean := make([]float64, len(values[0][0]))
		centre := terms[first:][:len(mean)]
		for _, draw := range values {
			kernel.Sub(draw[0], centre, draw[0])
			kernel.Exp(draw[0], draw[0], 1)
			kernel.AddScaled(mean, draw[0], 1/float64(len(f.draws)), mean)
		}
		kernel.Log(mean, mean)
		kernel.Sub(centre, centre, mean)
	})
	return terms
}

func (f *forecaster) curve(ctx context.Context, statement int, s model.Statement) Curve {
	c := Curve{Name: s.Name, Meaning: s.Meaning, Limited: s.Limited, Fitted: s.Expected, Parts: s.Parts, Spread: s.Spread,
		Lower: f.blank(), Upper: f.blank(), PredictionLower: f.blank(), PredictionUpper: f.blank()}
	if slices.ContainsFunc(s.Observed, func(v float64) bool { return !math.IsNaN(v) }) {
		c.Observed = s.Observed
	}
	switch {
	case s.Whitened != nil:
		f.condition(ctx, &c, statement, s)
	case len(f.draws) > 0:
		f.bandsFromDraws(ctx, &c, statement)
	case f.hasCovariance():
		f.bandsFromCovariance(ctx, &c, statement, s)
	}
	return c
}

func (f *forecaster) hasCovariance() bool {
	return f.result.Factored != nil || f.result.HasStatistics() && len(f.result.Covariance) == len(f.x)
}

// classify gives each row the class under which its term is least.
func (f *forecaster) classify(ctx context.Context) (*Classes, error) {
	schema := f.result.Schema
	i := slices.IndexFunc(schema.Columns, func(use ColumnUse) bool { return len(use.Classes) > 0 })
	if i < 0 {
		return nil, nil
	}
	response := schema.Columns[i]
	observed, err := f.Column(response.Place)
	if err != nil {
		return nil, err
	}
	classes := &Classes{Values: response.Classes, Predicted: f.blank(), Observed: slices.Clone(observed)}
	least := slices.Repeat([]float64{math.Inf(1)}, len(f.Rows))
	for _, class := range classes.Values {
		supposed, err := f.Supposing(response.Place, class)
		if err != nil {
			return nil, err
		}
		terms := f.terms(ctx, supposed)
		for row, term := range terms {
			if term < least[row] {
				least[row], classes.Predicted[row] = term, class
			}
		}
		if schema.Response != "" {
			kernel.Exp(terms, terms, -1)
			classes.Probabilities = append(classes.Probabilities, terms)
		}
	}
	classes.score()
	return classes, nil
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
