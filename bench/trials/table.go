package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/planted"
)

// isRight reports whether a run ended at the best known value, as nearly as the search tells minima apart.
func (p *problem) isRight(o outcome) bool {
	return !o.Evidence.Collapsed && o.F <= p.best+o.Evidence.Tolerance
}

// row sums up one of the runs of some problems.
func row(out io.Writer, name string, problems []*problem, run int) {
	var right, confirmed, wrong int
	var logWork float64
	var seconds []float64
	for _, p := range problems {
		o := p.runs[run]
		switch {
		case p.isRight(o) && o.Confirmed:
			right, confirmed = right+1, confirmed+1
		case p.isRight(o):
			right++
		case o.Confirmed:
			wrong++
		}
		logWork, seconds = logWork+math.Log(o.Work/workUnit), append(seconds, o.seconds)
	}
	slices.Sort(seconds)
	n := len(problems)
	fmt.Fprintf(out, "| %s | %d | %d | %d | %d | %.0f | %.0f |\n", name, n, right, confirmed, wrong, math.Exp(logWork/float64(n)), 1000*seconds[n/2])
}

func (s *study) print(out io.Writer, problems []*problem, removed []part) {
	const heading = "| %s | Runs | Right | Right and confirmed | Wrong and confirmed | Work | Median ms |\n|---|---|---|---|---|---|---|\n"
	fmt.Fprintf(out, heading, "Kind")
	for _, kind := range planted.Kinds {
		if own := slices.DeleteFunc(slices.Clone(problems), func(p *problem) bool { return p.kind.Name != kind.Name }); len(own) > 0 {
			row(out, kind.Name, own, 0)
		}
	}
	row(out, "all", problems, 0)
	if len(removed) > 1 {
		fmt.Fprintf(out, "\n"+heading, "Without")
		for i, part := range removed {
			row(out, part.name, problems, i)
		}
	}
	for _, p := range problems {
		if o := p.runs[0]; s.verbose && !(p.isRight(o) && o.Confirmed) {
			fmt.Fprintf(out, "%s: F is %.9g, %.2g above the best, with a margin of %.2g; confirmed %v by %d of %d chains; unbounded %v; at limit %v; %.2f s\n",
				p.name(), o.F, o.F-p.best, o.Evidence.Margin, o.Confirmed, o.Evidence.Agreeing, len(o.Ends), o.Unbounded, o.AtLimit, o.seconds)
		}
	}
}
