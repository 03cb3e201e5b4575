package model_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// bindRows takes a CSV with semicolons between its lines.
func bindRows(t *testing.T, text, where, rows string) (*model.Problem, error) {
	t.Helper()
	data, err := table.Read(t.Context(), strings.NewReader(strings.ReplaceAll(rows, "; ", "\n")), nil)
	if err != nil {
		t.Fatal(err)
	}
	return tryBind(text, &model.Options{Where: where}, data)
}

func TestDosesAgreeWithClosedForms(t *testing.T) {
	const k, p = 0.3, 1.7
	const decay, records = "dA/dt = -k*A; y ~ p*A(time); ", "dA/dt = -k*A; y ~ A(time); "
	left := func(time float64) float64 { return math.Exp(-k * time) }
	infused := func(rate, length float64) float64 { return rate / k * (1 - left(length)) }
	for _, c := range []struct {
		text, where, rows string
		want              []float64
	}{
		{decay + "doses(A)", "", "ID,time,AMT,y; 1,0,10,; 1,2,0,1; 2,1,5,; 2,2,0,1", []float64{10 * p * left(2), 5 * p * left(1)}},
		{decay + "doses(A)", "", "time,amt,ii,addl,y; 0,10,4,2,; 4,0,0,0,1; 13,0,0,0,1", []float64{10 * p * left(4), 10 * p * (left(13) + left(9) + left(5))}},
		{decay + "doses(A)", "", "time,amt,ii,ss,y; 0,10,6,1,; 2,0,0,0,1", []float64{10 * p * left(2) / (1 - left(6))}},
		{decay + "doses(A)", "", "time,amt,ii,ss,y; 0,10,6,1,; 1,4,6,2,; 2,0,0,0,1", []float64{p * (10*left(2) + 4*left(1)) / (1 - left(6))}},
		{decay + "doses(A)", "", "time,amt,rate,y; 0,10,5,; 1,0,0,1; 3,0,0,1", []float64{p * infused(5, 1), p * infused(5, 2) * left(1)}},
		{decay + "doses(A)", "", "time,amt,rate,ss,y; 0,0,5,1,; 3,0,0,0,1", []float64{p * 5 / k * left(3)}},
		{decay + "doses(A)", "", "time,amt,evid,mdv,y; 0,10,1,1,0; 1,0,0,1,0; 2,0,0,0,1; 0,3,4,1,0; 1,0,0,0,1", []float64{10 * p * left(2), 3 * p * left(1)}},
		{records + "doses(A, lag=p)", "", "time,amt,y; 0,10,; 1,0,1; 3,0,1", []float64{0, 10 * left(3-p)}},
		{records + "doses(A, fraction=p)", "", "time,amt,rate,y; 0,10,5,; 4,0,0,1", []float64{infused(5, 2*p) * left(4-2*p)}},
		{records + "doses(A, duration=p)", "", "time,amt,rate,y; 0,10,-2,; 4,0,0,1", []float64{infused(10/p, p) * left(4-p)}},
		{records + "doses(A, rate=4*p)", "", "time,amt,rate,y; 0,10,-1,; 4,0,0,1", []float64{infused(4*p, 2.5/p) * left(4-2.5/p)}},
		{decay + "doses(A)", "", "time,amt,ii,addl,y; 8.01,10,12,2,; 20.01,0,0,0,1", []float64{10 * p * left(12)}},
		{decay + "doses(A, duration=d)", "", "time,amt,rate,d,y; 0,10,-2,2,; 4,0,0,,1", []float64{p * infused(5, 2) * left(2)}},
		{decay + "A(time) += amt", "time > 2", "time,amt,y; 0,10,; 1,,1; 3,,1", []float64{10 * p * left(3)}},
		{"dA/dt = -k*w*A; y ~ p*A(time); doses(A)", "", "time,amt,w,y; 0,10,1,; 1,0,2,1; 3,0,2,1", []float64{10 * p * left(1), 10 * p * left(5)}},
		{records + "A(0) = 10; when(A < 5, A = A + p)", "", "time,y; 1,1; 3,1", []float64{10 * left(1), (5 + p) * left(3-math.Ln2/k)}},
	} {
		t.Run(c.text+" on "+c.rows, func(t *testing.T) {
			problem, err := bindRows(t, c.text, c.where, c.rows)
			if err != nil {
				t.Fatal(err)
			}
			x := []float64{k, p}
			if problem.Parameters()[0] != "k" {
				slices.Reverse(x)
			}
			got := problem.Curves(x, langevin.Rows{Count: problem.Table().Len()})[0].Expected
			if !slices.EqualFunc(got, c.want, func(a, b float64) bool { return near(a, b, 1e-6) }) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			e, grad := problem.NewEvaluator(), make([]float64, len(x))
			e.Eval(grad, x)
			for i := range x {
				const step = 1e-4
				above, below := slices.Clone(x), slices.Clone(x)
				above[i], below[i] = x[i]+step, x[i]-step
				high, _ := e.Eval(nil, above)
				low, _ := e.Eval(nil, below)
				if want := (high - low) / (2 * step); !near(grad[i], want, 1e-4) {
					t.Errorf("the slope in %s is %g, want %g", problem.Parameters()[i], grad[i], want)
				}
			}
		})
	}
}

