package fit_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

// Each shard would run in a process of its own, and save its result with Write.
func ExampleMerge() {
	m, err := model.Compile("(x^2 - 1)^2 + 0.3*x", nil)
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Bind(nil)
	if err != nil {
		log.Fatal(err)
	}
	var shards []*fit.Result
	for i := range 3 {
		r, err := fit.Minimize(context.Background(), p, &fit.Options{Search: langevin.Options{Shard: langevin.Shard{Index: i, Count: 3}}})
		if err != nil {
			log.Fatal(err)
		}
		shards = append(shards, r)
	}
	r, err := fit.Merge([]string{"first", "second", "third"}, shards, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v at x = %.4f by %d chains\n", r.Status, r.Parameters[0].Value, r.Search.Agreeing)
	// Output: confirmed at x = -1.0356 by 12 chains
}

// shardsOf solves each shard, and passes it through its JSON.
func shardsOf(t *testing.T, count int, solve func(langevin.Shard) (*fit.Result, error)) (shards []*fit.Result) {
	for i := range count {
		var saved bytes.Buffer
		if err := need(solve(langevin.Shard{Index: i, Count: count}))(t).Write(&saved); err != nil {
			t.Fatal(err)
		}
		shards = append(shards, need(fit.Read(&saved))(t))
	}
	return shards
}

func merge(t *testing.T, shards []*fit.Result) *fit.Result {
	t.Helper()
	return need(fit.Merge(make([]string, len(shards)), shards, nil))(t)
}

func TestMergedSearchesCountEveryWitness(t *testing.T) {
	data := curveTable(t, 60, 0, 0.1, 0.1, func(x float64) float64 { return 2 * math.Sin(3*x) })
	p := need(need(model.Compile("y ~ a*sin(w*x)", nil))(t).Bind(data))(t)
	solve := func(s langevin.Shard) (*fit.Result, error) {
		return fit.Fit(t.Context(), p, &fit.Options{Search: langevin.Options{Shard: s}})
	}
	for name, c := range map[string]struct {
		change   func(shards []*fit.Result)
		status   langevin.Status
		agreeing int
		rivals   int
	}{
		"lone chains add up": {func(shards []*fit.Result) {
			for _, r := range shards {
				r.Status, r.Shard.Evidence.Agreeing, r.Shard.Evidence.Dissenting = langevin.Unconfirmed, 2, 1
			}
		}, langevin.Confirmed, 6, 0},
		"one chain finds a better minimum than the others confirmed": {func(shards []*fit.Result) {
			r := shards[1]
			r.Objective, r.Parameters[1].Value = r.Objective/2, 9
			r.Status, r.Shard.Evidence.F, r.Shard.Evidence.Agreeing = langevin.Unconfirmed, float64(r.Objective), 1
		}, langevin.Unconfirmed, 1, 0},
		"a shard ends close by in F, but far away": {func(shards []*fit.Result) {
			for _, r := range shards {
				r.Shard.Evidence.Agreeing, r.Shard.Evidence.Dissenting = 4, 0
			}
			r := shards[0]
			r.Objective, r.Parameters[1].Value = r.Objective*1.01, 9
			r.Shard.Evidence.F = float64(r.Objective)
		}, langevin.Confirmed, 8, 1},
	} {
		shards := shardsOf(t, 3, solve)
		c.change(shards)
		r := merge(t, shards)
		if r.Status != c.status || r.Search.Agreeing != c.agreeing || len(r.Rivals) != c.rivals || r.Objective != min(shards[0].Objective, shards[1].Objective, shards[2].Objective) {
			t.Errorf("%s: got %v at %v by %d chains, with %d rivals", name, r.Status, r.Objective, r.Search.Agreeing, len(r.Rivals))
		}
	}
	shards := shardsOf(t, 2, solve)
	if shards[0].Search.GradientEvaluations == shards[1].Search.GradientEvaluations {
		t.Error("two shards ran the same chains")
	}
	shards[1].Status = langevin.Interrupted
	if _, err := fit.Merge([]string{"a", "b"}, shards, nil); err == nil || !strings.Contains(err.Error(), "shard 1 is unfinished") {
		t.Errorf("got %v", err)
	}
}

func TestShardsShareARobustScale(t *testing.T) {
	data := curveTable(t, 80, 0, 0.1, 0.1, func(x float64) float64 { return 2*math.Sin(3*x) + 5*math.Floor(math.Mod(x, 1.3)/1.2) })
	p := need(need(model.Compile("y ~ a*sin(w*x)", &model.Options{Loss: model.Tukey}))(t).Bind(data))(t)
	shards := shardsOf(t, 3, func(s langevin.Shard) (*fit.Result, error) {
		return fit.Fit(t.Context(), p, &fit.Options{Search: langevin.Options{Shard: s}})
	})
	if r := merge(t, shards); shards[0].Options.Scale != shards[2].Options.Scale || r.Status != langevin.Confirmed || r.Search.Agreeing < 12 {
		t.Errorf("scales %v and %v; %v by %d chains", shards[0].Options.Scale, shards[2].Options.Scale, r.Status, r.Search.Agreeing)
	}
}

func TestMergedDraws(t *testing.T) {
	// This is a normal density with mean 3 and variance 4, so that E x² is 13.
	p := need(need(model.Compile("(x - 3)^2/8; square = x^2", nil))(t).Bind(nil))(t)
	shards := shardsOf(t, 4, func(s langevin.Shard) (*fit.Result, error) {
		// The shards' chains end at different lengths.
		return fit.Sample(t.Context(), p, &fit.SampleOptions{Sampler: langevin.SampleOptions{Options: langevin.Options{Shard: s}, Chains: 2, Draws: 2000 + 700*s.Index, Beta: 1}})
	})
	r := merge(t, shards)
	x, square := r.Parameters[0], r.Definitions[0]
	if r.Status != langevin.Confirmed || r.Search.Chains != 8 || r.Sampling.Length != 2000 || x.BulkESS < 1.5*shards[0].Parameters[0].BulkESS ||
		math.Abs(float64(x.Mean-3)) > 4*float64(x.MCSE) || math.Abs(float64(x.SD-2)) > 0.06 || math.Abs(float64(square.Mean-13)) > 4*float64(square.MCSE) {
		t.Errorf("got %v: %+v, %+v", r.Status, x.Marginal, square.Marginal)
	}

	// Each shard passes alone, but one has gone elsewhere.
	for cell := range slices.Chunk(shards[2].Shard.Draws, 8) {
		binary.LittleEndian.PutUint64(cell, math.Float64bits(math.Float64frombits(binary.LittleEndian.Uint64(cell))+2))
	}
	shards[1].Shard.Flaws = []string{"a flaw of its own"}
	if r := merge(t, shards); r.Status != langevin.Unconfirmed || !strings.Contains(r.Sampling.Reason, "R-hat") || !strings.Contains(r.Sampling.Reason, "a flaw of its own") {
		t.Errorf("got %v: %s", r.Status, r.Sampling.Reason)
	}
}
