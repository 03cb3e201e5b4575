package equivalence

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// Kind is that of a finding.
type Kind string

// A refusal by name is no fault. All the rest are.
const (
	Refused     Kind = "refused"
	Failed      Kind = "failed"           // by any other error
	Wrong       Kind = "another minimum"  // which is confirmed
	Unconfirmed Kind = "unconfirmed"      // where another spelling is confirmed
	Misjudged   Kind = "other statistics" // at the same minimum
	Gradient    Kind = "wrong gradient"
	Prediction  Kind = "wrong prediction"
	Undrawn     Kind = "not drawn"
)

// A Finding is something that a check has to tell.
type Finding struct {
	Kind             Kind
	Spelling, Detail string
}

// A checker holds a case's data, and what has been found.
type checker struct {
	*Case
	planted  []table.Column
	findings []Finding
}

// An answer is the fit of one spelling.
type answer struct {
	spelling
	*fit.Result
	table *table.Table
}

// Check fits the case in all its spellings.
func (c *Case) Check(ctx context.Context) []Finding {
	planted, err := c.plant()
	k := &checker{Case: c, planted: planted}
	if err != nil {
		k.note(Failed, plain, "planting: %v", err)
		return k.findings
	}
	first, ok := k.fit(ctx, plain)
	if !ok {
		return k.findings
	}
	k.checkAtTruth(first)
	k.checkUses(ctx, first)
	for i, s := range c.spellings() {
		other, ok := k.fit(ctx, s)
		if ok {
			k.compare(first, other)
		}
		if ok && s.groups == 0 && i == int(c.seed)%len(c.spellings()) {
			k.checkUses(ctx, other)
		}
	}
	return k.findings
}

func (k *checker) note(kind Kind, s spelling, format string, args ...any) {
	k.findings = append(k.findings, Finding{kind, s.String(), fmt.Sprintf(format, args...)})
}

func (k *checker) fit(ctx context.Context, s spelling) (a answer, ok bool) {
	opts := &fit.Options{Search: langevin.Options{Seed: s.seed, Workers: 1}}
	m, t, err := k.compile(s, k.planted)
	a = answer{spelling: s, table: t}
	var p *model.Problem
	switch {
	case err != nil:
	case s.groups > 0:
		if a.Result, err = fit.ByGroup(ctx, m, t, fit.GroupOptions{By: groupColumn, Workers: 1, Options: opts}); err == nil {
			a.Result = a.Groups[len(a.Groups)-1]
		}
	default:
		if p, err = m.Bind(t); err == nil {
			a.Result, err = fit.Fit(ctx, p, opts)
		}
	}
	mistake, isMistake := errors.AsType[*syntax.Error](err)
	_, isOption := errors.AsType[*langevin.OptionError](err)
	switch {
	case isMistake && (s == plain || s.isTwin):
		k.note(Refused, s, "%s", mistake.Message)
	case isOption && (s == plain || s.isTwin):
		k.note(Refused, s, "%v", err)
	case err != nil:
		k.note(Failed, s, "%v", err)
	}
	return a, err == nil
}

// logLikelihood is that in the plain units.
func (k *checker) logLikelihood(a answer) float64 {
	if k.has(logarithm) {
		return float64(a.LogLikelihood)
	}
	densities := a.Rows
	if k.has(censored) {
		used, _ := a.Used(a.table)
		z, _ := used.Column("z3")
		for _, v := range z.Numbers {
			if v > censoredFrom {
				densities--
			}
		}
	}
	return float64(a.LogLikelihood) + float64(densities)*math.Log(a.yUnit)
}

// doubts lists the warnings that are about the minimum itself.
func doubts(r *fit.Result) (codes []fit.Code) {
	for _, w := range r.Warnings {
		if !slices.Contains([]fit.Code{fit.CorrelatedResiduals, fit.GroupedResiduals, fit.LackOfFit, fit.Misspelt, fit.RivalMinimum, fit.InertRows, fit.RowsDropped}, w.Code) {
			codes = append(codes, w.Code)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(codes)))
}

// What two answers may differ by: in log likelihood, in standard errors, and as a share of one, which is more beside a kink.
const sameHeight, sameValue, sameError, besideKink = 0.02, 0.1, 0.03, 0.25

func (k *checker) compare(first, other answer) {
	gap := k.logLikelihood(other) - k.logLikelihood(first)
	isConfirmed := func(a answer) bool { return a.Status == langevin.Confirmed }
	switch {
	case gap > sameHeight && isConfirmed(first), !(gap > -sameHeight) && isConfirmed(other):
		k.note(Wrong, other.spelling, "its log likelihood differs by %.3g", gap)
	case isConfirmed(first) != isConfirmed(other):
		k.note(Unconfirmed, other.spelling, "it is %v with %v, and plainly %v with %v, %.3g apart", other.Status, doubts(other.Result), first.Status, doubts(first.Result), gap)
	case !isConfirmed(first):
	case !slices.Equal(doubts(first.Result), doubts(other.Result)):
		k.note(Misjudged, other.spelling, "it warns of %v, and plainly of %v", doubts(other.Result), doubts(first.Result))
	case first.Rivals == nil && other.Rivals == nil:
		k.compareValues(first, other)
	}
}

