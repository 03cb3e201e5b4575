package langevin

import (
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/job"
)

// A Shard is one of Count tasks that share a job, numbered from 0. Each runs chains of its own, and needs
// no word from the others. Shard 0 runs the chains that an unsharded call would. The zero Shard means the whole job.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (s Shard) check() error { return job.CheckShard(s.Index, s.Count) }

// Evidence is what a search has learnt about its best minimum, in a form that can be sent as JSON and pooled.
type Evidence struct {
	F float64 `json:"objective"`
	// Agreeing chains ended at F, and Dissenting ones higher up.
	Agreeing   int `json:"agreeing"`
	Dissenting int `json:"dissenting"`
	// A minimum within Tolerance of F is the same one, and another within Margin fits the data about as well.
	Tolerance float64 `json:"tolerance"`
	Margin    float64 `json:"margin"`
	// Squares says that F is a sum of squares, for which fewer chains need agree.
	Squares bool `json:"squares,omitempty"`
	// Unbounded says that F falls on from here. If it is also Collapsed, any proper minimum is better.
	Unbounded bool `json:"unbounded,omitempty"`
	Collapsed bool `json:"collapsed,omitempty"`
}

// Confirms reports whether enough chains agree on a true minimum.
func (e Evidence) Confirms() bool { return search.Evidence(e).Confirms() }

// Pool counts the chains of one or more shards as those of a single search. It also returns the place of the shard that did best.
func Pool(first Evidence, rest ...Evidence) (pooled Evidence, best int) {
	all := []search.Evidence{search.Evidence(first)}
	for _, e := range rest {
		all = append(all, search.Evidence(e))
	}
	sum, best := search.Pool(all)
	return Evidence(sum), best
}
