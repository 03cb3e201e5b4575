package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
)

// Text writes a summary of r for a terminal.
func Text(w io.Writer, r *fit.Result) error {
	var b strings.Builder
	writeHeading(&b, r)
	switch {
	case r.HasGroups():
		writeGroups(&b, r)
	case r.HasSampling():
		writePosterior(&b, r)
	default:
		writeParameters(&b, r)
		writeQuality(&b, r)
		writeVerdict(&b, r)
	}
	return writePlain(w, b.String())
}

func writePlain(w io.Writer, text string) error {
	// Headers and labels come from a file, and must not steer the terminal.
	_, err := io.WriteString(w, strings.Map(func(c rune) rune {
		if c != '\n' && c != '\t' && unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text))
	return err
}

const (
	lineWidth      = 100
	mostParameters = 120
)

func writeHeading(b *strings.Builder, r *fit.Result) {
	const mostLines = 30
	lines := strings.Split(strings.TrimSpace(r.Model), "\n")
	if len(lines) > mostLines {
		lines = append(lines[:1], fmt.Sprintf("… and %d more lines, which the JSON has", len(lines)-1))
	}
	field(b, "Model", strings.Join(lines, "\n"))
	if len(r.Columns) > 0 {
		rows := plural(r.Rows, "row")
		if r.Options.Where != "" {
			rows += " where " + r.Options.Where
		}
		if r.Skipped > 0 {
			rows += "; " + plural(r.Skipped, "other line") + " passed over"
		}
		field(b, "Columns", fmt.Sprintf("%s (%s)", shortList(r.Columns), rows))
	}
	for i, name := range r.Columns {
		if r.Schema.Columns != nil && r.Schema.Columns[i].Time != nil {
			field(b, "Dates", fmt.Sprintf("%s is in %v", name, r.Schema.Columns[i].Time))
		}
	}
	if r.IsShard() {
		field(b, "Shard", fmt.Sprintf("%d of %d, numbered from 0", r.Shard.Index, r.Shard.Count))
	} else if r.Search.Shards > 0 {
		field(b, "Merged", plural(r.Search.Shards, "shard"))
	}
	if r.HasGroups() {
		return
	}
	var families []string
	seen := map[string]bool{}
	for _, p := range r.Parameters {
		if name, _, indexed := strings.Cut(p.Name, "["); !seen[name] {
			seen[name] = true
			if indexed {
				name += "[…]"
			}
			families = append(families, name)
		}
	}
	field(b, "Parameters", shortList(families))
}

func field(b *strings.Builder, label, text string) {
	const width = 12
	fmt.Fprintf(b, "%-*s%s\n", width, label, strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", width)))
}

func shortList(names []string) string {
	const most = 16
	if len(names) > most {
		return fmt.Sprintf("%s, …, %s", strings.Join(names[:most-4], ", "), names[len(names)-1])
	}
	return strings.Join(names, ", ")
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

func writeParameters(b *strings.Builder, r *fit.Result) {
	head := []string{"", "Value"}
	if r.HasStatistics() {
		head = append(head, "Std. error", "95% interval")
		if r.Profiled {
			head[3] = "95% profile"
		}
	}
	for i := range r.Rivals {
		head = append(head, fmt.Sprint("Rival ", i+1))
	}
	rows := [][]string{head}
	shown := shownParameters(r)
	for _, i := range shown {
		p := r.Parameters[i]
		row := cells(r, p)
		for _, rival := range r.Rivals {
			row = append(row, digits(rival.Values[i], 6))
		}
		rows = append(rows, row)
	}
	for _, d := range r.Definitions[:min(len(r.Definitions), mostParameters)] {
		d.Name += " ="
		rows = append(rows, cells(r, d))
	}
	b.WriteByte('\n')
	writeTable(b, rows)
	if hidden := len(r.Parameters) - len(shown) + max(len(r.Definitions)-mostParameters, 0); hidden > 0 {
		fmt.Fprintf(b, "… and %d more, which the JSON has\n", hidden)
	}
	b.WriteByte('\n')
}

// leading returns the places of up to so many parameters, in order.
func leading(r *fit.Result, most int) []int {
	order := inOrder(r, most)
	return slices.Concat(order[:]...)[:min(len(r.Parameters), most)]
}

// inOrder returns the places of the population's parameters, of the random effects and, if there are too many in all, of the members of long families.
func inOrder(r *fit.Result, most int) (order [3][]int) {
	const fewMembers, fewGroups = 12, 4
	familyOf := func(p fit.Parameter) string { family, _, _ := strings.Cut(p.Name, "["); return family }
	counts := map[string]int{}
	for _, p := range r.Parameters {
		counts[familyOf(p)]++
	}
	for i, p := range r.Parameters {
		count, isEffect := counts[familyOf(p)], false
		if r.Effects != nil {
			_, isEffect = slices.BinarySearch(r.Effects.Members, i)
		} else if r.HasSampling() && count > fewGroups {
			isEffect = slices.ContainsFunc(r.Schema.Columns, func(use fit.ColumnUse) bool { return len(use.Labels) == count })
		}
		switch {
		case len(r.Parameters) > most && count > fewMembers:
			order[2] = append(order[2], i)
		case isEffect:
			order[1] = append(order[1], i)
		default:
			order[0] = append(order[0], i)
		}
	}
	return order
}

// shownParameters lists those that a table of text has room for. Of too many, it leaves the long families out.
func shownParameters(r *fit.Result) []int {
	order := inOrder(r, mostParameters)
	shown := slices.Concat(order[0], order[1])
	return shown[:min(len(shown), mostParameters)]
}

func cells(r *fit.Result, p fit.Parameter) []string {
	switch {
	case !r.HasStatistics():
		return []string{p.Name, digits(p.Value, 10)}
	case !p.Stderr.Exists() && p.Upper.Exists():
		return []string{p.Name, digits(p.Value, 7), "none", digits(p.Lower, 3) + " to " + digits(p.Upper, 3)}
	case !p.Stderr.Exists():
		return []string{p.Name, digits(p.Value, 7), "none", reasonForNoError(r, p.Name)}
	}
	end := func(n fit.Number, open string) string {
		if !n.Exists() {
			return open
		}
		return beside(n, p.Stderr, 1)
	}
	return []string{p.Name, beside(p.Value, p.Stderr, 7), digits(p.Stderr, 4), end(p.Lower, "-∞") + " to " + end(p.Upper, "∞")}
}

func reasonForNoError(r *fit.Result, name string) string {
	for _, w := range r.Warnings {
		for _, about := range w.Parameters {
			if about == name && w.Code != fit.RivalMinimum && w.Code != fit.Misspelt {
				return "(" + strings.ReplaceAll(string(w.Code), "_", " ") + ")"
			}
		}
	}
	return ""
}

// writeTable aligns the first column to the left, and the rest to the right.
func writeTable(b *strings.Builder, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		line := fmt.Sprintf("%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			line += fmt.Sprintf("   %*s", widths[i+1], cell)
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

func writeQuality(b *strings.Builder, r *fit.Result) {
	st := r.Statistics
	if !r.HasStatistics() || !st.RSS.Exists() {
		field(b, "Objective", digits(r.Objective, 12))
	}
	if !r.HasStatistics() {
		return
	}
	var fields []string
	add := func(label string, value fit.Number, count int) {
		if value.Exists() {
			fields = append(fields, label+" "+digits(value, count))
		}
	}
	flush := func(label string) {
		if fields != nil {
			field(b, label, strings.Join(fields, ", "))
		}
		fields = nil
	}
	if st.Errors == fit.FromLoss {
		add(r.Options.Loss.String()+" loss", st.RSS, 8)
		add("scale", st.ResidualError, 5)
	} else {
		add("error", st.ResidualError, 5)
	}
	if fields != nil {
		fields[len(fields)-1] += " on " + plural(st.DOF, "degree") + " of freedom"
	}
	if st.Errors != fit.FromLoss {
		add("RSS", st.RSS, 8)
	}
	add("R²", st.RSquared, digitsBelowOne(st.RSquared))
	flush("Residuals")
	for _, response := range st.Responses {
		add(response.Name+": error", response.ResidualError, 5)
		add("RSS", response.RSS, 8)
		flush("")
	}
	add("χ²", st.Pearson, 6)
	add("reduced", st.ReducedChiSquared, 4)
	add("probability", st.Probability, 2)
	if st.Deviance != st.Pearson {
		add("deviance", st.Deviance, 6)
	}
	flush("Goodness")
	add("log", st.LogLikelihood, 7)
	add("AIC", st.AIC, 7)
	add("BIC", st.BIC, 7)
	flush("Likelihood")
	if e := st.Effects; e != nil {
		field(b, "Effects", fmt.Sprintf("%d, integrated out %s", len(e.Members), integration(e)))
		var shrinkages []string
		for _, family := range e.Families {
			shrinkages = append(shrinkages, fmt.Sprintf("%s %.0f%%", family.Name, 100*max(family.Shrinkage, 0)))
		}
		if shrinkages != nil {
			field(b, "Shrinkage", wrap(strings.Join(shrinkages, ", ")))
		}
	}
	if r.HasErrors() {
		field(b, "Errors", errorsInWords(r))
	}
}

func integration(e *fit.Effects) string {
	switch {
	case e.Restricted != nil:
		return "exactly, and the fixed effects too (REML)"
	case e.Points > 0:
		return fmt.Sprintf("by importance sampling, with %d points for each group", e.Points)
	case e.Exact:
		return "exactly"
	case e.Nodes > 1:
		return fmt.Sprintf("by adaptive quadrature, with %d nodes for each", e.Nodes)
	}
	return "by Laplace's approximation"
}

func errorsInWords(r *fit.Result) string {
	switch r.Errors {
	case fit.FromSigma:
		if r.Options.Covariance != nil {
			return "from the covariance, taken as it stands"
		}
		return "from the sigmas in " + r.Options.Sigma + ", taken as they stand"
	case fit.FromLoss:
		return "from the robust loss, by Huber's formula"
	case fit.FromHessian:
		return "from the curvature of the likelihood"
	case fit.FromSandwich:
		return "from the curvature and the scatter of the rows (a sandwich estimate)"
	}
	switch {
	case r.Options.Sigma != "":
		return "scaled by the residuals, with " + r.Options.Sigma + " as relative sigmas (see Options.AbsoluteSigma)"
	case r.Options.Covariance != nil:
		return "scaled by the residuals, with the covariance known up to a factor (see Options.AbsoluteSigma)"
	case r.Options.Weights != "":
		return "scaled by the residuals, with " + r.Options.Weights + " as relative weights"
	}
	return "scaled by the residuals"
}

func writeVerdict(b *strings.Builder, r *fit.Result) {
	s := r.Search
	effort := fmt.Sprintf("%s, seed %d, %s", means(s), s.Seed, duration(s.Seconds))
	if s.Passes > 0 {
		effort = fmt.Sprintf("streamed %d times, %s", s.Passes, effort)
	}
	agreement := fmt.Sprintf("%d of %s reached this minimum", s.Agreeing, plural(s.Chains, "independent chain"))
	var verdict string
	switch {
	case r.Command == "run":
		verdict = fmt.Sprintf("%s after %s and %d gradient evaluations", r.Status, plural(int(s.Steps), "step"), s.GradientEvaluations)
	case r.Status == langevin.Confirmed:
		verdict = "confirmed: " + agreement
	case r.Status == langevin.Interrupted:
		verdict = "interrupted: this is only the best so far"
	case slices.ContainsFunc(r.Warnings, func(w fit.Warning) bool { return w.Code == fit.LevelMinima }):
		verdict = "unconfirmed: no one minimum stands out from the others that fit as well"
	case !hasNoMinimum(r) && slices.ContainsFunc(r.Warnings, func(w fit.Warning) bool { return w.Code == fit.Sampled }):
		verdict = "unconfirmed: the chains saw too few of the rows"
	case hasNoMinimum(r):
		verdict = "unconfirmed: there is no proper minimum to confirm"
	default:
		verdict = "unconfirmed: " + agreement + ", so a better one may exist; Options.TimeLimit buys a longer search"
	}
	status := wrap(verdict + " (" + effort + ")")
	if !strings.Contains(status, "("+effort+")") {
		status = wrap(verdict) + "\n(" + effort + ")" // whole, on a line of its own
	}
	field(b, "Status", status)
	writeWarnings(b, r.Warnings)
}

var descentNames = map[langevin.Descent]string{langevin.LevenbergMarquardt: "Levenberg-Marquardt", langevin.LBFGS: "L-BFGS"}

// means names what did the work. Beside a descent, Langevin steps count only if they were asked for or took batches.
func means(s fit.Search) string {
	steps := s.Method.String()
	if s.Batch > 0 {
		steps += fmt.Sprintf(" in batches of %d", s.Batch)
	}
	descent := cmp.Or(descentNames[s.Descent], string(s.Descent))
	switch {
	case descent == "":
		return steps
	case s.Forced || s.Batch > 0:
		return steps + " with " + descent
	}
	return descent
}

func writeWarnings(b *strings.Builder, warnings []fit.Warning) {
	for _, w := range warnings {
		field(b, "Warning", wrap(w.Message+"."))
	}
}

func hasNoMinimum(r *fit.Result) bool {
	for _, w := range r.Warnings {
		if w.Code == fit.Unbounded || w.Code == fit.Unrepresentable || w.Code == fit.NoMaximum && r.HasStatistics() && !r.HasErrors() {
			return true
		}
	}
	return false
}

func wrap(text string) string {
	var b strings.Builder
	length := 0
	for i, word := range strings.Fields(text) {
		size := utf8.RuneCountInString(word)
		if length+size >= lineWidth-12 {
			b.WriteByte('\n')
			length = 0
		} else if i > 0 {
			b.WriteByte(' ')
			length++
		}
		b.WriteString(word)
		length += size
	}
	return b.String()
}
