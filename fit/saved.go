package fit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/store/job"
)

// These are the ways in which a saved result can be of no use. Test for them with errors.Is.
var (
	ErrNotResult = errors.New("this is not a saved result")
	ErrDamaged   = errors.New("the result is damaged")
	ErrTooNew    = errors.New("the result is too new")
)

// Write saves r as JSON.
func (r *Result) Write(w io.Writer) error {
	if r.GroupCount() == 0 {
		return writeJSON(w, r.record(), "", indent)
	}
	// The groups are written one by one, so that no more than one is ever text in memory.
	frame := *r
	frame.Groups, frame.compact = []*Result{}, nil
	var text bytes.Buffer
	if err := writeJSON(&text, frame.record(), "", indent); err != nil {
		return err
	}
	const opening, inner = "\n" + indent + `"groups": [`, indent + indent
	head, tail, _ := strings.Cut(text.String(), opening)
	out, separator := bufio.NewWriterSize(w, 1<<16), "\n"
	out.WriteString(head + opening)
	for g := range r.EachGroup() {
		text.Reset()
		if err := writeJSON(&text, g.record(), inner, indent); err != nil {
			return err
		}
		out.WriteString(separator + inner)
		out.Write(bytes.TrimSpace(text.Bytes()))
		separator = ",\n"
	}
	out.WriteString("\n" + indent + tail)
	return out.Flush()
}

const indent = "  "

// Write saves c as JSON.
func (c *Comparison) Write(w io.Writer) error { return writeJSON(w, c, "", indent) }

// MarshalJSON returns what Write saves.
func (r Result) MarshalJSON() ([]byte, error) {
	var text bytes.Buffer
	err := writeJSON(&text, r.record(), "", "")
	return text.Bytes(), err
}

// UnmarshalJSON loads a result as Read does.
func (r *Result) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	read, err := Read(bytes.NewReader(text))
	if err == nil {
		*r = *read
	}
	return err
}

func writeJSON[T resultRecord | Comparison](w io.Writer, r *T, prefix, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent(prefix, indent)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Read loads a result that Write saved, in this or any earlier version.
func Read(r io.Reader) (*Result, error) {
	var result resultRecord
	err := json.NewDecoder(r).Decode(&result)
	if result.Format > format { // which may explain any error
		return nil, fmt.Errorf("%w: it has format %d, but this version reads only up to %d", ErrTooNew, result.Format, format)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset <= 1 {
		return nil, fmt.Errorf("%w, which is the JSON that Result.Write writes", ErrNotResult)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotResult, err)
	}
	for _, r := range append([]*resultRecord{&result}, result.Groups...) {
		if part := r.damage(); part != "" {
			return nil, fmt.Errorf("%w in its %s", ErrDamaged, part)
		}
	}
	return result.result(), nil
}

// damage names a part of r that does not agree with the rest, if there is one.
func (r *resultRecord) damage() string {
	if r == nil {
		return "groups"
	}
	dim := len(r.Parameters)
	switch {
	case r.Schema.Columns != nil && len(r.Schema.Columns) != len(r.Columns):
		return "schema"
	case r.Statistics != nil && (r.Covariance != nil && !isSquare(r.Covariance, dim) || !r.Factored.fits(dim)):
		return "covariance"
	case r.Statistics != nil && !r.Effects.fits(dim):
		return "random effects"
	case slices.ContainsFunc(r.Rivals, func(rival Rival) bool { return len(rival.Values) != dim }):
		return "rivals"
	case r.Shard != nil && (r.Shard.Count == 0 || job.CheckShard(r.Shard.Index, r.Shard.Count) != nil):
		return "shard"
	case slices.ContainsFunc(slices.Concat(r.Parameters, r.Definitions), func(p parameterRecord) bool { return (p.Marginal == nil) != (r.Sampling == nil) }):
		return "parameters"
	case r.Sampling == nil:
	case r.Sampling.Draws == nil || !allOfLength(slices.Concat(r.Sampling.Draws...), dim) || slices.ContainsFunc(r.Sampling.Modes, func(m Mode) bool { return len(m.Values) != dim }):
		return "draws"
	}
	return ""
}

func isSquare(rows [][]Number, dim int) bool { return len(rows) == dim && allOfLength(rows, dim) }

func allOfLength[T any](rows [][]T, length int) bool {
	return !slices.ContainsFunc(rows, func(row []T) bool { return len(row) != length })
}
