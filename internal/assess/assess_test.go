package assess_test

import (
	"math"
	"slices"
	"testing"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/table"
)

var unhurried = assess.Control{Workers: 1, Stop: func() bool { return false }}

// judge returns the verdict on the minimum near a plain point.
func judge(t *testing.T, text string, columns []table.Column, near ...float64) *assess.Verdict {
	t.Helper()
	l, err := planted.Survey(text, columns)
	if err != nil {
		t.Fatal(err)
	}
	l.FromPlain(near)
	v, err := assess.Judge(l, assess.Claim{Minimum: landscape.Minimum{X: near, F: l.NewSum(l.Rows).Eval(nil, near)}}, unhurried)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTheCurvatureOfAQuadratic(t *testing.T) {
	// The Hessian is {{4, 1}, {1, 2}}, whose inverse is {{2, -1}, {-1, 4}}/7.
	v, column := judge(t, "2*(x - 1)^2 + (x - 1)*y + y^2", nil, 3, 3), make([]float64, 2)
	v.Curvature.Solve(column, []float64{7, 0})
	if math.Hypot(v.X[0]-1, v.X[1]) > 1e-9 || math.Hypot(column[0]-2, column[1]+1) > 1e-5 {
		t.Errorf("the minimum is %v, and the inverse's first column %v/7", v.X, column)
	}
}

func TestEachFlawIsPutDownToItsParameter(t *testing.T) {
	v := judge(t, "(a + 1)^2 + (b + c - 2)^2 + (d - 1)^2; a > 0", nil, 1, 1, 3, 2)
	if !slices.Equal(v.AtBound, []int{0}) || !slices.Equal(v.Undetermined, []int{1, 2}) || v.Unbounded != nil {
		t.Errorf("on a bound %v, undetermined %v, unbounded %v", v.AtBound, v.Undetermined, v.Unbounded)
	}
	if v := judge(t, "(a - 1)^2 + 1 + exp(-b)", nil, 2, 2); !slices.Equal(v.Unbounded, []int{1}) {
		t.Errorf("unbounded %v at %v", v.Unbounded, v.X)
	}
}

func TestTermsComeInOrderWithPositiveWidths(t *testing.T) {
	peaks := planted.Case{Formula: "y ~ sum(k=1..2, a[k]*exp(-((x - m[k])/s[k])^2))", Truth: []float64{3, 5, 30, 70, 4, 6}}
	columns, err := peaks.Columns(100, 1)
	if err != nil {
		t.Fatal(err)
	}
	v := judge(t, peaks.Formula, columns, 5, 3, 70, 30, -6, 4)
	if !slices.EqualFunc(v.X, peaks.Truth, func(a, b float64) bool { return math.Abs(a-b) < 1e-8 }) {
		t.Errorf("got %v, want %v", v.X, peaks.Truth)
	}
}

func TestAProfileFollowsACurvedValley(t *testing.T) {
	// At its best y, F is (log x)², which rises by 1 at 1/e and at e.
	p, err := planted.Analyse("log(x)^2 + (y - x^2)^2; x > 0", nil)
	if err != nil {
		t.Fatal(err)
	}
	ends := assess.Profile(p, []float64{1, 1}, []float64{1, 0}, 1, unhurried, nil)
	if math.Hypot(ends[0][0]-1/math.E, ends[0][1]-math.E) > 1e-6 || !math.IsNaN(ends[1][0]) {
		t.Errorf("got %v", ends)
	}
}
