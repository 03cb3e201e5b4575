package model

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/formula/anatomy"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/noise"
	"github.com/langevin/langevin/table"
)

// KeptRows returns what a forecast of correlated noise needs of the fitted rows, as Layout.Kept. It is nil if the noise is independent,
// or if the mean depends on other rows too, so that a table must bring its own readings.
func (p *Problem) KeptRows() (columns []table.Column) {
	if !p.model.source.IsCorrelated() || !p.hasOwnMeans() {
		return nil
	}
	layout := p.Layout()
	v := &view{Table: p.Seen(), columns: layout.Columns, header: p.header, supposedPlace: -1}
	for _, c := range layout.Columns {
		own, _ := v.copyOf(c) // binding has read them
		columns = append(columns, own)
	}
	return columns
}

// hasOwnMeans reports whether each row's mean follows from that row alone.
func (p *Problem) hasOwnMeans() bool {
	_, amounts := p.model.source.Spared(p.header)
	return !p.model.source.JoinsMeans() && !p.model.source.HasRecords() && !p.model.source.HasHistory(p.header) && amounts == nil
}

// unnamedGroup is the one of all the rows of a table that lacks their column.
const unnamedGroup = "(a new group)"

func (v *view) copyOf(c Column) (column table.Column, err error) {
	column.Name = c.Name
	if c.Labels == nil {
		column.Numbers, err = v.Numbers(c.Place)
		return column, err
	}
	labels, err := v.Labels(c.Place)
	for _, code := range labels.Codes {
		column.Labels = append(column.Labels, "")
		if code >= 0 {
			column.Labels[len(column.Labels)-1] = labels.Levels[code]
		}
		if int(code) >= len(c.Labels) && labels.Levels[code] == "" {
			column.Labels[len(column.Labels)-1] = unnamedGroup
		}
	}
	return column, err
}

// follow sets the forecast on which correlated noise is conditioned: that of the kept rows, with these after them. A series that has readings of its own needs no others.
func (f *Forecast) follow(l Layout) error {
	f.given = f
	switch isOwn := l.Kept == nil || l.Model.source.GoesAlongRows() && slices.Contains(f.unobserved, false); {
	case l.Simulated || !l.Model.source.IsCorrelated():
		return nil
	case isOwn && !l.isStacked && slices.Contains(f.slots, newEffect) && slices.Contains(f.unobserved, false):
		return errors.New("a new group's readings would tell of its random effects as well as of its noise, which a prediction cannot part; fit them with the other rows, or leave the readings out")
	case isOwn:
		return nil
	}
	var stacked []table.Column
	for i, c := range l.Columns[:min(len(l.Columns), len(l.Kept))] {
		own, err := f.view.copyOf(c)
		if err != nil {
			return err
		}
		if c.Response && !c.Predictor && c.Labels == nil {
			own.Numbers = slices.Repeat([]float64{math.NaN()}, len(f.Rows))
		}
		stacked = append(stacked, table.Column{Name: c.Name, Verbatim: true, Numbers: slices.Concat(l.Kept[i].Numbers, own.Numbers), Labels: slices.Concat(l.Kept[i].Labels, own.Labels)})
	}
	t, err := table.New(stacked...)
	l.Kept, l.isStacked = nil, true
	if err == nil {
		f.given, err = l.Bind(t)
	}
	return err
}

// Conditional is a statement with correlated noise, given the data.
type Conditional struct {
	// Mean is the formula's and the noise's together. OfMean is its variance, and OfReading that of a new reading.
	Mean, OfMean, OfReading []float64
}

// A factored statement is its noise at one point.
type factored struct {
	noise.Factor
	means, residuals, independent []float64
}

// factorise borrows a factor, until done is called.
func (f *Forecast) factorise(c *lower.Correlation, x []float64) (_ factored, done func()) {
	process, inputs := f.lowered.Noise(c)
	values := f.at(x, append([]graph.ID{c.Mean, c.Residuals, c.Independent}, inputs...)...)
	factor := process.Borrow()
	factor.Factorise(f.lowered.Module.Data.Until, values[3:])
	return factored{factor, values[0], values[1], values[2]}, func() { process.Return(factor) }
}

