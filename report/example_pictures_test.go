package report_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

func fitDecay() (*fit.Result, *table.Table) { return fitSignal("signal ~ a*exp(-k*time)") }

func fitSignal(text string) (*fit.Result, *table.Table) {
	data, err := table.New(
		table.Column{Name: "time", Numbers: []float64{0, 1, 2, 3, 4, 5}},
		table.Column{Name: "signal", Numbers: []float64{10.1, 6.0, 3.8, 2.1, 1.4, 0.8}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Compile(text, nil)
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(data)
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Fit(context.Background(), problem, nil)
	if err != nil {
		log.Fatal(err)
	}
	return result, data
}

func ExampleFigure() {
	result, data := fitDecay()
	var figure strings.Builder // or a file
	if err := report.Figure(&figure, report.SVG, result, data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(figure.String(), "95% confidence"))
	// Output: true
}

func ExamplePage() {
	result, data := fitDecay()
	var page strings.Builder // or a file, or an http.ResponseWriter
	if err := report.Page(&page, result, data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "<h1>signal ~ a*exp(-k*time)</h1>"))
	// Output: true
}
