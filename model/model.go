// Package model compiles the model language, which docs/language.md describes.
//
// Compile a model once, and bind it to any number of tables. Each binding is a
// [Problem], which is a langevin.Objective with exact derivatives and vector kernels.
package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table"
)

// Options say how a model meets its data. The zero value counts every row alike.
type Options struct {
	// Set overrides constants that the model defines.
	Set map[string]float64
	// Where is a condition that rows must meet, such as "dose > 0".
	Where string
	// Sigma is a column, or an expression of columns, that gives the standard deviations by which residuals are divided.
	Sigma string
	// Covariance is that of the noise, in place of Sigma. It has a row and a column for each row of the table, and must not change while the model is in use.
	Covariance [][]float64
	// Weights is one by which terms are multiplied. Rows of weight 0 are left out.
	Weights string
	// SigmaX gives such an expression for each predictor that has errors too. The fit is then by orthogonal distances.
	SigmaX map[string]string
	// Loss replaces the square of each residual. Scale is the residuals' scale, in whose
	// units it bends. Package fit estimates a Scale of 0; Bind takes it as 1.
	Loss  Loss
	Scale float64
	// Posterior reads y ~ e as y ~ normal(e, sigma), as a prior beside it would, so that F is a negative log density.
	Posterior bool
}

func (o Options) check() error {
	switch {
	case o.Sigma != "" && o.Weights != "":
		return option.Errorf("Weights", "give either sigma or weights, not both; a weight is 1/sigma²")
	case o.SigmaX != nil && o.weighing() == "":
		return option.Errorf("SigmaX", "errors in a predictor must be weighed against those of the response; give Options.Sigma too, if only as a number")
	case o.SigmaX != nil && o.Loss != Squares:
		return option.Errorf("SigmaX", "errors in a predictor cannot be combined with a robust loss")
	case !(o.Scale >= 0) || math.IsInf(o.Scale, 0):
		return option.Errorf("Scale", "the scale must be above 0, not %g", o.Scale)
	case o.Scale > 0 && o.Loss == Squares:
		return option.Errorf("Scale", "a scale is only for a robust loss")
	case int(o.Loss) >= len(losses):
		return option.Errorf("Loss", "unknown loss %d", o.Loss)
	}
	return o.checkCovariance()
}

func (o Options) settings(weights []float64) lower.Settings {
	return lower.Settings{Weights: weights, KnownNoise: o.StatesNoise(), Posterior: o.Posterior,
		Loss: lower.Loss(o.Loss), Threshold: cmp.Or(o.Scale, 1) * o.Loss.Constant()}
}

// Model is a compiled model. It is safe for concurrent use.
type Model struct {
	text       string
	options    Options
	source     *lower.Source
	where      *lower.Source
	countsRows bool
}

// Compile reads a model. Nil options work. A mistake gives an error with a caret under it.
func Compile(text string, opts *Options) (*Model, error) {
	m := &Model{text: text}
	if opts != nil {
		m.options = *opts
	}
	if len(m.options.SigmaX) == 0 {
		m.options.SigmaX = nil
	}
	if err := m.options.check(); err != nil {
		return nil, err
	}
	m.countsRows = m.options.countsRows(text)
	var err error
	if m.source, err = lower.Parse(text, m.options.Set); err != nil {
		return nil, err
	}
	if m.options.Covariance != nil {
		m.source.ExpectCovariance()
	}
	if m.options.Where != "" {
		if m.where, err = lower.ParseExpression(m.options.Where); err != nil {
			return nil, fmt.Errorf("in the condition on rows: %w", err)
		}
	}
	return m, nil
}

// String returns the model's text.
func (m *Model) String() string { return m.text }

// Options returns those that the model was compiled with.
func (m *Model) Options() Options { return m.options }

