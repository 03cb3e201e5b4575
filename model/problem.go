package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/noise"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// Problem is a model bound to a table: a langevin.Bounded objective with a term
// for each row. It is safe for concurrent use.
type Problem struct {
	model          *Model
	table          *table.Table // the rows that count
	seen           *table.Table // those and any that only affect them, in the order of the file; or nil
	counted        []int        // among those
	header         lower.Header
	needs          table.Selection
	withBlanks     []int // the columns in which a blank is a label
	weights        []float64
	dropped        []table.Place
	droppedRows    []int                // the same, in the table that was bound
	silent         map[table.Place]bool // the rows that are not missed as readings; nil unless subjects have histories
	origins        []int                // there, of the rows that are left; nil while all are
	relativeSigma  bool
	treatment      lower.Treatment
	share          float64 // of the job
	endsIfFlat     bool
	hasZeroWeights bool
	// Whole, unless 0, counts the rows of a stream. The table is a block of that, or else the sample, which knows the stream.
	whole  int
	stream *stream
	until  context.Context // nil unless it abandons evaluations

	binding                      *lower.Binding
	f, rows, likelihood, penalty *vm.Function
	definitions                  vm.Quantities
	curves                       func() *vm.Program

	constraints, peaks rowFunctions
	equations          []func(grad, x []float64) float64
	levels             []objective.Level
}

func (p *Problem) lower() (err error) {
	var rows lower.Table
	var covariance *noise.Process
	if p.model.options.Covariance != nil {
		if covariance, err = p.factorCovariance(); err != nil {
			return err
		}
	}
	settings := p.model.options.settings(p.weights)
	settings.Covariance = covariance
	if p.table != nil {
		rows, settings.Order = p.arranged()
		settings.Counted = p.table.Len()
	}
	if settings.Order != nil && p.weights != nil {
		settings.Weights = append(slices.Clip(p.weights), make([]float64, len(settings.Order)-len(p.weights))...)
	}
	settings.Where, settings.RelativeNoise, settings.Treatment = p.model.where, p.relativeSigma, p.treatment
	settings.Until, settings.Whole = p.until, p.whole
	if weights := p.model.options.Weights; p.hasZeroWeights {
		settings.Weighing, _ = ofColumns(weights, p.header) // it has been read once
	}
	if settings.Uncertain, err = p.uncertain(); err != nil {
		return err
	}
	p.binding, err = p.model.source.Bind(rows, p.header, p.needs, settings)
	return err
}

// WithLoss returns the problem on the same rows under another loss and scale.
func (p *Problem) WithLoss(loss Loss, scale float64) (*Problem, error) {
	m, other := *p.model, *p
	m.options.Loss, m.options.Scale = loss, scale
	other.model = &m
	if err := m.options.check(); err != nil {
		return nil, err
	}
	return other.lowerAgain()
}

// AsOneOf returns the problem as one of so many, which share a budget.
func (p *Problem) AsOneOf(count int) *Problem {
	one := *p
	one.share = 1 / float64(count)
	return &one
}

// WithRelativeSigma returns the problem in which, beside a prior, the sigmas are known only up to a factor. That is a new parameter, sigma_scale.
func (p *Problem) WithRelativeSigma() (*Problem, error) {
	other := *p
	other.relativeSigma = true
	return other.lowerAgain()
}

// within is the Until of the problem's description. A limit that is set already stands.
func (p *Problem) within(ctx context.Context) objective.Objective {
	if p.until != nil {
		return p
	}
	limited := *p
	limited.until = ctx
	if !p.binding.IsSlow() {
		return &limited
	}
	limited.binding = p.binding.Until(ctx)
	return limited.prepare()
}

func (p *Problem) lowerAgain() (*Problem, error) {
	if err := p.lower(); err != nil {
		return nil, err
	}
	return p.prepare(), nil
}

