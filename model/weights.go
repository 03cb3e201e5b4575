package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table"
)

// ofColumns reads an option that is a column's header, or else an expression of columns.
func ofColumns(text string, header lower.Header) (*lower.Source, error) {
	place, notColumn := header.Find(text)
	if notColumn == nil && len(text) == 1 && header.Names[place] != text && strings.EqualFold(header.Names[place], text) { // s and S are two things
		return nil, fmt.Errorf("there is no column %s; did you mean %s?", text, header.Names[place])
	}
	if notColumn == nil {
		return lower.ParseExpression(fmt.Sprint("$", place+1))
	}
	if syntax.Quote(text) == text { // a plain name
		return nil, notColumn
	}
	source, err := lower.ParseExpression(text)
	if err != nil {
		return nil, fmt.Errorf("%w; nor is that an expression: %w", notColumn, err)
	}
	return source, nil
}

// valuesOf computes such an option for each row.
func valuesOf(text string, t lower.Table, header lower.Header) ([]float64, error) {
	source, err := ofColumns(text, header)
	if err != nil {
		return nil, err
	}
	all, err := memory.Make[float64](t.Len())
	if err != nil {
		return nil, err
	}
	return all, source.Values(t, header, func(first int, values []float64) error {
		copy(all[first:], values)
		return nil
	})
}

// weighing returns the text of the sigmas or the weights, or "".
func (o Options) weighing() string { return o.Sigma + o.Weights }

// weightOf converts one of its values.
func (o Options) weightOf(value float64) float64 {
	if o.Sigma != "" {
		return 1 / (value * value)
	}
	return value
}

// RowWeights returns the weight that Sigma or Weights gives each row of a table, or nil if neither is set.
func (o Options) RowWeights(t *table.Table) ([]float64, error) {
	return o.rowWeights(t, lower.NewHeader(t.Names()))
}

func (o Options) rowWeights(t lower.Table, header lower.Header) ([]float64, error) {
	if o.weighing() == "" {
		return nil, nil
	}
	values, err := valuesOf(o.weighing(), t, header)
	for row, value := range values {
		values[row] = o.weightOf(value)
	}
	return values, err
}

// sources returns the expressions of the options of weights and errors.
func (o Options) sources(header lower.Header) (sources []*lower.Source, err error) {
	for _, text := range append(slices.Sorted(maps.Values(o.SigmaX)), o.weighing()) {
		if text == "" {
			continue
		}
		source, err := ofColumns(text, header)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// needs returns the columns that those read.
func (o Options) needs(header lower.Header) (needs table.Selection, err error) {
	sources, err := o.sources(header)
	for _, source := range sources {
		own, err := source.Needs(header)
		if err != nil {
			return needs, err
		}
		needs = merge(needs, own)
	}
	return needs, err
}

// uncertain lists the predictors that have errors, and checks those.
func (p *Problem) uncertain() (all []lower.Uncertain, err error) {
	sigmas := p.model.options.SigmaX
	for _, name := range slices.Sorted(maps.Keys(sigmas)) {
		var u lower.Uncertain
		if u.Place, err = p.header.Find(name); err != nil {
			return nil, err
		}
		if !slices.Contains(p.needs.Numbers, u.Place) {
			return nil, option.Errorf("SigmaX", "the model does not use %s, so its error cannot count", name)
		}
		values, err := valuesOf(sigmas[name], p.table, p.header)
		if err != nil {
			return nil, err
		}
		if row := slices.IndexFunc(values, func(v float64) bool { return !(v >= 0) || v-v != 0 }); row >= 0 {
			return nil, fmt.Errorf("%v: the error of %s is %g, but must be 0 or more", p.table.Place(row), name, values[row])
		}
		u.Sigma, _ = ofColumns(sigmas[name], p.header) // it has been read once
		all = append(all, u)
	}
	return all, nil
}
