package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/langevin/langevin/fit"
)

// Comparison writes a ranking of fits for a terminal.
func Comparison(w io.Writer, c *fit.Comparison) error {
	if c.Samples != nil {
		return compareSamples(w, c)
	}
	var b strings.Builder
	rows := [][]string{{"", "DOF", "RSS", "Log likelihood", "AIC", "ΔAIC", "BIC", "ΔBIC", "Weight"}}
	for _, m := range c.Models {
		fixed := func(n fit.Number) string { return fmt.Sprintf("%.2f", n) }
		rows = append(rows, []string{m.Name, strconv.Itoa(m.DOF), digits(m.RSS, 7), fixed(m.LogLikelihood),
			fixed(m.AIC), fixed(m.DeltaAIC), fixed(m.BIC), fixed(m.DeltaBIC), fmt.Sprintf("%.3f", m.Weight)})
	}
	writeTable(&b, rows)
	b.WriteByte('\n')
	verdict := c.Models[0].Name + " is best by AIC and by BIC"
	for _, m := range c.Models[1:] {
		if m.DeltaBIC == 0 && c.Models[0].DeltaBIC > 0 {
			verdict = fmt.Sprintf("%s is best by AIC, but %s by BIC, which asks more of each parameter", c.Models[0].Name, m.Name)
		}
	}
	if c.Models[1].DeltaAIC < 2 {
		verdict += "; a gap in AIC under 2 settles nothing"
	}
	field(&b, "Verdict", wrap(verdict+"."))
	for _, t := range c.Tests {
		field(&b, "F test", wrap(fmt.Sprintf("%s against %s: F(%d, %d) = %s, p = %s, if the first is a special case of the second.",
			t.Smaller, t.Larger, t.DOF[0], t.DOF[1], digits(t.F, 4), digits(t.P, 2))))
	}
	for _, t := range c.RatioTests {
		reference := fmt.Sprintf("χ²(%d)", t.DOF)
		if t.Mixture {
			reference = fmt.Sprintf("an even mixture of χ²(%d) and %s", t.DOF-1, reference)
		}
		field(&b, "Ratio test", wrap(fmt.Sprintf("%s against %s: %s on %s, p = %s, if the first is a special case of the second.",
			t.Smaller, t.Larger, digits(t.Statistic, 4), reference, digits(t.P, 2))))
	}
	writeWarnings(&b, c.Warnings)
	return writePlain(w, b.String())
}

func compareSamples(w io.Writer, c *fit.Comparison) error {
	const settled = 4 // a gap in ELPD
	var b strings.Builder
	rows := [][]string{{"", "ELPD", "Std. error", "Difference", "Std. error", "Pareto k"}}
	for _, s := range c.Samples {
		rows = append(rows, []string{s.Name, decimals(s.ELPD, 1), decimals(s.Stderr, 1), decimals(s.Difference, 1), decimals(s.DifferenceStderr, 1), decimals(s.ParetoK, 2)})
	}
	writeTable(&b, rows)
	b.WriteByte('\n')
	verdict := c.Samples[0].Name + " best predicts rows that are left out"
	if second := c.Samples[1]; -second.Difference < max(settled, 2*second.DifferenceStderr) {
		verdict += "; a gap under 4, or under twice its error, settles nothing"
	}
	field(&b, "Verdict", wrap(verdict+"."))
	writeWarnings(&b, c.Warnings)
	return writePlain(w, b.String())
}