// prepare sets up the programs of the binding, which are compiled when first run.
func (p *Problem) prepare() *Problem {
	m := p.binding.Looped
	zero := m.Module.Graph.Const(0)
	p.f, p.rows = m.Module.NewFunction(m.F), m.Module.NewFunction(m.Assemble(m.RowTerm, zero, zero))
	if unrolled := p.withDotsByColumn(); unrolled != nil {
		p.f = unrolled.Module.NewFunction(unrolled.F)
	}
	p.likelihood = m.Module.NewFunction(m.Assemble(m.RowTerm, m.Penalty, zero))
	p.penalty = m.Module.NewFunction(m.Module.Graph.Add(m.Prior, m.Module.Graph.Scale(float64(m.Module.Data.Terms()), m.Penalty)))
	p.curves = m.Module.Lazy(func() (spec vm.Spec) {
		for _, r := range slices.Concat(m.Residuals, m.Centres) {
			spec.Lanes = append(spec.Lanes, r.Observed, r.Expected)
		}
		return spec
	})
	var defined []graph.ID
	for _, d := range m.Definitions {
		defined = append(defined, d.Value)
	}
	p.definitions = m.Module.NewQuantities(defined)
	p.prepareDomain()
	p.prepareLevels()
	return p
}

// Size returns the numbers of rows and parameters.
func (p *Problem) Size() (n, dim int) { return p.binding.Looped.Module.Data.Len, len(p.binding.Names) }

// Parameters names the coordinates of x, such as a or u[17,3]. The caller must not change the result.
func (p *Problem) Parameters() []string { return p.binding.Names }

// Columns returns the names that the model reads as columns.
func (p *Problem) Columns() (names []string) {
	for _, place := range union(p.needs.Numbers, p.needs.Labels) {
		names = append(names, p.header.Names[place])
	}
	return names
}

// Line returns the line of the file that a row came from.
func (p *Problem) Line(row int) int {
	if p.table == nil {
		return row + 1
	}
	return p.table.Line(row)
}

// termName says where a row came from.
func (p *Problem) termName(row int) string {
	if p.table == nil {
		return "the formula"
	}
	place := p.table.Place(row)
	place.File = cmp.Or(place.File, "the file")
	return place.String()
}

// Bounds returns those that the model states, and those that its distributions imply.
func (p *Problem) Bounds() langevin.Bounds { return p.binding.Region.Bounds }

// NewEvaluator returns an evaluator with all rows selected.
func (p *Problem) NewEvaluator() langevin.Evaluator {
	if p.model.source.Iterates() {
		return solvingEvaluator{p.newEvaluator()}
	}
	return p.newEvaluator()
}

// A solvingEvaluator is one of integrals, roots or differential equations.
type solvingEvaluator struct{ *evaluator }

func (e solvingEvaluator) Tolerate(slack float64) { e.batch.Slack = slack }
func (e solvingEvaluator) Work() float64          { return e.batch.Work }

func (p *Problem) newEvaluator() *evaluator { return p.evaluatorOf(p.f) }

type evaluator struct {
	f      *vm.Evaluator
	batch  vm.Batch
	n, dim int
}

func (e *evaluator) Select(rows langevin.Rows) {
	switch {
	case rows.List != nil:
		e.batch.List(rows.List, e.n)
	case rows.First >= 0 && rows.Count >= 0 && rows.Count <= e.n-rows.First:
		e.batch.Range(rows.First, rows.Count)
	default:
		e.batch.Range(0, 0)
	}
}

func (e *evaluator) Eval(grad, x []float64) (float64, error) {
	if e.batch.Len() == 0 {
		return 0, errors.New("the selected rows are none, or lie outside the table")
	}
	if len(x) != e.dim || grad != nil && len(grad) != e.dim {
		return 0, fmt.Errorf("x has %d values and its gradient %d, for %d parameters", len(x), len(grad), e.dim)
	}
	return e.f.Eval(&e.batch, grad, x), nil
}

func (e *evaluator) NewStepper(batch int) engine.Stepper {
	if stepper := e.f.NewStepper(batch); stepper != nil {
		return stepper
	}
	return nil
}
