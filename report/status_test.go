package report_test

import (
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

func TestStatusNamesWhatDidTheWork(t *testing.T) {
	data := must(table.Read(t.Context(), strings.NewReader("x,y\n1,2\n2,3\n3,7\n4,8\n"), nil))
	bind := func(text string) *model.Problem { return must(must(model.Compile(text, nil)).Bind(data)) }
	line, forced := bind("y ~ a*x"), &fit.Options{Search: langevin.Options{Method: langevin.GLD}}
	chain := langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.01, Beta: 1}
	for want, r := range map[string]*fit.Result{
		"(Levenberg-Marquardt, seed":          must(fit.Fit(t.Context(), line, nil)),
		"(L-BFGS, seed":                       must(fit.Fit(t.Context(), bind("y ~ poisson(exp(a*x))"), nil)),
		"(gld with Levenberg-Marquardt, seed": must(fit.Fit(t.Context(), line, forced)),
		"confirmed: the chains agree":         must(fit.Sample(t.Context(), bind("y ~ normal(a*x, 1)"), nil)),
		"(gld, seed":                          must(fit.Run(t.Context(), line, fit.RunOptions{Chain: chain, Steps: 3})),
	} {
		var saved, text, page strings.Builder
		r.Write(&saved)
		r = must(fit.Read(strings.NewReader(saved.String())))
		report.Text(&text, r)
		report.Page(&page, r, data)
		if !strings.Contains(text.String(), want) || !strings.Contains(page.String(), want) {
			t.Errorf("no %q in the page, or in\n%s", want, &text)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
