// Command shards measures the time to the minimum of a hard problem against the number of shards, by running them one after another.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/planted"
)

const mostShards = 64

func main() {
	seeds := flag.Uint64("seeds", 2, "the number of jobs, each of 64 shards")
	flag.Parse()
	p, err := planted.Bind(planted.Hard.Formula, nil)
	if err != nil {
		log.Fatal(err)
	}
	var times []float64
	for seed := range *seeds {
		for i := range mostShards {
			times = append(times, reach(p, seed+1, langevin.Shard{Index: i, Count: mostShards}))
		}
	}
	fmt.Println("| Shards | Seconds | Times as fast |\n|--:|--:|--:|")
	for count := 1; count <= mostShards; count *= 2 {
		fmt.Printf("| %d | %.3f | %.1f |\n", count, meanLeast(times, count), meanLeast(times, 1)/meanLeast(times, count))
	}
}

// reach returns the seconds until one shard, on one thread, first finds the minimum.
func reach(p langevin.Objective, seed uint64, shard langevin.Shard) (seconds float64) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	began := time.Now()
	r, err := langevin.Minimize(ctx, p, &langevin.Options{Seed: seed, Shard: shard, Workers: 1, TimeLimit: time.Minute, Progress: func(state langevin.Progress) {
		if state.F <= planted.Hard.Least+1e-4 && seconds == 0 {
			seconds = time.Since(began).Seconds()
			cancel()
		}
	}})
	if seconds == 0 {
		log.Fatalf("shard %d of seed %d missed the minimum: %v, %v", shard.Index, seed, r, err)
	}
	return seconds
}

// meanLeast returns the mean, over all choices of count of the times, of the least one chosen.
func meanLeast(times []float64, count int) (mean float64) {
	none := 1.0 // the chance that no shorter time was chosen
	for i, t := range slices.Sorted(slices.Values(times)) {
		chosen := min(float64(count)/float64(len(times)-i), 1)
		mean, none = mean+none*chosen*t, none*(1-chosen)
	}
	return mean
}