// Conditional returns a statement whose noise is correlated, with or without its variances. In a series along the rows, one that has a reading is predicted from those before.
func (f *Forecast) Conditional(statement int, x []float64, withVariances bool) Conditional {
	given := f.given
	c, n := given.lowered.Curves[statement].Correlation, len(given.Rows)
	at, done := given.factorise(c, x)
	defer done()
	var variances []float64
	if withVariances {
		variances = make([]float64, n)
	}
	all := Conditional{make([]float64, n), make([]float64, n), make([]float64, n)}
	at.Condition(all.Mean, variances, at.residuals)
	if c.AlongRows {
		innovations, spreads := make([]float64, n), make([]float64, n)
		at.Innovations(innovations, at.residuals)
		at.Spreads(spreads)
		for row, isUnobserved := range given.unobserved {
			if !isUnobserved {
				all.Mean[row], all.OfReading[row] = at.residuals[row]-innovations[row], spreads[row]*spreads[row]
			} else if withVariances {
				all.OfReading[row] = variances[row]
			}
		}
	}
	for row, mean := range at.means {
		all.Mean[row] += mean
		if withVariances && !c.AlongRows {
			all.OfMean[row], all.OfReading[row] = variances[row], variances[row]+at.independent[row]*at.independent[row]
		}
	}
	first := n - len(f.Rows)
	return Conditional{all.Mean[first:], all.OfMean[first:], all.OfReading[first:]}
}

// whitened returns each row's innovation over its spread, among the forecast's own rows.
func (f *Forecast) whitened(c *lower.Correlation, x []float64) []float64 {
	at, done := f.factorise(c, x)
	defer done()
	innovations, spreads := make([]float64, len(f.Rows)), make([]float64, len(f.Rows))
	at.Innovations(innovations, at.residuals)
	at.Spreads(spreads)
	for row, spread := range spreads {
		innovations[row] /= spread
	}
	return f.whereObserved(innovations)
}

func (f *Forecast) drawCorrelated(c *lower.Correlation, x []float64, random *rand.Rand) []float64 {
	at, done := f.factorise(c, x)
	defer done()
	innovations, values := make([]float64, len(f.Rows)), make([]float64, len(f.Rows))
	at.Spreads(innovations)
	for row := range innovations {
		innovations[row] *= random.NormFloat64()
	}
	at.Colour(values, innovations)
	for row, mean := range at.means {
		values[row] += mean
	}
	return values
}

// WithCorrelatedNoise returns the model's text with noise that fades along a column, or along the rows if that is "". The groups of by, unless that is "", are independent.
// It returns "" if the model is not one statement with normal noise.
func (p *Problem) WithCorrelatedNoise(along, by string) string {
	o := p.model.options
	if o.Weights != "" || o.Loss != Squares || o.SigmaX != nil || o.Covariance != nil {
		return ""
	}
	sigma := o.Sigma
	if _, err := p.header.Find(sigma); err == nil {
		sigma = Quote(sigma)
	}
	return p.model.source.WithCorrelatedNoise(p.header, along, by, sigma)
}

// HasLeftOut reports whether a row can be left out and predicted from the others, which gives the Terms of a Forecast.
func (p *Problem) HasLeftOut() bool {
	return !p.model.source.JoinsMeans() && !p.model.source.HasRecords() && p.model.options.Covariance == nil
}

// MissedWave returns the period of a steady wave that correlated noise leaves in the residuals at x, or 0.
// IsWithinReach says that the noise is a series which could itself have such a wave, at the very edge of its region.
func (p *Problem) MissedWave(x []float64) (period float64, isWithinReach bool) {
	const pair = 2 // of roots, above and below
	for _, r := range p.binding.Looped.Responses {
		if r.Correlation == nil {
			continue
		}
		if line, found := anatomy.FindLine(p.binding.Looped, r, x); found {
			isShort := func(p lower.Polynomial) bool { return len(p.Coefficients) < pair }
			return line.Period, r.Correlation.AlongRows && !slices.ContainsFunc(r.Correlation.Polynomials, isShort)
		}
	}
	return 0, false
}