func (k *checker) compareValues(first, other answer) {
	others := slices.Concat(other.Parameters, other.Definitions)
	errorsWithin := sameError
	if k.has(kinked) {
		errorsWithin = besideKink
	}
	for _, want := range slices.Concat(first.Parameters, first.Definitions) {
		q, isPlanted := k.parameters[want.Name]
		i := slices.IndexFunc(others, func(p fit.Parameter) bool { return p.Name == other.nameOf(want.Name) })
		if !isPlanted || i < 0 || !(want.Stderr > 0) {
			continue
		}
		unit := fit.Number(other.unitOf(q))
		value, stderr := others[i].Value/unit, others[i].Stderr/unit
		if !(math.Abs(float64((value-want.Value)/want.Stderr)) < sameValue && math.Abs(float64(stderr/want.Stderr)-1) < errorsWithin) {
			k.note(Misjudged, other.spelling, "%s is %.6g ± %.3g, and plainly %.6g ± %.3g", want.Name, value, stderr, want.Value, want.Stderr)
			return
		}
	}
}

// checkAtTruth holds the gradient against differences, and a confirmed minimum against the planted point.
func (k *checker) checkAtTruth(a answer) {
	const step, tolerance, rounding = 1e-5, 2e-3, 1e-6
	p, _ := k.bind(plain, k.planted) // it has been fitted
	x, e := k.truthFor(p), p.NewEvaluator()
	grad := make([]float64, len(x))
	f, _ := e.Eval(grad, x)
	isComparable := k.loss == model.Squares && len(p.Describe().Equalities) == 0 && len(a.Parameters) == len(x) && !k.has(excluding|mixed)
	if isComparable && a.Status == langevin.Confirmed && f < float64(a.Objective)-rounding*math.Abs(f) {
		k.note(Wrong, plain, "F is %v, but %v at the truth", a.Objective, f)
	}
	for i, centre := range slices.Clone(x) {
		at := func(side float64) float64 {
			defer func() { x[i] = centre }()
			x[i] = centre * (1 + side*step)
			value, _ := e.Eval(nil, x)
			return value
		}
		want := (at(1) - at(-1)) / (2 * step * centre)
		if !math.IsInf(f, 1) && !(math.Abs(grad[i]-want) <= tolerance*(math.Abs(want)+math.Abs(f/centre))) {
			k.note(Gradient, plain, "the slope in %s is %g, and by differences %g", p.Parameters()[i], grad[i], want)
		}
	}
}

// checkUses saves a result, reads it back, predicts its own rows, and draws it.
func (k *checker) checkUses(ctx context.Context, a answer) {
	var saved bytes.Buffer
	a.Write(&saved) // a buffer cannot fail
	r, err := fit.Read(&saved)
	if err == nil {
		err = k.checkPrediction(ctx, a, r)
	}
	if err != nil {
		k.note(Prediction, a.spelling, "%v", err)
		return
	}
	if err := errors.Join(report.Figure(io.Discard, report.SVG, r, a.table), report.Page(io.Discard, r, a.table), report.Text(io.Discard, r)); err != nil {
		k.note(Undrawn, a.spelling, "%v", err)
	}
}

func (k *checker) checkPrediction(ctx context.Context, a answer, r *fit.Result) error {
	const rounding = 1e-6
	p, _ := k.bind(a.spelling, k.planted) // it has been fitted
	predicted, err := fit.Predict(ctx, r, p.Seen())
	if err != nil {
		return err
	}
	var x []float64
	for _, name := range p.Parameters() {
		parameter, _ := r.Parameter(name)
		x = append(x, float64(parameter.Value))
	}
	for i, curve := range p.Curves(x, langevin.Rows{Count: p.Table().Len()}) {
		if i >= len(predicted.Curves) {
			return errors.New("a curve is missing")
		}
		got, row := predicted.Curves[i], 0
		if got.Formula != nil { // the problem's own curve is given only the rows before
			continue
		}
		for place, fitted := range got.Fitted {
			if math.IsNaN(got.Observed[place]) {
				continue
			}
			if want := curve.Expected[row]; !(math.Abs(fitted-want) <= rounding*math.Abs(want)) {
				return fmt.Errorf("row %d is %v, but was fitted as %v", row, fitted, want)
			}
			row++
		}
	}
	return nil
}
