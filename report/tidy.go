package report

import (
	"iter"
	"math"
	"slices"

	"github.com/langevin/langevin/fit"
)

// The tidy table has a line for each parameter and definition of each result. CSV and Parquet both write it.

func tidyHead(r *fit.Result) []string {
	head := []string{r.By, "parameter", "value", "stderr", "lower", "upper", "rows", "objective", "rss", "r_squared", "aic", "status", "notes"}
	if !r.HasGroups() {
		return head[1:]
	}
	return head
}

// tidyResults yields r's groups, or else r.
func tidyResults(r *fit.Result) iter.Seq[*fit.Result] {
	if r.HasGroups() {
		return r.EachGroup()
	}
	return slices.Values([]*fit.Result{r})
}

// tidyParameters gives a group that failed one line, without a name or numbers.
func tidyParameters(g *fit.Result) iter.Seq[*fit.Parameter] {
	return func(yield func(*fit.Parameter) bool) {
		none := fit.Number(math.NaN())
		if g.Error != "" && !yield(&fit.Parameter{Value: none, Stderr: none, Lower: none, Upper: none}) {
			return
		}
		for _, list := range [...][]fit.Parameter{g.Parameters, g.Definitions} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

func tidyEstimates(p *fit.Parameter) [4]fit.Number {
	return [...]fit.Number{p.Value, p.Stderr, p.Lower, p.Upper}
}

func tidyStatistics(g *fit.Result) [4]fit.Number {
	return [...]fit.Number{g.Objective, g.RSS, g.RSquared, g.AIC}
}
