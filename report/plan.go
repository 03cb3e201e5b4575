package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/theory"
)

// Plan writes a summary of p for a terminal. Names are those of the parameters, and command is the one that carries the plan out.
func Plan(w io.Writer, p *theory.Plan, names []string, command string) error {
	var b strings.Builder
	writeEstimated(&b, p.Constants)
	writeProved(&b, p)
	writeMeasured(&b, p.Measured)
	for _, warning := range p.Warnings {
		b.WriteByte('\n')
		field(&b, "Warning", wrap(warning.Message))
		if warning.Point != nil {
			var values []string
			for i, v := range warning.Point {
				values = append(values, fmt.Sprintf("%s=%.4g", names[i], v))
			}
			field(&b, "  at", wrap(shortList(values)))
		}
		if warning.WeightDecay > 0 {
			field(&b, "  add", fmt.Sprintf("%g*(%s)", warning.WeightDecay, sumOfSquares(names)))
		}
	}
	if s := p.Settings; s != nil {
		fmt.Fprintf(&b, "\nTo end with E F − F* ≤ %g:\n\n%s\n", p.Epsilon, command)
	}
	return writePlain(w, b.String())
}

// sumOfSquares writes ‖x‖² in the model language.
func sumOfSquares(names []string) string {
	var squares []string
	seen := map[string]bool{}
	for _, name := range names {
		family, _, indexed := strings.Cut(name, "[")
		if square := family + "^2"; !seen[family] {
			seen[family] = true
			if indexed {
				square = "sum(" + square + ")"
			}
			squares = append(squares, square)
		}
	}
	return strings.Join(squares, " + ")
}

func figure(b *strings.Builder, symbol, value, meaning string) {
	fmt.Fprintf(b, "  %-10s%-22s%s\n", symbol, value, meaning)
}

func rough(v *float64) string {
	if v == nil {
		return "none"
	}
	return digits(fit.Number(*v), 3)
}

func roughEstimate(e *theory.Estimate) string {
	if e == nil {
		return "none"
	}
	return rough(&e.Mean) + " ± " + digits(fit.Number(e.Stderr), 2)
}

func writeEstimated(b *strings.Builder, c theory.Constants) {
	fmt.Fprintf(b, "Estimated, for %s and %s, over ‖x‖ ≤ %.3g within any bounds\n", plural(c.N, "term"), plural(c.Dim, "parameter"), c.Region)
	figure(b, "F*", digits(fit.Number(c.Minimum), 8), "the lowest F found")
	figure(b, "M", rough(c.Smoothness), "smoothness, the worst of "+plural(c.Terms, "term"))
	figure(b, "m", rough(c.Dissipation), fmt.Sprintf("⟨∇F, x⟩ ≥ m‖x‖² − b, tried out to ‖x‖ = %.3g", c.Reach))
	figure(b, "b", rough(c.Offset), "its offset")
	figure(b, "σ", rough(c.GradientNoise), "gradient noise: the root mean square of ‖∇fᵢ − ∇F‖ at x*")
}

func writeProved(b *strings.Builder, p *theory.Plan) {
	proved := p.Proved
	if proved == nil {
		b.WriteString("\nProved: nothing, since the theorems need M, m and b\n")
		return
	}
	b.WriteString("\nProved, if those estimates hold everywhere\n")
	figure(b, "β", rough(&proved.Beta), "brings R_M, the bound on the Gibbs gap, down to ε")
	if p.Settings != nil {
		figure(b, "R_M", rough(&proved.Radius), fmt.Sprintf("at the planned β of %g", p.Settings.Beta))
	}
	figure(b, "G", rough(&proved.G), "‖∇fᵢ(x)‖ ≤ M‖x‖ + G")
	figure(b, "Γ", rough(&proved.Gamma), "bounds E‖x‖² along the chain")
	figure(b, "Table 1", proved.Favoured.String(), "has the least order of gradients at this n and ε")
}

func writeMeasured(b *strings.Builder, m *theory.Measured) {
	if m == nil {
		return
	}
	b.WriteString("\nMeasured, on pilot chains\n")
	figure(b, "E F − F*", roughEstimate(&m.Gap), fmt.Sprintf("over %d chains, after %s", m.Chains, plural(m.Steps, "step")))
	figure(b, "Gibbs gap", roughEstimate(m.GibbsGap), "what is left with a sixteenth of the step")
	figure(b, "step bias", roughEstimate(m.StepBias), "what η and any batches add")
	figure(b, "λ", rough(m.SpectralGap), "spectral gap: E F settles as exp(−λkη)")
}
