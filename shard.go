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
// It has the minimum's F, and counts the chains Agreeing and Dissenting. Its method Confirms reports whether that is enough.
type Evidence = search.Evidence

// Pool counts the chains of one or more shards as those of a single search. It also returns the place of the shard that did best.
func Pool(first Evidence, rest ...Evidence) (pooled Evidence, best int) {
	return search.Pool(append([]Evidence{first}, rest...))
}
