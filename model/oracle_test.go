package model_test

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

const askOracle = `
import json, sys
sys.path.insert(0, sys.argv[1])
import oracle
print(json.dumps([oracle.objective(q["Formula"], q["Path"] or None, q["Values"])[0] for q in json.load(sys.stdin)]))
`

type question struct {
	Formula, Path string
	Values        map[string]float64
	name          string
	got, rounding float64
}

// TestAgainstOracle compares F with an independent evaluator in Python, for each formula among the cases.
func TestAgainstOracle(t *testing.T) {
	cases := os.Getenv("LANGEVIN_CASES")
	if _, err := exec.LookPath("python3"); cases == "" || err != nil {
		t.Skip("needs LANGEVIN_CASES and python3")
	}
	lists, _ := filepath.Glob(filepath.Join(cases, "*", "cases.jsonl"))
	var questions []question
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(text) {
			questions = append(questions, ask(t, filepath.Dir(list), line)...)
		}
	}
	input, err := json.Marshal(questions)
	if err != nil || len(questions) == 0 {
		t.Fatalf("%d cases: %v", len(questions), err)
	}
	python := exec.CommandContext(t.Context(), "python3", "-B", "-c", askOracle, filepath.Join(cases, ".."))
	python.Stdin, python.Stderr = bytes.NewReader(input), os.Stderr
	output, err := python.Output()
	var wants []float64
	if err != nil || json.Unmarshal(output, &wants) != nil || len(wants) != len(questions) {
		t.Fatalf("the oracle said %s: %v", output, err)
	}
	for i, q := range questions {
		if math.Abs(q.got-wants[i]) > 1e-10*math.Abs(wants[i])+q.rounding {
			t.Errorf("%s: F = %v, the oracle has %v", q.name, q.got, wants[i])
		}
	}
}

// ask evaluates one case at random points within its bounds, near its answer if it lists one.
func ask(t *testing.T, folder string, line []byte) (questions []question) {
	var c struct {
		Name, Data, Formula string
		Params              map[string]float64
	}
	err := json.Unmarshal(line, &c)
	var data *table.Table
	if c.Data != "" && err == nil {
		c.Data = filepath.Join(folder, c.Data)
		data, err = table.ReadFile(t.Context(), c.Data, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	p, r := bind(t, c.Formula, data), rand.New(rand.NewPCG(2, 0))
	n, dim := p.Size()
	bounds, err := region.New(objective.Bounds(p.Bounds()), dim)
	if err != nil {
		t.Fatal(err)
	}
	for try := 0; len(questions) < 1+int(truth(n < 300)); try++ {
		q, x := question{Formula: c.Formula, Path: c.Data, Values: map[string]float64{}, name: c.Name}, randomPoint(r, dim, 1)
		for i, name := range p.Parameters() {
			if answer, ok := c.Params[name]; ok && try < 5 {
				x[i] = answer * (1 + 0.02*x[i])
			}
		}
		bounds.Reflect(x)
		for i, name := range p.Parameters() {
			q.Values[name] = x[i]
		}
		if q.got = evalAt(t, p, nil, x); math.IsNaN(0 * q.got) {
			if try > 100 {
				t.Fatalf("%s is never finite", c.Name)
			}
			continue
		}
		if n*dim < 1e5 {
			q.rounding = rounding(p, x)
			if err := langevin.CheckGradient(p, x); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
		questions = append(questions, q)
	}
	return questions
}

// rounding is how far the last bit of x moves the terms. It passes 1e-10 of F for a sine of raw dates.
func rounding(p *model.Problem, x []float64) (change float64) {
	n, dim := p.Size()
	e, grad := p.NewEvaluator(), make([]float64, dim)
	for row := range n {
		e.Select(langevin.Rows{First: row, Count: 1})
		e.Eval(grad, x)
		for i := range x {
			change += 0x1p-52 * math.Abs(x[i]*grad[i]) / float64(n)
		}
	}
	return change
}
