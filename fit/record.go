package fit

import (
	"bytes"
	"cmp"

	"github.com/langevin/langevin"
)

// This file holds what is stored: results as JSON, and the parts of a checkpoint as gob.
// The names here are a format, as are the JSON names of the types that these hold. Add to them, but never rename one.

// format is the version of the saved result.
const format = 1

// A resultRecord is a Result without the parts that it lacks.
type resultRecord struct {
	Format    int             `json:"format"`
	Command   string          `json:"command"`
	Model     string          `json:"model"`
	Status    langevin.Status `json:"status"`
	Rows      int             `json:"rows"`
	Skipped   int             `json:"skipped_lines,omitempty"`
	Columns   []string        `json:"columns"`
	Schema    Schema          `json:"schema,omitzero"`
	Options   Setup           `json:"options"`
	Objective Number          `json:"objective"`
	*Statistics
	*Goodness
	Parameters  []parameterRecord `json:"parameters"`
	Definitions []parameterRecord `json:"definitions,omitempty"`
	Rivals      []Rival           `json:"rivals,omitempty"`
	Warnings    []Warning         `json:"warnings"`
	Search      Search            `json:"search"`
	Sampling    *Sampling         `json:"sampling,omitempty"`
	LOO         *LOO              `json:"loo,omitempty"`
	Group       string            `json:"group,omitempty"`
	Error       string            `json:"error,omitempty"`
	By          string            `json:"by,omitempty"`
	Groups      []*resultRecord   `json:"groups,omitzero"`
	Shard       *Shard            `json:"shard,omitempty"`
}

type parameterRecord struct {
	Name   string `json:"name"`
	Value  Number `json:"value"`
	Stderr Number `json:"stderr"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
	*Marginal
}

func (r *Result) record() *resultRecord {
	if r == nil {
		return nil
	}
	parameter := func(p Parameter) parameterRecord {
		return parameterRecord{p.Name, p.Value, p.Stderr, p.Lower, p.Upper, only(r.HasSampling(), p.Marginal)}
	}
	return &resultRecord{r.Format, r.Command, r.Model, r.Status, r.Rows, r.Skipped, r.Columns, r.Schema, r.Options, r.Objective,
		only(r.HasStatistics(), r.Statistics), only(r.Pearson.Exists(), r.Goodness),
		convert(r.Parameters, parameter), convert(r.Definitions, parameter), r.Rivals, r.Warnings, r.Search,
		only(r.HasSampling(), r.Sampling), only(r.LOO.Pointwise != nil, r.LOO), r.Group, r.Error, r.By, convert(r.allGroups(), (*Result).record), only(r.IsShard(), r.Shard)}
}

func (r *resultRecord) result() *Result {
	if r == nil {
		return nil
	}
	parameter := func(p parameterRecord) Parameter {
		return Parameter{p.Name, p.Value, p.Stderr, p.Lower, p.Upper, *cmp.Or(p.Marginal, &noMarginal)}
	}
	statistics := *cmp.Or(r.Statistics, &noStatistics)
	statistics.Goodness = *cmp.Or(r.Goodness, &noGoodness)
	return &Result{r.Format, r.Command, r.Model, r.Status, r.Rows, r.Skipped, r.Columns, r.Schema, r.Options, r.Objective,
		statistics, convert(r.Parameters, parameter), convert(r.Definitions, parameter), r.Rivals, r.Warnings, r.Search,
		*cmp.Or(r.Sampling, &noSampling), *cmp.Or(r.LOO, &noLOO), r.Group, r.Error, r.By, convert(r.Groups, (*resultRecord).result), *cmp.Or(r.Shard, &Shard{}), nil}
}

// only returns a part if it is present.
func only[T any](present bool, part T) *T {
	if !present {
		return nil
	}
	return new(part)
}

// convert maps a slice, and keeps nil apart from empty, as JSON does.
func convert[A, B any](from []A, each func(A) B) []B {
	if from == nil {
		return nil
	}
	to := make([]B, len(from))
	for i, item := range from {
		to[i] = each(item)
	}
	return to
}

// A savedResult lets a checkpoint store a result in the one form that results have.
type savedResult struct{ result *Result }

func (s savedResult) GobEncode() ([]byte, error) { return s.result.MarshalJSON() }

func (s *savedResult) GobDecode(data []byte) (err error) {
	s.result, err = Read(bytes.NewReader(data))
	return err
}

// A runRecord is what a checkpoint stores of Run.
type runRecord struct {
	Chain []byte
	Trace traceRecord
}

// A traceRecord tells how much of a trace was written, and what.
type traceRecord struct {
	Length int64
	CRC    uint32
}