// Select says which of a file's columns the model needs. Give it to table.Options, and the others are not kept.
func (m *Model) Select(names []string) (table.Selection, error) {
	header := m.source.Header(m.namesFor(names))
	needs, err := m.needs(header)
	needs = merge(needs, m.Records(names))
	if err != nil || m.where == nil {
		return inFile(needs, names), err
	}
	more, err := m.where.Needs(header)
	return inFile(merge(needs, more), names), err
}

func (m *Model) needs(header lower.Header) (table.Selection, error) {
	needs, err := m.source.Needs(header)
	if err != nil {
		return needs, err
	}
	more, err := m.options.needs(header)
	if err != nil || m.where == nil {
		return merge(needs, more), err
	}
	limits, err := m.source.WindowNeeds(m.where, header)
	return merge(merge(needs, more), table.Selection{Numbers: limits}), err
}

func merge(a, b table.Selection) table.Selection {
	return table.Selection{Numbers: union(a.Numbers, b.Numbers), Labels: union(a.Labels, b.Labels)}
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Bind returns the model's objective on a table, which is nil for a model without data.
// It leaves out rows with a missing value in a column that it uses.
func (m *Model) Bind(t *table.Table) (*Problem, error) {
	if err := m.checkCovarianceOf(t); err != nil {
		return nil, err
	}
	p, err := m.choose(t)
	if err == nil {
		err = p.lower()
	}
	if err != nil {
		return nil, err
	}
	return p.prepare(), nil
}

// Binder returns a Bind for parts of one table, such as its groups. It lowers the model once for all of them,
// unless the model reads labels or fits the limits of a uniform distribution. It is safe for concurrent use.
func (m *Model) Binder() func(part *table.Table) (*Problem, error) {
	var shared atomic.Pointer[lower.Template]
	return func(part *table.Table) (*Problem, error) {
		p, err := m.choose(part)
		if err != nil {
			return nil, err
		}
		template, err := p.lowerBy(shared.Load())
		if err != nil {
			return nil, err
		}
		shared.CompareAndSwap(nil, template)
		return p.prepare(), nil
	}
}

// lowerBy lowers the problem by a template, unless that is nil. It returns the one for the next rows, if there can be one.
func (p *Problem) lowerBy(template *lower.Template) (_ *lower.Template, err error) {
	if template == nil || p.hasZeroWeights && !template.HasCheckedWeights() {
		if err = p.lower(); err != nil || p.table == nil {
			return nil, err
		}
		return p.binding.Template(), nil
	}
	if _, err = p.uncertain(); err == nil {
		p.binding, err = template.Bind(p.table, p.weights)
	}
	return template, err
}

// Filter returns the rows of a table that Bind would count, with any that affect those through a jump or an operation across rows.
func (m *Model) Filter(t *table.Table) (*table.Table, error) {
	p, err := m.choose(t)
	if err != nil {
		return nil, err
	}
	return p.Seen(), nil
}

// choose returns a problem that has only its columns and rows.
func (m *Model) choose(t *table.Table) (*Problem, error) {
	p, err := m.chooseIn(t)
	if p != nil {
		p.origins = nil
	}
	return p, err
}

// chooseIn also keeps the place of each of those rows in t.
func (m *Model) chooseIn(t *table.Table) (p *Problem, err error) {
	if t, err = m.numbered(t); err != nil {
		return nil, err
	}
	p = &Problem{model: m, table: t}
	if t != nil {
		p.header = m.source.Header(t.Names())
	}
	p.needs, err = m.needs(p.header)
	switch {
	case err != nil:
		return nil, err
	case t != nil:
		return p, p.chooseRows()
	case m.where != nil:
		return nil, option.Errorf("Where", "a condition on rows needs a data file")
	}
	return p, nil
}

// FindColumn returns the place of a column that an option names: by its header, in any letter case if that is clear, or as $2.
func FindColumn(names []string, name string) (int, error) { return lower.NewHeader(names).Find(name) }

// Quote returns a column's header as a model must spell it.
func Quote(header string) string { return syntax.Quote(header) }
