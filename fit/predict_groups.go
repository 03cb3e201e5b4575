package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// predictGroups joins the groups' predictions, group after group. Those of a group that failed are left out.
func predictGroups(ctx context.Context, r *Result, t *table.Table) (all *Prediction, err error) {
	if t == nil {
		return nil, errors.New("a prediction needs a data file")
	}
	err = eachGroup(r, t, func(g *Result, rows []int) error {
		part, err := Predict(ctx, g, t.Subset(rows))
		if errors.Is(err, model.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		for k, row := range part.Rows {
			part.Rows[k] = rows[row]
		}
		all = all.join(part)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if all == nil {
		return nil, fmt.Errorf("%w: each lacks a predictor, or its group lacks a fit", model.ErrNoRows)
	}
	return all, nil
}

// eachGroup visits those of a table's groups that have a fit, with their rows.
func eachGroup(r *Result, t *table.Table, visit func(g *Result, rows []int) error) error {
	names, rows, err := split(t, r.By)
	if err != nil {
		return err
	}
	groups := make(map[string]*Result, r.GroupCount())
	for _, g := range r.allGroups() {
		groups[g.Group] = g
	}
	for i, name := range names {
		g := groups[name]
		if g == nil || g.Groups != nil {
			return fmt.Errorf("%v: the fit never saw %q in %s, so it has no parameters for it", t.Place(rows[i][0]), name, r.By)
		}
		if g.Error != "" {
			continue
		}
		if err := visit(g, rows[i]); err != nil {
			return fmt.Errorf("in the group %s: %w", name, err)
		}
	}
	return nil
}

func (p *Prediction) join(next *Prediction) *Prediction {
	if p == nil {
		return next
	}
	before := len(p.Rows)
	p.Rows = append(p.Rows, next.Rows...)
	extend := func(all *[]float64, more []float64) {
		for len(*all) < before {
			*all = append(*all, math.NaN())
		}
		*all = append(*all, more...)
		for len(*all) < len(p.Rows) {
			*all = append(*all, math.NaN())
		}
	}
	extend(&p.Terms, next.Terms)
	for i := range min(len(p.Definitions), len(next.Definitions)) {
		extend(&p.Definitions[i].Numbers, next.Definitions[i].Numbers)
	}
	for i := range min(len(p.Curves), len(next.Curves)) {
		a, b := &p.Curves[i], &next.Curves[i]
		a.Parts = nil
		if a.Observed != nil || b.Observed != nil {
			extend(&a.Observed, b.Observed)
		}
		if a.Population != nil || b.Population != nil {
			extend(&a.Population, b.Population)
		}
		if a.Formula != nil {
			extend(&a.Formula, b.Formula)
			extend(&a.Whitened, b.Whitened)
		}
		extend(&a.Fitted, b.Fitted)
		extend(&a.Lower, b.Lower)
		extend(&a.Upper, b.Upper)
		extend(&a.PredictionLower, b.PredictionLower)
		extend(&a.PredictionUpper, b.PredictionUpper)
	}
	if a, b := p.Classes, next.Classes; a != nil && b != nil {
		extend(&a.Predicted, b.Predicted)
		extend(&a.Observed, b.Observed)
		a.score()
		if !slices.Equal(a.Values, b.Values) {
			a.Probabilities = nil
		}
		for i := range min(len(a.Probabilities), len(b.Probabilities)) {
			extend(&a.Probabilities[i], b.Probabilities[i])
		}
	}
	return p
}
