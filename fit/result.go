package fit

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
)

// Number is a float64 that is NaN where the value does not exist. In JSON that is null.
type Number float64

var missing = Number(math.NaN())

func numbers(values []float64) (converted []Number) {
	for _, v := range values {
		converted = append(converted, Number(v))
	}
	return converted
}

// Exists reports whether n is finite.
func (n Number) Exists() bool { return n-n == 0 }

// MarshalJSON writes a number that round-trips, or null.
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Exists() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON reads a number or null.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = missing
	return json.Unmarshal(text, (*float64)(n))
}

// Result is an answer with all that is known about it. Its JSON is what the command saves, as docs/results.md describes.
// Every field can be read on every result: a number that does not exist is NaN, and a count or a list is empty.
type Result struct {
	Format  int
	Command string
	Model   string
	Status  langevin.Status
	Rows    int
	// Skipped counts the lines of the file that were passed over, as [table.Table.Skipped] does.
	Skipped int
	Columns []string
	Schema  Schema
	Options Setup

	Objective Number
	// Statistics come from Fit.
	Statistics
	Parameters  []Parameter
	Definitions []Parameter
	Rivals      []Rival
	Warnings    []Warning
	Search      Search
	// Sampling comes from Sample.
	Sampling Sampling
	// LOO comes from Sample too, where it has Pointwise densities.
	LOO LOO
	// Group is the value that a result of ByGroup belongs to, and Error says why it has no answer, if so.
	Group string
	Error string
	// By names the column of ByGroup, and Groups, in the result that it returns, holds one for each value.
	// If that was compact, Groups is nil. [Result.EachGroup] and [Result.GroupAt] serve either kind.
	By     string
	Groups []*Result
	// Shard has a Count of 0 in the result of a whole job.
	Shard Shard

	compact *groupColumns
}

// These stand for the parts that a result lacks.
var (
	noStatistics = Statistics{RSS: missing, ResidualError: missing, RSquared: missing, LogLikelihood: missing, AIC: missing, BIC: missing, Goodness: noGoodness}
	noMarginal   = Marginal{missing, missing, missing, missing, missing, missing, missing, missing}
	noSampling   = Sampling{Acceptance: missing}
)

// HasStatistics reports whether r comes from Fit. Under ByGroup, it is the groups that do.
func (r *Result) HasStatistics() bool { return r.Errors != "" }

// HasSampling reports whether r comes from Sample. Under ByGroup, it is the groups that do.
func (r *Result) HasSampling() bool { return r.Sampling.Draws != nil }

// IsShard reports whether r is one part of a job, for Merge.
func (r *Result) IsShard() bool { return r.Shard.Count > 0 }

// Parameter returns the parameter or definition with a name, such as "k" or "a[north]".
// If there is none, its numbers are NaN, and found is false.
func (r *Result) Parameter(name string) (p Parameter, found bool) {
	for _, among := range [...][]Parameter{r.Parameters, r.Definitions} {
		if i := slices.IndexFunc(among, func(p Parameter) bool { return p.Name == name }); i >= 0 {
			return among[i], true
		}
	}
	return newParameter(name, math.NaN()), false
}

// Setup records the options that the model was compiled with.
type Setup struct {
	Set        map[string]float64 `json:"set,omitempty"`
	Where      string             `json:"where,omitempty"`
	Sigma      string             `json:"sigma,omitempty"`
	Covariance [][]float64        `json:"covariance,omitempty"`
	Weights    string             `json:"weights,omitempty"`
	SigmaX     map[string]string  `json:"sigma_x,omitempty"`
	Loss       model.Loss         `json:"loss,omitempty"`
	Scale      float64            `json:"scale,omitempty"`
	Posterior  bool               `json:"posterior,omitempty"`
}

// Statistics describe a fit.
type Statistics struct {
	// Errors says where the standard errors come from.
	Errors Errors `json:"errors"`
	// Profiled says that the parameters' intervals come from profiles.
	Profiled bool `json:"profiled,omitempty"`
	// RSS is the sum of the residuals' squares, or of their robust loss, weights included.
	RSS Number `json:"rss"`
	DOF int    `json:"dof"`
	// ResidualError is √(RSS/DOF), or the scale of a robust loss.
	ResidualError Number `json:"residual_error"`
	RSquared      Number `json:"r_squared"`
	LogLikelihood Number `json:"log_likelihood"`
	AIC           Number `json:"aic"`
	BIC           Number `json:"bic"`
	// Covariance is that of the parameters, in their order. It is nil if they have no errors, or are more than 400.
	Covariance [][]Number `json:"covariance"`
	// Factored takes its place for more. With random effects it is always there, and is that of Effects.Standard.
	Factored *Factored `json:"factored_covariance,omitempty"`
	// Effects is nil unless some parameters were integrated out.
	Effects *Effects `json:"random_effects,omitempty"`
	// Shrunk names the columns which pick members that have a prior, and yet are not integrated out. The likelihood is that given their values.
	Shrunk []string `json:"shrunk,omitempty"`
	// Responses has one for each statement y ~ e, if there are several.
	Responses []Response `json:"responses,omitempty"`
	Goodness  `json:"-"`
}

// Response is one statement's part of a least-squares fit. The parameters that statements share take fractions of their degrees of freedom.
type Response struct {
	Name          string `json:"name"`
	RSS           Number `json:"rss"`
	DOF           Number `json:"dof"`
	ResidualError Number `json:"residual_error"`
}

// Errors names a way to find standard errors.
type Errors string

