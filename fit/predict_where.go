package fit

import (
	"context"
	"slices"

	"github.com/langevin/langevin/table"
)

// PredictAmong is [Predict] for a table that was chosen from a larger one, whose other rows still give their doses and covariates to differential equations.
func PredictAmong(ctx context.Context, r *Result, t, chosen *table.Table) (*Prediction, error) {
	if t == chosen || !r.representative().Schema.hasHistory() {
		return Predict(ctx, r, chosen)
	}
	prediction, err := Predict(ctx, r, t)
	if err != nil {
		return nil, err
	}
	among := map[table.Place]int{}
	for row := range chosen.Len() {
		among[chosen.Place(row)] = row
	}
	var kept, rows []int
	for i, row := range prediction.Rows {
		if own, meets := among[t.Place(row)]; meets {
			kept, rows = append(kept, i), append(rows, own)
		}
	}
	prediction.keep(kept)
	prediction.Rows = rows
	return prediction, nil
}

func (s Schema) hasHistory() bool {
	return s.History || slices.ContainsFunc(s.Columns, func(use ColumnUse) bool { return use.Amount })
}

// keep leaves some of the entries in each slice of values.
func (p *Prediction) keep(entries []int) {
	all := []*[]float64{&p.Terms}
	for i := range p.Curves {
		c := &p.Curves[i]
		all = append(all, &c.Observed, &c.Fitted, &c.Lower, &c.Upper, &c.PredictionLower, &c.PredictionUpper, &c.Population, &c.Spread, &c.Formula, &c.Whitened)
		for k := range c.Parts {
			all = append(all, &c.Parts[k])
		}
	}
	for i := range p.Definitions {
		all = append(all, &p.Definitions[i].Numbers)
	}
	if c := p.Classes; c != nil {
		all = append(all, &c.Predicted, &c.Observed)
		for k := range c.Probabilities {
			all = append(all, &c.Probabilities[k])
		}
	}
	for _, values := range all {
		if whole := *values; whole != nil {
			*values = make([]float64, len(entries))
			for i, entry := range entries {
				(*values)[i] = whole[entry]
			}
		}
	}
	if p.Classes != nil {
		p.Classes.score()
	}
}
