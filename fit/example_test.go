package fit_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// must keeps the examples short. A real program handles the error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// fitParabola fits a model to 20 rows that scatter about y = 1 + x².
func fitParabola(text string) *fit.Result {
	x, y := make([]float64, 20), make([]float64, 20)
	for i := range x {
		x[i] = float64(i) / 5
		y[i] = 1 + x[i]*x[i] + 0.1*math.Cos(math.Pi*float64(i))
	}
	data := must(table.New(table.Column{Name: "x", Numbers: x}, table.Column{Name: "y", Numbers: y}))
	problem := must(must(model.Compile(text, nil)).Bind(data))
	return must(fit.Fit(context.Background(), problem, nil))
}

func ExampleMinimize() {
	problem := must(must(model.Compile("x^2/10 + sin(3*x)", nil)).Bind(nil))
	result := must(fit.Minimize(context.Background(), problem, nil))
	fmt.Printf("x = %.3f, %v\n", result.Parameters[0].Value, result.Status)
	// Output: x = -0.512, confirmed
}

func ExamplePredict() {
	result := fitParabola("y ~ a + b*x^2")
	beyond := must(table.New(table.Column{Name: "x", Numbers: []float64{5}}))
	curve := must(fit.Predict(context.Background(), result, beyond)).Curves[0]
	fmt.Printf("%.1f, and a new reading from %.1f to %.1f\n", curve.Fitted[0], curve.PredictionLower[0], curve.PredictionUpper[0])
	// Output: 26.0, and a new reading from 25.6 to 26.3
}

func ExampleCompare() {
	line, parabola := fitParabola("y ~ a + b*x"), fitParabola("y ~ a + b*x + c*x^2")
	comparison := must(fit.Compare([]string{"line", "parabola"}, []*fit.Result{line, parabola}))
	fmt.Println(comparison.Models[0].Name, comparison.Tests[0].P < 0.001)
	// Output: parabola true
}

func ExampleRead() {
	var saved bytes.Buffer // or a file
	if err := fitParabola("y ~ a + b*x^2").Write(&saved); err != nil {
		log.Fatal(err)
	}
	result := must(fit.Read(&saved))
	fmt.Printf("%s, on %d rows\n", result.Model, result.Rows)
	// Output: y ~ a + b*x^2, on 20 rows
}

const springs = `spring,load,stretch,notes
soft,1,3.1,new
soft,2,5.9,
soft,3,9.0,
stiff,1,0.5,worn
stiff,2,1.1,
stiff,3,1.5,
`

func ExampleByGroup() {
	m := must(model.Compile("stretch ~ k*load", nil))
	data := must(table.Read(context.Background(), strings.NewReader(springs), nil))
	result := must(fit.ByGroup(context.Background(), m, data, fit.GroupOptions{By: "spring"}))
	for _, r := range result.Groups {
		fmt.Printf("%s: k = %.1f\n", r.Group, r.Parameters[0].Value)
	}
	// Output:
	// soft: k = 3.0
	// stiff: k = 0.5
}

// Columns that the model does not use are never converted or stored.
func ExampleSelect() {
	m := must(model.Compile("stretch ~ k*load", nil))
	data := must(table.Read(context.Background(), strings.NewReader(springs), &table.Options{Select: fit.Select(m, "")}))
	for column, name := range data.Names() {
		_, err := data.Labels(column)
		_, numbersErr := data.Numbers(column)
		fmt.Println(name, "kept:", err == nil || numbersErr == nil)
	}
	// Output:
	// spring kept: false
	// load kept: true
	// stretch kept: true
	// notes kept: false
}

// As a hint for the search, NaN leaves a parameter open.
func ExampleStart() {
	problem := must(must(model.Compile("(a - 1)^2 + (b - 2)^2", nil)).Bind(nil))
	fmt.Println(must(fit.Start(problem, map[string]float64{"b": 3}, math.NaN())))
	// Output: [NaN 3]
}

// With no noise, each of these steps halves x.
func ExampleRun() {
	problem := must(must(model.Compile("x^2", nil)).Bind(nil))
	chain := langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.25, Beta: math.Inf(1), Start: []float64{8}}
	must(fit.Run(context.Background(), problem, fit.RunOptions{Chain: chain, Steps: 2, Trace: os.Stdout}))
	// Output:
	// step,gradient_evaluations,objective,x
	// 0,0,64,8
	// 1,1,16,4
	// 2,2,4,2
}
