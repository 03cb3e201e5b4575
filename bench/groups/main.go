// Command groups times many small fits side by side, and holds each against longer searches of that group alone.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

var (
	count    = flag.Int("count", 2000, "how many groups of each kind")
	pattern  = flag.String("run", "", "try only the kinds that match this `pattern`")
	seed     = flag.Uint64("seed", 1, "of the data")
	searches = flag.Int("searches", 3, "how many full searches, with other seeds, each group is held against")
	repeats  = flag.Int("repeats", 1, "time the quickest of so many runs")
	profile  = flag.String("cpuprofile", "", "write a profile to this `file`")
	verbose  = flag.Bool("v", false, "list the groups that are wrong")
)

func main() {
	flag.Parse()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Println("| Kind | µs a group | Allocations | In lanes | No signal | Confirmed | Wrong and confirmed | Signal missed |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	wanted := regexp.MustCompile(*pattern)
	for _, kind := range planted.GroupKinds {
		if wanted.MatchString(kind.Name) {
			try(kind)
		}
	}
}

func try(kind planted.GroupKind) {
	m, t := must(model.Compile(kind.Model, nil)), kind.Table(*count, *seed)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	var r *fit.Result
	elapsed := time.Duration(math.MaxInt64)
	for range *repeats {
		began := time.Now()
		r = must(fit.ByGroup(context.Background(), m, t, fit.GroupOptions{By: "g", Workers: 1, Compact: true}))
		elapsed = min(elapsed, time.Since(began))
	}
	runtime.ReadMemStats(&after)

	best := searchAlone(m, t)
	var inLanes, flat, confirmed, wrong, missed int
	for i := range r.GroupCount() {
		g := r.GroupAt(i)
		isAbove := best != nil && isAbove(g, best[i])
		inLanes += one(g.Search.Ends == nil)
		flat += one(hasNoSignal(g))
		confirmed += one(g.Status == langevin.Confirmed)
		wrong += one(g.Status == langevin.Confirmed && isAbove)
		missed += one(isAbove && hasNoSignal(g) && !hasNoSignal(best[i]))
		if *verbose && isAbove && !hasNoSignal(best[i]) {
			fmt.Printf("  %s %v: %v at %.4g, for %v at %.4g; %d of %d chains, in lanes %t\n",
				g.Group, g.Status, g.Objective, values(g), best[i].Objective, values(best[i]), g.Search.Agreeing, g.Search.Chains, g.Search.Ends == nil)
		}
	}
	each := float64(*count)
	fmt.Printf("| %s | %.1f | %.0f | %d | %d | %d | %d | %d |\n",
		kind.Name, float64(elapsed.Microseconds())/each, float64(after.Mallocs-before.Mallocs)/each/float64(*repeats), inLanes, flat, confirmed, wrong, missed)
}

// searchAlone returns the best result for each group, or nil if no searches are asked for.
func searchAlone(m *model.Model, t *table.Table) (best []*fit.Result) {
	for search := range *searches {
		alone := func(ctx context.Context, p *model.Problem, workers int) (*fit.Result, error) {
			return fit.Fit(ctx, p, &fit.Options{Search: langevin.Options{Seed: uint64(search + 1), Workers: workers}})
		}
		groups := must(fit.ByGroup(context.Background(), m, t, fit.GroupOptions{By: "g", Solve: alone})).Groups
		if best == nil {
			best = groups
		}
		for i, g := range groups {
			if g.Objective < best[i].Objective {
				best[i] = g
			}
		}
	}
	return best
}

// isAbove allows a hundredth of a unit of log likelihood, which no statistic would show.
func isAbove(g, best *fit.Result) bool {
	const allowed = 0.01
	return float64(best.LogLikelihood-g.LogLikelihood) > allowed || math.IsNaN(float64(g.Objective))
}

func hasNoSignal(g *fit.Result) bool {
	return slices.ContainsFunc(g.Warnings, func(w fit.Warning) bool { return w.Code == fit.NoSignal })
}

func values(g *fit.Result) (x []float64) {
	for _, p := range g.Parameters {
		x = append(x, float64(p.Value))
	}
	return x
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
