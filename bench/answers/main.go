// Command answers runs langevin on the reference cases with default settings, and counts the right answers.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/bench/internal/command"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/reference"
)

var sets = []struct{ name, title string }{
	{"nist", "NIST regressions, to 7 digits"},
	{"reported", "fits from public reports of failures"},
	{"real", "real data sets with many minima"},
	{"rugged", "rugged models: peaks, sines, decays"},
	{"tangled", "tangled models of many terms"},
	{"functions", "test functions and clusters"},
}

func main() {
	filter := flag.String("run", "", "run only the cases whose set/name matches a `regexp`")
	seeds := flag.Int("seeds", 10, "the runs of each case")
	flag.Parse()
	log.SetFlags(0)
	if reference.Folder() == "" {
		log.Fatal("LANGEVIN_CASES must name the folder of cases")
	}
	pattern, err := regexp.Compile(*filter)
	if err == nil {
		err = tabulate(os.Stdout, pattern, *seeds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func tabulate(w io.Writer, filter *regexp.Regexp, seeds int) error {
	scratch, err := os.MkdirTemp("", "answers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	program, err := command.Build(command.Langevin, filepath.Join(scratch, "langevin"))
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "| Cases | Runs right | Confirmed and wrong | Median CPU ms | Slowest case, median ms |\n|---|---|---|---|---|")
	for _, set := range sets {
		cases, err := reference.Read(set.name)
		if err != nil {
			return err
		}
		cases = slices.DeleteFunc(cases, func(c reference.Case) bool { return !filter.MatchString(set.name + "/" + c.Name) })
		var t tally
		for _, c := range cases {
			if err := t.add(program, c, seeds); err != nil {
				return err
			}
		}
		if len(t.times) > 0 {
			fmt.Fprintf(w, "| %d %s | %d of %d | %d | %.0f | %s, %.0f |\n",
				len(cases), set.title, t.right, len(t.times), t.misled, median(t.times), t.slowest, t.slowestTime)
		}
	}
	return nil
}

// A tally sums up the runs of one set. Times are in milliseconds.
type tally struct {
	right, misled int
	times         []float64
	slowest       string
	slowestTime   float64
}

// add runs a case once with each seed, and logs the wrong answers.
func (t *tally) add(program command.Program, c reference.Case, seeds int) error {
	for seed := 1; seed <= seeds; seed++ {
		var printed bytes.Buffer
		cpu, err := program.Run(&printed, arguments(c, seed)...)
		if err != nil {
			return err
		}
		r, err := fit.Read(&printed)
		if err != nil {
			return err
		}
		t.times = append(t.times, float64(cpu)/float64(time.Millisecond))
		fault := judge(c, r)
		if fault == nil {
			t.right++
			continue
		}
		log.Printf("%s, seed %d, %v: %v", c.Name, seed, r.Status, fault)
		if r.Status == langevin.Confirmed {
			t.misled++
		}
	}
	if typical := median(t.times[len(t.times)-seeds:]); typical > t.slowestTime {
		t.slowest, t.slowestTime = c.Name, typical
	}
	return nil
}

func arguments(c reference.Case, seed int) []string {
	args := []string{"fit", "--json", "--seed", strconv.Itoa(seed), "--sigma", c.Sigma, "--", c.Formula}
	if c.Objective != nil {
		args[0] = "minimize"
	}
	if c.Data != "" {
		args = append(args, c.Data)
	}
	return args
}

// judge says what is wrong with a result, if anything.
func judge(c reference.Case, r *fit.Result) error {
	if c.Expect != "" && !slices.ContainsFunc(r.Warnings, func(w fit.Warning) bool { return string(w.Code) == c.Expect }) {
		return fmt.Errorf("no warning %s", c.Expect)
	}
	if c.Stderr != nil {
		return compareCertified(c, r)
	}
	got := r.Objective
	if r.HasStatistics() {
		got = r.RSS
	}
	if !(float64(got) <= c.Goal()) {
		return fmt.Errorf("it ends at %.10g, above %.10g", got, c.Goal())
	}
	return nil
}

// compareCertified wants 7 digits of each certified value.
func compareCertified(c reference.Case, r *fit.Result) error {
	const rounding = 1e-22 // of an RSS, where the data are exact
	if !(float64(r.RSS) <= c.Goal()+rounding) {
		return fmt.Errorf("the RSS is %.10g, not %.10g", r.RSS, *c.RSS)
	}
	fitted := map[string]float64{}
	for _, p := range r.Parameters {
		fitted[p.Name] = float64(p.Value)
	}
	_, err := c.Match(fitted, 1e-7)
	return err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
