// Trials measures how often the search is right, and how often it is wrong and says "confirmed", on generated problems.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/internal/search"
)

// workUnit is a nominal millisecond, in the nanoseconds by which a search counts.
const workUnit = 1e6

// A study is what the flags ask for.
type study struct {
	kinds, without *regexp.Regexp
	first, count   int
	seed           uint64
	longRuns       int
	budget         float64
	verbose        bool
	// known has the lowest F yet seen for each problem.
	known map[string]float64
}

func main() {
	s := study{known: map[string]float64{}}
	kinds := flag.String("kinds", "", "run the kinds that match this `pattern`")
	without := flag.String("without", "^$", "also run without each part that matches this `pattern`")
	file := flag.String("known", "", "keep the best values in this `file`, and make no long runs for problems that it has")
	flag.IntVar(&s.first, "first", 0, "the first problem of each kind; tune on those from 1000")
	flag.IntVar(&s.count, "count", 40, "problems of each kind")
	flag.Uint64Var(&s.seed, "seed", 1, "of the judged runs")
	flag.IntVar(&s.longRuns, "long", 4, "long runs for each problem")
	flag.Float64Var(&s.budget, "budget", 0, "of the judged runs, in units of work (default: that of any search)")
	flag.BoolVar(&s.verbose, "v", false, "list the runs that are wrong or unconfirmed")
	flag.Parse()
	s.kinds, s.without = regexp.MustCompile(*kinds), regexp.MustCompile(*without)
	if err := s.load(*file); err != nil {
		log.Fatal(err)
	}
	s.run(os.Stdout)
	if err := s.save(*file); err != nil {
		log.Fatal(err)
	}
}

func (s *study) load(file string) error {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, json.Unmarshal(text, &s.known))
}

func (s *study) save(file string) error {
	if file == "" {
		return nil
	}
	text, err := json.Marshal(s.known)
	return errors.Join(err, os.WriteFile(file, text, 0o666))
}

// A problem is a trial, and how each judged run of it ended.
type problem struct {
	kind   planted.Kind
	number int
	best   float64
	runs   []outcome // for each part that is taken away
}

func (p *problem) name() string { return fmt.Sprint(p.kind.Name, " ", p.number) }

type outcome struct {
	*search.Result
	seconds float64
}

func (s *study) run(out io.Writer) {
	removed := append([]part{nothing}, slices.DeleteFunc(parts(), func(p part) bool { return !s.without.MatchString(p.name) })...)
	var problems []*problem
	for _, kind := range planted.Kinds {
		for number := s.first; number < s.first+s.count && s.kinds.MatchString(kind.Name); number++ {
			problems = append(problems, &problem{kind: kind, number: number})
		}
	}
	parallel.For(len(problems), parallel.Workers(0), func(_, i int) { s.solve(problems[i], removed) })
	for _, p := range problems {
		s.known[p.name()] = p.best
	}
	s.print(out, problems, removed)
}

// solve makes the judged runs. The best value comes from them, and from long runs, of which the first starts at the truth.
func (s *study) solve(p *problem, removed []part) {
	const longer, longSeeds = 3, 1000
	trial, err := p.kind.Trial(p.number)
	must(p, err)
	resolved, err := engine.Resolve(trial.Problem, nil)
	must(p, err)
	must(p, resolved.Analyse())
	var known bool
	if p.best, known = s.known[p.name()]; !known {
		p.best = math.MaxFloat64
	}
	attempt := func(problem engine.Problem, settings search.Settings) outcome {
		began := time.Now()
		settings.Workers = 1
		r, err := search.Run(context.Background(), problem, settings)
		must(p, err)
		if !r.Evidence.Collapsed {
			p.best = min(p.best, r.F)
		}
		return outcome{r, time.Since(began).Seconds()}
	}
	for i := 0; i < s.longRuns && !known; i++ {
		strategy := search.Default
		strategy.Challenge *= longer
		settings := search.Settings{Seed: uint64(longSeeds + i), Strategy: &strategy}
		if i == 0 {
			settings.Start = trial.Truth
		}
		attempt(resolved, settings)
	}
	for _, part := range removed {
		problem, strategy := resolved, search.Default
		part.remove(&problem, &strategy)
		p.runs = append(p.runs, attempt(problem, search.Settings{Seed: s.seed, Strategy: &strategy, Work: s.budget * workUnit}))
	}
}

func must(p *problem, err error) {
	if err != nil {
		log.Fatalf("%s: %v", p.name(), err)
	}
}
