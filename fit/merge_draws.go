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
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/sample"
)

// pack returns draws as a Shard holds them.
func pack(d draws) (packed []byte) {
	for _, chain := range d.chains {
		packed, _ = binary.Append(packed, binary.LittleEndian, chain) // floats cannot fail
	}
	return packed
}

// unpack returns a shard's chains, each evenly thinned to length.
func unpack(shard *Result, width, length int) (chains [][]float64) {
	own := shard.Sampling.Length
	for packed := range slices.Chunk(shard.Shard.Draws, 8*width*own) {
		chain := make([]float64, 0, length*width)
		for i := range length {
			for cell := range slices.Chunk(packed[i*own/length*8*width:][:8*width], 8) {
				chain = append(chain, math.Float64frombits(binary.LittleEndian.Uint64(cell)))
			}
		}
		chains = append(chains, chain)
	}
	return chains
}

// mergeDraws pools the chains. The diagnostics need them of one length, so longer ones are thinned to that of the shortest.
func mergeDraws(shards []*Result, save io.Writer) (*Result, error) {
	if slices.ContainsFunc(shards, func(r *Result) bool { return r.Sampling == nil }) {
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
	pooled, length := draws{width: len(r.Parameters) + len(r.Definitions)}, math.MaxInt
	for _, shard := range drawn {
		own, cells := shard.Sampling.Length, len(shard.Shard.Draws)/8
		if own < diagnose.FewestDraws || own > cells || len(r.Parameters) == 0 || len(shard.Shard.Draws)%(8*own*pooled.width) != 0 {
			return nil, damagedShard(shard)
		}
		length = min(length, own)
	}
	for _, shard := range drawn {
		pooled.chains = append(pooled.chains, unpack(shard, pooled.width, length)...)
	}
	marginals := sample.Summarize(pooled.chains, 0, pooled.width, parallel.Workers(0))
	r.Parameters, r.Definitions, r.Sampling = slices.Clone(r.Parameters), slices.Clone(r.Definitions), poolSampling(drawn)
	r.describe(marginals)
	r.keepSome(pooled)
	r.judgePooled(drawn, marginals)
	return r, r.saveDraws(save, pooled)
}

// poolSampling averages what the shards say of their chains.
func poolSampling(shards []*Result) *Sampling {
	first := shards[0].Sampling
	pooled := &Sampling{Adjusted: true, Aligned: first.Aligned}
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
	if r.Status, r.Sampling.Reason = langevin.Confirmed, strings.Join(reasons, "; "); reasons != nil {
		r.Status = langevin.Unconfirmed
	}
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w Warning) bool { return w.Code == Divergences })
	r.warnOfDivergences()
}