// The ways.
const (
	FromResiduals Errors = "residuals" // the Jacobian, scaled by the residuals' variance
	FromSigma     Errors = "sigma"     // the Jacobian, and the given standard deviations as they stand
	FromLoss      Errors = "loss"      // Huber's formula for a robust loss
	FromHessian   Errors = "hessian"   // the likelihood's curvature
	FromSandwich  Errors = "sandwich"  // the curvature, and the scatter of the rows' gradients
)

// Parameter is a parameter or a definition.
type Parameter struct {
	Name   string `json:"name"`
	Value  Number `json:"value"`
	Stderr Number `json:"stderr"`
	// Lower and Upper are the ends of a 95% interval.
	Lower Number `json:"lower"`
	Upper Number `json:"upper"`
	// Marginal comes from Sample.
	Marginal
}

func newParameter(name string, value float64) Parameter {
	return Parameter{Name: name, Value: Number(value), Stderr: missing, Lower: missing, Upper: missing, Marginal: noMarginal}
}

// Rival is a different minimum that fits about as well.
type Rival struct {
	Objective Number `json:"objective"`
	// Values are in the order of the result's parameters.
	Values []Number `json:"values"`
}

// Warning is something that the reader of a result should know.
type Warning struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Parameters names those that it is about, if any.
	Parameters []string `json:"parameters,omitempty"`
}

// Code is the kind of a warning.
type Code string

// The codes.
const (
	Undetermined        Code = "undetermined"         // the data do not fix some parameters
	Unbounded           Code = "unbounded"            // the optimum lies at infinity
	Unrepresentable     Code = "unrepresentable"      // it lies outside float64
	AtLimit             Code = "at_limit"             // the search ended against overflow, underflow or rounding noise
	AtBound             Code = "at_bound"             // it lies on a bound
	NoMaximum           Code = "no_maximum"           // the likelihood is infinite where a scale is 0
	Sampled             Code = "sampled"              // the sample of a long table cannot vouch for the minimum
	RivalMinimum        Code = "rival_minimum"        // a different minimum fits almost as well
	CorrelatedResiduals Code = "correlated_residuals" // the model misses something
	MissedWave          Code = "missed_wave"          // correlated noise leaves a steady one
	GroupedResiduals    Code = "grouped_residuals"    // it misses the subjects that its rows come from
	LackOfFit           Code = "lack_of_fit"          // the residuals are larger than the stated noise allows
	RowsDropped         Code = "rows_dropped"         // some rows lack a value
	InertRows           Code = "inert_rows"           // some rows depend on no parameter
	Misspelt            Code = "misspelt"             // a parameter looks like an unused column
	NoErrors            Code = "no_errors"            // standard errors cannot be found
	Approximate         Code = "approximate"          // the integral over random effects is not true to 0.01
	NoSignal            Code = "no_signal"            // a constant fits a group as well as the model does
	LevelMinima         Code = "level_minima"         // countless minima fit about equally well
	Saddle              Code = "saddle"               // a run could not leave its start
	MissingShards       Code = "missing_shards"       // a merge lacks some of its job
)

// Search says how the answer was reached.
type Search struct {
	// Descent took the chains of a search down to each minimum. Method is that of the Langevin steps, and Forced says that the caller chose it.
	Descent langevin.Descent `json:"descent,omitempty"`
	Method  langevin.Method  `json:"method"`
	Forced  bool             `json:"forced,omitempty"`
	Batch   int              `json:"batch,omitempty"`
	Epoch   int              `json:"epoch,omitempty"`
	// Rows is how many the chains were compared on, if not all.
	Rows                int     `json:"rows,omitempty"`
	StepSize            float64 `json:"step_size,omitempty"`
	Beta                Number  `json:"beta,omitzero"`
	Seed                uint64  `json:"seed"`
	Chains              int     `json:"chains"`
	Agreeing            int     `json:"agreeing,omitempty"`
	Steps               int64   `json:"steps"`
	GradientEvaluations int64   `json:"gradient_evaluations"`
	Seconds             float64 `json:"seconds"`
	// Ends is the objective at which each chain ended, in order, for up to 500.
	Ends []Number `json:"ends,omitempty"`
	// Passes counts the times that a table was read, if it was streamed.
	Passes int `json:"passes,omitempty"`
	// Shards is how many were merged. Their work and their seconds are added up.
	Shards int `json:"shards,omitempty"`
}

const mostEnds = 500

func (s *Search) add(other Search) {
	s.Chains, s.Steps, s.GradientEvaluations = s.Chains+other.Chains, s.Steps+other.Steps, s.GradientEvaluations+other.GradientEvaluations
}

// blankResult returns a result that has no answer yet.
func blankResult(m *model.Model) *Result {
	return &Result{Format: format, Model: m.String(), Columns: []string{}, Objective: missing,
		Statistics: noStatistics, Parameters: []Parameter{}, Warnings: []Warning{}, Sampling: noSampling, LOO: noLOO}
}

func newResult(command string, p *model.Problem, at langevin.Minimum) *Result {
	r := blankResult(p.Model())
	r.Command, r.Objective, r.Options = command, Number(at.F), Setup(p.Model().Options())
	r.Columns, r.Schema = append(r.Columns, p.Columns()...), newSchema(p)
	r.Rows = p.Rows()
	for i, name := range p.Parameters() {
		r.Parameters = append(r.Parameters, newParameter(name, at.X[i]))
	}
	for _, d := range p.Definitions(at.X) {
		r.Definitions = append(r.Definitions, newParameter(d.Name, d.Value))
	}
	r.warnOfInput(p)
	return r
}
