package model

import (
	"errors"
	"fmt"
	"math"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/table"
)

// chooseRows narrows the table to the rows that count, and finds their weights.
func (p *Problem) chooseRows() error {
	if p.table.Len() == 0 {
		return errors.New("the table has no rows")
	}
	if where := p.model.where; where != nil {
		needs, err := where.Needs(p.header)
		if err == nil {
			err = p.dropMissing(needs)
		}
		if err != nil {
			return err
		}
		rows, err := where.Rows(p.table, p.header)
		if err != nil {
			return fmt.Errorf("in the condition on rows: %w", err)
		}
		if len(rows) == 0 {
			return fmt.Errorf("no row meets the condition %s", p.model.options.Where)
		}
		p.table = p.table.Subset(rows)
	}
	if err := p.dropMissing(p.needs); err != nil {
		return err
	}
	return p.weigh()
}

// dropMissing leaves out, and counts, the rows that lack a value in one of the columns.
func (p *Problem) dropMissing(columns table.Selection) error {
	t := p.table
	var missing []bool
	var culprit string
	mark := func(place, row int) {
		if missing == nil {
			missing, culprit = make([]bool, t.Len()), t.Names()[place]
		}
		missing[row] = true
	}
	for _, place := range columns.Numbers {
		if t.Sparse() != nil && place > 0 {
			break // a sparse feature that is absent is 0
		}
		values, err := t.Numbers(place)
		if err != nil {
			return err
		}
		if !math.IsNaN(kernel.Sum(values)) {
			continue
		}
		for row, v := range values {
			if math.IsNaN(v) {
				mark(place, row)
			}
		}
	}
	for _, place := range columns.Labels {
		labels, err := t.Labels(place)
		if err != nil {
			return err
		}
		for row, code := range labels.Codes {
			if code < 0 {
				mark(place, row)
			}
		}
	}
	if missing == nil {
		return nil
	}
	var kept []int
	for row, drop := range missing {
		if drop {
			p.dropped = append(p.dropped, t.Line(row))
		} else {
			kept = append(kept, row)
		}
	}
	if kept == nil {
		return fmt.Errorf("every row lacks a value in %s or another column that the model uses", culprit)
	}
	p.table = t.Subset(kept)
	return nil
}

func (p *Problem) weigh() error {
	options := p.model.options
	name := options.Sigma + options.Weights
	if name == "" {
		return nil
	}
	place, err := p.header.Find(name)
	if err != nil {
		return err
	}
	values, err := p.table.Numbers(place)
	if err != nil {
		return err
	}
	var kept []int
	for row, v := range values {
		weight := v
		if options.Sigma != "" {
			if weight = 1 / (v * v); v <= 0 || weight == 0 || math.IsInf(weight, 0) {
				return fmt.Errorf("line %d: the sigma in %s is %g, but must be above 0, with a square that fits a float64", p.table.Line(row), name, v)
			}
		}
		if weight < 0 || math.IsInf(weight, 0) {
			return fmt.Errorf("line %d: the weight in %s is %g, but must be 0 or more", p.table.Line(row), name, v)
		}
		if weight > 0 {
			kept, p.weights = append(kept, row), append(p.weights, weight)
		}
	}
	if kept == nil {
		return fmt.Errorf("every weight in %s is 0", name)
	}
	if len(kept) < len(values) {
		p.table = p.table.Subset(kept)
	}
	return nil
}
