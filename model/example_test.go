package model_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func Example() {
	data, err := table.New(
		table.Column{Name: "x", Numbers: []float64{0, 1, 0, 2}},
		table.Column{Name: "y", Numbers: []float64{8, 4, 4, 1}},
		table.Column{Name: "site", Labels: []string{"north", "north", "south", "south"}})
	if err != nil {
		log.Fatal(err)
	}
	m, err := model.Compile("y ~ a[site]*exp(-rate*x)", nil)
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(data)
	if err != nil {
		log.Fatal(err)
	}
	best, err := langevin.Minimize(context.Background(), problem, nil)
	if err != nil {
		log.Fatal(err)
	}
	for i, name := range problem.Parameters() {
		fmt.Printf("%s = %.3f\n", name, best.X[i])
	}
	// Output:
	// a[north] = 8.000
	// a[south] = 4.000
	// rate = 0.693
}

func ExampleCompile() {
	_, err := model.Compile("y ~ a + b*ln(x)", nil)
	fmt.Println(err)
	// Output:
	// unknown function ln; did you mean log?
	//     y ~ a + b*ln(x)
	//               ^^
}

func ExampleModel_Bind() {
	m, err := model.Compile("N = 2; sum(i=1..N, (x[i] - i)^2)", &model.Options{Set: map[string]float64{"N": 3}})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(nil)
	if err != nil {
		log.Fatal(err)
	}
	grad := make([]float64, 3)
	value, err := problem.NewEvaluator().Eval(grad, []float64{0, 0, 0})
	fmt.Println(problem.Parameters(), value, grad, err)
	// Output: [x[1] x[2] x[3]] 14 [-2 -4 -6] <nil>
}

func ExampleModel_Select() {
	m, err := model.Compile("y ~ a[lot]*x", nil)
	if err != nil {
		log.Fatal(err)
	}
	const file = "x,y,lot,notes\n1,2,1.1,fine\n2,5,1.10,late\n"
	data, err := table.Read(context.Background(), strings.NewReader(file), &table.Options{Select: m.Select})
	if err != nil {
		log.Fatal(err)
	}
	problem, err := m.Bind(data)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(problem.Columns(), problem.Parameters())
	// Output: [x y lot] [a[1.1] a[1.10]]
}

func ExampleCompileCondition() {
	dosed, err := model.CompileCondition("dose > 0")
	if err != nil {
		log.Fatal(err)
	}
	data, err := table.New(table.Column{Name: "dose", Numbers: []float64{0, 5, 0, 20}})
	if err != nil {
		log.Fatal(err)
	}
	if data, err = dosed.Filter(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Numbers(0))
	// Output: [5 20] <nil>
}
