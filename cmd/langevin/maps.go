package main

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

// groupMaps is a result with groups as the client's arrays. Each has the bytes of a float64 for each group, in order.
type groupMaps struct {
	Names  []string `json:"names"`
	Values [][]byte `json:"values"`
	Errors [][]byte `json:"errors"`
	RSS    []byte   `json:"rss"`
	// Status has a byte for each: its place among confirmed, unconfirmed and failed.
	Status []byte `json:"status"`
}

func writeMaps(w io.Writer, r *fit.Result) error {
	const confirmed, unconfirmed, failed = 0, 1, 2
	count, m := r.GroupCount(), groupMaps{Names: []string{}}
	blank := func() []byte {
		return slices.Repeat(binary.NativeEndian.AppendUint64(nil, math.Float64bits(math.NaN())), count)
	}
	m.RSS, m.Status = blank(), make([]byte, count)
	for group := range count {
		g := r.GroupAt(group)
		put := func(into []byte, v fit.Number) {
			binary.NativeEndian.PutUint64(into[8*group:], math.Float64bits(float64(v)))
		}
		if g.Error != "" {
			m.Status[group] = failed
			continue
		}
		if g.Status != langevin.Confirmed {
			m.Status[group] = unconfirmed
		}
		put(m.RSS, g.RSS)
		for _, p := range slices.Concat(g.Parameters, g.Definitions) {
			k := slices.Index(m.Names, p.Name)
			if k < 0 {
				k, m.Names, m.Values, m.Errors = len(m.Names), append(m.Names, p.Name), append(m.Values, blank()), append(m.Errors, blank())
			}
			put(m.Values[k], p.Value)
			put(m.Errors[k], p.Stderr)
		}
	}
	return json.NewEncoder(w).Encode(m)
}
