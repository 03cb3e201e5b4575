package fit

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/internal/sample"
)

// pack returns draws as a Shard holds them.
func pack(d draws) (packed []byte) {
	for c, chain := range d.parameters {
		for i, x := range chain {
			for _, values := range [...][]float64{x, d.definitions[c][i]} {
				packed, _ = binary.Append(packed, binary.LittleEndian, values) // floats cannot fail
			}
		}
	}
	return packed
}

// unpack adds a shard's chains, each evenly thinned to length.
func (d *draws) unpack(shard *Result, length int) {
	dim, own := len(shard.Parameters), shard.Sampling.Length
	width := dim + len(shard.Definitions)
	for packed := range slices.Chunk(shard.Shard.Draws, 8*width*own) {
		var parameters, definitions [][]float64
		for draw := range slices.Chunk(make([]float64, length*width), width) {
			binary.Decode(packed[len(parameters)*own/length*8*width:], binary.LittleEndian, draw) // the sizes have been checked
			parameters, definitions = append(parameters, draw[:dim]), append(definitions, draw[dim:])
		}
		d.parameters, d.definitions = append(d.parameters, parameters), append(d.definitions, definitions)
	}
}

// mergeDraws pools the chains. The diagnostics need them of one length, so longer ones are thinned to that of the shortest.
func mergeDraws(shards []*Result, save io.Writer) (*Result, error) {
	if slices.ContainsFunc(shards, func(r *Result) bool { return !r.HasSampling() }) {
		return nil, errors.New("not all the shards hold draws")
	}
	// If one shard finds the mass infinite, it is, whatever the others drew.
	if i := slices.IndexFunc(shards, func(r *Result) bool { return r.warns(Improper) }); i >= 0 {
		return shards[i].pooledWith(shards)
	}
	drawn := slices.DeleteFunc(slices.Clone(shards), func(r *Result) bool { return r.Sampling.Length == 0 })
	if len(drawn) == 0 {
		return shards[0].pooledWith(shards)
	}
	r, err := drawn[0].pooledWith(shards)
	if err != nil {
		return nil, err
	}
	width, length := len(r.Parameters)+len(r.Definitions), math.MaxInt
	for _, shard := range drawn {
		own, cells := shard.Sampling.Length, len(shard.Shard.Draws)/8
		if own < diagnose.FewestDraws || own > cells || len(r.Parameters) == 0 || len(shard.Shard.Draws)%(8*own*width) != 0 {
			return nil, damagedShard(shard)
		}
		length = min(length, own)
	}
	var pooled draws
	for _, shard := range drawn {
		pooled.unpack(shard, length)
	}
	marginals := append(diagnose.Summarize(pooled.parameters, 0), diagnose.Summarize(pooled.definitions, 0)...)
	r.Parameters, r.Definitions, r.Sampling = slices.Clone(r.Parameters), slices.Clone(r.Definitions), poolSampling(drawn)
	r.describe(marginals)
	r.keepSome(pooled)
	r.judgePooled(drawn, marginals)
	return r, r.saveDraws(save, pooled)
}

// poolSampling averages what the shards say of their chains.
func poolSampling(shards []*Result) Sampling {
	first := shards[0].Sampling
	pooled := Sampling{Adjusted: true, Aligned: first.Aligned, Normal: first.Normal}
	for _, m := range first.Modes {
		pooled.Modes = append(pooled.Modes, Mode{Values: m.Values})
	}
	for _, shard := range shards {
		s := shard.Sampling
		pooled.Divergences += s.Divergences
		pooled.Adjusted = pooled.Adjusted && s.Adjusted
		pooled.Acceptance += s.Acceptance / Number(len(shards))
		if len(s.Modes) != len(pooled.Modes) {
			pooled.Modes = nil
		}
		for i := range pooled.Modes {
			pooled.Modes[i].Weight += s.Modes[i].Weight / float64(len(shards))
		}
	}
	return pooled
}

// judgePooled sets the status by the diagnostics across all the chains, and by the flaws of any shard.
func (r *Result) judgePooled(shards []*Result, marginals []diagnose.Marginal) {
	var moving []int // a parameter that should have moved, and did not, is among the flaws
	for slot := range r.Parameters {
		if marginals[slot].SD != 0 {
			moving = append(moving, slot)
		}
	}
	var reasons []string
	if moving != nil {
		for _, doubt := range sample.Judge(marginals, moving, r.Sampling.Divergences, r.Search.Chains*r.Sampling.Length) {
			reasons = append(reasons, doubt.InWords(r.Parameters[doubt.Slot].Name))
		}
	}
	for _, shard := range shards {
		for _, flaw := range shard.Shard.Flaws {
			if !slices.Contains(reasons, flaw) {
				reasons = append(reasons, flaw)
			}
		}
	}
	r.Status, r.Sampling.Reason = langevin.Confirmed, strings.Join(reasons, "; ")
	if reasons != nil {
		r.Status = langevin.Unconfirmed
	}
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w Warning) bool { return w.Code == Divergences })
	r.warnOfDivergences()
}
