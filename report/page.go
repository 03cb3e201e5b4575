package report

import (
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/table"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/charts.js
	chartsJS string
	//go:embed assets/save.js
	saveJS string
	//go:embed assets/groups.js
	groupsJS string
	//go:embed assets/page.js
	pageJS string
	//go:embed assets/uplot/uPlot.min.css
	uplotCSS string
	//go:embed assets/uplot/uPlot.iife.min.js
	uplotJS string
	//go:embed assets/uplot/LICENSE
	uplotLicence string
)

// Page writes a report on r as one HTML page that needs no network.
// The table is the one that was fitted, or nil for a model without data.
func Page(w io.Writer, r *fit.Result, t *table.Table) error { return Options{}.Page(w, r, t) }

// Page is the function of that name, with options.
func (o Options) Page(w io.Writer, r *fit.Result, t *table.Table) (err error) {
	defer survive(&err)
	r = expanded(r)
	p := &page{
		Options: o,
		Model:   strings.TrimSpace(r.Model), Subject: subject(r), Verdict: verdictOf(r), Warnings: r.Warnings,
		Good:   troubleOf(r) <= warnedOf && !slices.ContainsFunc(r.Groups, func(g *fit.Result) bool { return troubleOf(g) != untroubled }),
		Style:  template.CSS(uplotCSS + pageCSS),
		Script: template.JS("/*\n" + uplotLicence + "*/\n" + uplotJS + "\n{\n" + chartsJS + saveJS + groupsJS + pageJS + "}"),
	}
	fill := p.addResult
	if r.Groups != nil {
		fill = p.addGroups
	}
	if err := fill(context.Background(), r, t); err != nil {
		return err
	}
	layout, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	return layout.Execute(w, p)
}

// page is what assets/page.html reads. Its Data is what assets/page.js reads.
type page struct {
	Options
	Model, Subject, Verdict string
	Good                    bool
	Warnings                []fit.Warning
	Sections                []section
	GroupHead               []string
	GroupNote               string
	Style                   template.CSS
	Script                  template.JS
	Data                    struct {
		Charts []*chart `json:"charts"`
		// Groups is a line of JSON for each groupRow, in gzip.
		Groups   []byte   `json:"groups,omitempty"`
		Troubles []string `json:"troubles,omitempty"`
	}
}

type section struct {
	Title, Note string
	Head        []string
	Rows        []tableRow
	Matrix      bool
	// Exact is the table as CSV to every digit, if it has such a form.
	Exact string
	Facts []fact
	// Layout is the class in page.css that sizes the charts.
	Layout string
	Charts []placedChart
}

type tableRow struct {
	Name  string
	Cells []tableCell
}

type tableCell struct{ Text, Color string }

type fact struct{ Label, Text string }

type placedChart struct {
	Index              int
	Title, Description string
}

func (s shade) css() string { return fmt.Sprintf("#%06x", uint32(s)) }

func (p *page) addResult(ctx context.Context, r *fit.Result, t *table.Table) error {
	seen, err := p.viewFit(ctx, r, t, fullDetail)
	if err != nil {
		return err
	}
	parameters, layout := parameterSection(r), "large"
	if len(r.Parameters) <= mostTableRows {
		var exact strings.Builder
		CSV(&exact, r) // a builder cannot fail
		parameters.Exact = exact.String()
	}
	if len(seen.charts) > mostCurves {
		layout = "thirds"
	}
	p.add(parameters)
	p.add(section{Title: "Fit", Note: seen.note, Layout: layout}, seen.charts...)
	p.add(section{Title: "Residuals", Layout: "halves", Note: "Normal residuals lie near the line in the plot of quantiles."}, seen.checks...)
	predictive, err := predictiveCharts(ctx, r, t)
	if err != nil {
		return err
	}
	p.add(section{Title: "Predictive check", Layout: "halves", Note: "Each pale line is data simulated from one draw. If the model suits the data, their line lies among those."}, predictive...)
	groups, err := newGrouping(r, t)
	if err != nil {
		return err
	}
	if groups != nil {
		p.add(section{Title: "Predictive check", Layout: "halves", Note: "The bands hold 95% of the quantiles of data simulated with new groups. If the model suits the data, their lines stay within those."}, groups.quantileCharts(ctx)...)
		p.add(section{Title: "Effects and covariates", Layout: "thirds", Note: "Each dot is a group. A trend says that the covariate belongs in the model."}, groups.covariateCharts()...)
	}
	if n := len(r.Parameters); hasDraws(r) {
		p.add(section{Title: "Traces", Layout: "halves", Note: traceNote(r) + " Chains that have mixed lie on top of each other. " + firstOf(mostMarginals, n, "parameter")}, traceCharts(r)...)
		p.add(section{Title: "Marginals", Layout: "thirds", Note: "The lines mark the median and the 95% interval."}, marginalCharts(r)...)
		p.add(section{Title: "Pairs", Layout: "thirds", Note: firstOf(mostPaired, n, "parameter")}, pairCharts(r)...)
	}
	p.add(correlationSection(r))
	if s := r.Search; len(s.Ends) > 0 {
		note := fmt.Sprintf("%s took %s and %d gradient evaluations. ", plural(s.Chains, "chain"), plural(int(s.Steps), "step"), s.GradientEvaluations)
		if s.Rows > 0 {
			note += fmt.Sprintf("They were compared on %s. ", plural(s.Rows, "row"))
		}
		p.add(section{Title: "Search", Layout: "wide", Note: note + firstOf(len(s.Ends), s.Chains, "chain")}, searchChart(r))
	}
	p.add(rivalSection(r))
	return nil
}

// add appends a section, unless it is empty.
func (p *page) add(s section, charts ...*chart) {
	for _, c := range charts {
		placed := placedChart{Index: len(p.Data.Charts), Title: c.Title, Description: fmt.Sprintf("%s: %s %s %s", s.Title, c.Title, c.Y.Label, c.X.Label)}
		s.Charts, p.Data.Charts = append(s.Charts, placed), append(p.Data.Charts, c)
	}
	if s.Charts != nil || s.Rows != nil {
		p.Sections = append(p.Sections, s)
	}
}

func subject(r *fit.Result) string {
	text := "langevin " + r.Command
	if len(r.Columns) > 0 {
		text += fmt.Sprintf(" · %s of %s", plural(r.Rows, "row"), shortList(r.Columns))
	}
	if r.Options.Where != "" {
		text += " where " + r.Options.Where
	}
	if r.Skipped > 0 {
		text += " · " + plural(r.Skipped, "other line") + " passed over"
	}
	if r.By != "" {
		text += " · by " + r.By
	}
	return text
}

func verdictOf(r *fit.Result) string {
	switch {
	case r.Groups != nil:
		return groupVerdict(r.Groups)
	case r.HasSampling():
		return samplingVerdict(r) + "."
	}
	return factsOf(writeVerdict, r)[0].Text + "."
}

// factsOf reads back the fields that a part of Text writes, so that the page says the same.
func factsOf(write func(*strings.Builder, *fit.Result), r *fit.Result) (facts []fact) {
	var b strings.Builder
	write(&b, r)
	for line := range strings.Lines(strings.TrimSpace(b.String())) {
		label, text, _ := strings.Cut(line, " ")
		text = strings.TrimSpace(text)
		if label != "" {
			facts = append(facts, fact{label, text})
		} else {
			facts[len(facts)-1].Text += "\n" + text
		}
	}
	return facts
}
