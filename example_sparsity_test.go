package langevin_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/objective"
)

// parallelLines fits one slope, x[0], and an intercept for each group of rows.
type parallelLines struct {
	langevin.Objective
	t, y      []float64
	intercept []int32 // the parameter that each row uses
}

func newParallelLines(groups int) *parallelLines {
	p := new(parallelLines)
	for row := range 2 * groups {
		t, group := float64(row%2), row/2
		p.t = append(p.t, t)
		p.y = append(p.y, 3*t+float64(group))
		p.intercept = append(p.intercept, int32(1+group))
	}
	p.Objective = langevin.LeastSquares(len(p.y), 1+groups, func(row int, grad, x []float64) float64 {
		if grad != nil {
			grad[0], grad[p.intercept[row]] = p.t[row], 1
		}
		return p.residual(row, x)
	})
	return p
}

func (p *parallelLines) residual(row int, x []float64) float64 {
	return x[0]*p.t[row] + x[p.intercept[row]] - p.y[row]
}

func (p *parallelLines) Describe() objective.Description {
	form := &objective.Form{
		Exact: true, Statements: 1,
		Sparsity: &objective.Sparsity{Dense: []int{0}, Indexed: [][]int32{p.intercept}},
		NewProbe: func() objective.Probe { return objective.Probe{Residuals: &linesProbe{parallelLines: p}} },
	}
	_, dim := p.Size()
	for slot := range dim {
		form.Fitted = append(form.Fitted, slot)
	}
	form.Linear = form.Fitted
	forms := func(objective.Bounds) (plain, whitened *objective.Form) { return form, form }
	return objective.Description{Kind: objective.Residual, Forms: forms}
}

type linesProbe struct {
	*parallelLines
	rows objective.Rows
}

func (p *linesProbe) Select(rows objective.Rows) { p.rows = rows }
func (p *linesProbe) Work() float64              { return 0 }

func (p *linesProbe) Linearise(r []float64, columns [][]float64, x []float64, _ objective.Want) {
	slope, intercepts := columns[0], columns[len(x)]
	for i := range p.rows.Count {
		row := p.rows.At(i)
		r[i] = p.residual(row, x)
		if slope != nil {
			slope[i] = p.t[row]
		}
		if intercepts != nil {
			intercepts[i] = 1
		}
	}
}

// An objective that states the sparsity of its Jacobian is solved group by group.
func ExampleMinimize_sparsity() {
	result, err := langevin.Minimize(context.Background(), newParallelLines(500), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("slope %.6f, last intercept %.6f\n", result.X[0], result.X[500])
	// Output: slope 3.000000, last intercept 499.000000
}

func TestAWrongSparsityIsAnError(t *testing.T) {
	for want, spoil := range map[string]func(p *parallelLines){
		"5 entries for 6 residuals": func(p *parallelLines) { p.intercept = p.intercept[:5] },
		"entry 2 of the sparsity's": func(p *parallelLines) { p.intercept[2] = 9 },
	} {
		p := newParallelLines(3)
		spoil(p)
		if _, err := langevin.Minimize(context.Background(), p, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
