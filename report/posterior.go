package report

import (
	"fmt"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

func writePosterior(b *strings.Builder, r *fit.Result) {
	s := r.Sampling
	b.WriteByte('\n')
	if s.Length > 0 {
		writeMarginals(b, r)
		writeModes(b, r)
		field(b, "Draws", wrap(drawsInWords(r)))
	}
	if s.OnPredictions {
		field(b, "Judged", wrap("on the predictions alone. The weights of such a model never mix, so their summaries mean little; use predict"))
	}
	if loo := r.LOO; loo.ELPD.Exists() {
		field(b, "Left out", fmt.Sprintf("ELPD %s ± %s, worst Pareto k %s", decimals(loo.ELPD, 1), decimals(loo.Stderr, 1), decimals(loo.ParetoK, 2)))
	}
	field(b, "Status", wrap(samplingVerdict(r)))
	writeWarnings(b, r.Warnings)
}

func samplingVerdict(r *fit.Result) string {
	reason := r.Sampling.Reason
	if r.Status == langevin.Confirmed {
		reason = "the chains agree, and hold enough effective draws"
	}
	return fmt.Sprintf("%v: %s (seed %d, %s)", r.Status, reason, r.Search.Seed, duration(r.Search.Seconds))
}

func drawsInWords(r *fit.Result) string {
	s, search := r.Sampling, r.Search
	text := fmt.Sprintf("%s of %d", plural(search.Chains, "chain"), s.Length)
	if search.Beta != fit.Number(r.Rows) {
		text += fmt.Sprintf(" at beta %g", search.Beta)
	}
	switch {
	case s.Normal:
		return text + " from a normal density, which one more pass found to agree with the true one"
	case s.Adjusted:
		text += fmt.Sprintf(" by Metropolis-adjusted Langevin, %.0f%% accepted", 100*s.Acceptance)
	case search.Batch > 0:
		text += fmt.Sprintf(" by %v in batches of %d", search.Method, search.Batch)
	default:
		text += fmt.Sprintf(" by %v", search.Method)
	}
	text += ", " + plural(s.Divergences, "divergence")
	if s.Aligned {
		text += "; interchangeable terms are put in order"
	}
	return text
}

func writeMarginals(b *strings.Builder, r *fit.Result) {
	rows := [][]string{{"", "Mean", "SD", "2.5%", "Median", "97.5%", "R-hat", "Bulk ESS", "Tail ESS", "MCSE"}}
	add := func(name string, p fit.Parameter) {
		place := func(n fit.Number) string {
			if !p.SD.Exists() || p.SD == 0 {
				return digits(n, 4)
			}
			return beside(n, p.SD, 3)
		}
		rows = append(rows, []string{name, place(p.Mean), digits(p.SD, 3), place(p.Lower), place(p.Value), place(p.Upper),
			decimals(p.RHat, 3), decimals(p.BulkESS, 0), decimals(p.TailESS, 0), digits(p.MCSE, 2)})
	}
	shown := leading(r, mostParameters)
	for _, i := range shown {
		add(r.Parameters[i].Name, r.Parameters[i])
	}
	for _, d := range r.Definitions {
		add(d.Name+" =", d)
	}
	writeTable(b, rows)
	if hidden := len(r.Parameters) - len(shown); hidden > 0 {
		fmt.Fprintf(b, "… and %d more, which the JSON has\n", hidden)
	}
	b.WriteByte('\n')
}

func decimals(n fit.Number, count int) string {
	if !n.Exists() {
		return "none"
	}
	return fmt.Sprintf("%.*f", count, n)
}

func writeModes(b *strings.Builder, r *fit.Result) {
	const mostModes, mostValues = 6, 6
	modes := r.Sampling.Modes
	if modes == nil {
		return
	}
	lines := []string{fmt.Sprintf("%d, which the table above pools", len(modes))}
	for _, m := range modes[:min(len(modes), mostModes)] {
		var values []string
		for i, v := range m.Values[:min(len(m.Values), len(r.Parameters), mostValues)] {
			values = append(values, r.Parameters[i].Name+" = "+digits(fit.Number(v), 4))
		}
		if len(values) < len(m.Values) {
			values = append(values, "…")
		}
		lines = append(lines, fmt.Sprintf("%4.1f%% near %s", 100*m.Weight, strings.Join(values, ", ")))
	}
	field(b, "Modes", strings.Join(lines, "\n"))
}