func TestWhoGotWhichDoseIsNeverGuessed(t *testing.T) {
	const plain, records = "dA/dt = -k*A; y ~ A(time); A(time) += amt", "dA/dt = -k*A; y ~ A(time); doses(A%s)"
	for _, c := range []struct{ text, rows, want string }{
		{plain, "id,time,amt,y; 1,0,10,; 1,1,,1; 2,0,5,; 2,2,,1", "experiment(id)"},
		{plain, "time,amt,addl,y; 0,10,3,; 1,,0,1; 2,,0,1", "stands for several doses"},
		{plain, "time,amt,MDV,y; 0,10,1,0; 1,,0,1; 2,,0,1", "MDV = 1"},
		{"dA/dt = -k*w*A; A(0) = 1; y ~ A(time)", "time,w,y; 1,1,1; 2,1,1; 3,2,1; 4,2,1", "follow one another in time"},
		{fmt.Sprintf(records, ""), "time,amt,rate,y; 0,10,-2,; 1,0,0,1", "duration="},
		{fmt.Sprintf(records, ""), "time,amt,evid,y; 0,10,7,; 1,0,0,1", "EVID must be"},
		{fmt.Sprintf(records, ""), "time,amt,y; 0,10,; 2,0,1; 0,5,; 1,0,1", "TIME goes back"},
		{fmt.Sprintf(records, ", cmt=1"), "time,amt,cmt,y; 0,10,2,; 1,0,1,1", "CMT 2"},
		{"dA/dt = -k*w*A; A(0) = 1; y ~ A(time)", "time,w,y; 1,1,1; 2,1,1; 3,2,1; 4,2,1; 1,2,1; 2,2,1; 3,1,1; 4,1,1", "follow one another in time"},
		{plain, "time,amt,y; -12,10,; 1,,1; 2,,1", "before the states start"},
		{fmt.Sprintf(records, ", duration=2"), "time,amt,y; 0,10,; 1,0,1", "no column RATE"},
		{fmt.Sprintf(records, ", lag=-2"), "time,amt,y; 0,10,; 1,0,1", "cannot be negative"},
		{fmt.Sprintf(records, ""), "date,time,amt,y; 1,0,10,; 2,1,0,1", "column date"},
		{fmt.Sprintf(records, ""), "C,time,amt,y; C,0,10,; .,1,0,1", "marked C"},
		{"dA/dt = -k[occ]*A; y ~ A(time); doses(A)", "occ,time,amt,y; .,0,10,; 1,1,0,1", "lacks occ"},
		{"dA/dt = -k*(2 + sin(t))*A; y ~ A(time); doses(A)", "time,amt,ii,ss,y; 0,10,6,1,; 1,0,0,0,1", "no steady state"},
		{"dA/dt = -k*A; y ~ A(time); when(t == 1, A = 2)", "time,y; 1,1; 2,1", "write >= for =="},
	} {
		if _, err := bindRows(t, c.text, "", c.rows); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %s", c.text, c.rows, err, c.want)
		}
	}
}
