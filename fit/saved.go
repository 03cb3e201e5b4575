package fit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/langevin/langevin/internal/store/job"
)

// format is the version of the saved result.
const format = 1

// Write saves r as JSON.
func (r *Result) Write(w io.Writer) error { return writeJSON(w, r) }

// Write saves c as JSON.
func (c *Comparison) Write(w io.Writer) error { return writeJSON(w, c) }

func writeJSON[T Result | Comparison](w io.Writer, r *T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Read loads a result that Write saved, in this or any earlier version.
func Read(r io.Reader) (*Result, error) {
	var result Result
	err := json.NewDecoder(r).Decode(&result)
	if result.Format > format { // which may explain any error
		return nil, fmt.Errorf("the result has format %d, but this version reads only up to %d", result.Format, format)
	}
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) && syntax.Offset <= 1 {
		return nil, errors.New("this is not a saved result, which is the JSON that --out writes")
	} else if err != nil {
		return nil, fmt.Errorf("this is not a saved result: %w", err)
	}
	for _, r := range append([]*Result{&result}, result.Groups...) {
		if part := r.damage(); part != "" {
			return nil, errors.New("the result is damaged in its " + part)
		}
	}
	return &result, nil
}

// damage names a part of r that does not agree with the rest, if there is one.
func (r *Result) damage() string {
	if r == nil {
		return "groups"
	}
	dim := len(r.Parameters)
	switch {
	case r.Schema != nil && len(r.Schema.Columns) != len(r.Columns):
		return "schema"
	case r.Statistics != nil && r.Covariance != nil && (len(r.Covariance) != dim || !allOfLength(r.Covariance, dim)):
		return "covariance"
	case slices.ContainsFunc(r.Rivals, func(rival Rival) bool { return len(rival.Values) != dim }):
		return "rivals"
	case r.Shard != nil && (r.Shard.Count == 0 || job.CheckShard(r.Shard.Index, r.Shard.Count) != nil):
		return "shard"
	case slices.ContainsFunc(slices.Concat(r.Parameters, r.Definitions), func(p Parameter) bool { return (p.Marginal == nil) != (r.Sampling == nil) }):
		return "parameters"
	case r.Sampling == nil:
	case !allOfLength(slices.Concat(r.Sampling.Draws...), dim) || slices.ContainsFunc(r.Sampling.Modes, func(m Mode) bool { return len(m.Values) != dim }):
		return "draws"
	}
	return ""
}

func allOfLength[T any](rows [][]T, length int) bool {
	return !slices.ContainsFunc(rows, func(row []T) bool { return len(row) != length })
}

// A savedResult lets a checkpoint store a result in the one form that results have.
type savedResult struct{ result *Result }

func (s savedResult) GobEncode() ([]byte, error) { return json.Marshal(s.result) }

func (s *savedResult) GobDecode(data []byte) (err error) {
	s.result, err = Read(bytes.NewReader(data))
	return err
}
