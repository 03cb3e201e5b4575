package report_test

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/theory"
)

// printHead prints the first lines that write gives.
func printHead(lines int, write func(io.Writer) error) {
	var text strings.Builder
	if err := write(&text); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(strings.Split(text.String(), "\n")[:lines], "\n"))
}

func ExampleText() {
	result, _ := fitDecay()
	printHead(3, func(w io.Writer) error { return report.Text(w, result) })
	// Output:
	// Model       signal ~ a*exp(-k*time)
	// Columns     time, signal (6 rows)
	// Parameters  a, k
}

func ExampleCSV() {
	result, _ := fitDecay()
	var text strings.Builder
	if err := report.CSV(&text, result); err != nil {
		log.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	if err != nil {
		log.Fatal(err)
	}
	for _, record := range records {
		fmt.Printf("%s %.5s\n", record[0], record[1])
	}
	// Output:
	// parameter value
	// a 10.08
	// k 0.505
}

func ExamplePredictionCSV() {
	result, _ := fitDecay()
	later, err := table.New(table.Column{Name: "time", Numbers: []float64{6, 7}})
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := fit.Predict(context.Background(), result, later)
	if err != nil {
		log.Fatal(err)
	}
	printHead(1, func(w io.Writer) error { return report.PredictionCSV(w, result, later, prediction) })
	// Output: line,time,fitted,lower,upper,prediction_lower,prediction_upper
}

func ExampleComparison() {
	decay, _ := fitDecay()
	line, _ := fitSignal("signal ~ a + b*time")
	comparison, err := fit.Compare([]string{"decay", "line"}, []*fit.Result{decay, line})
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Comparison(os.Stdout, comparison); err != nil {
		log.Fatal(err)
	}
	// Output:
	// DOF          RSS   Log likelihood     AIC    ΔAIC     BIC    ΔBIC   Weight
	// decay     4   0.04127415             6.42   -6.85    0.00   -7.47    0.00    1.000
	// line      4     6.939048            -8.95   23.90   30.75   23.27   30.75    0.000
	//
	// Verdict     decay is best by AIC and by BIC.
}

func ExamplePlan() {
	bowl := langevin.Func(1, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0] = 2 * (x[0] - 3)
		}
		return (x[0] - 3) * (x[0] - 3)
	})
	plan, err := theory.NewPlan(context.Background(), bowl, 0.01, nil)
	if err != nil {
		log.Fatal(err)
	}
	printHead(1, func(w io.Writer) error { return report.Plan(w, plan, []string{"x"}, "./descend") })
	// Output:
	// Estimated, for 1 term and 1 parameter, over ‖x‖ ≤ 6 within any bounds
}
