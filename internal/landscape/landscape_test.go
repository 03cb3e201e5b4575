package landscape_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/planted"
	"github.com/langevin/langevin/table"
)

func TestDrawsSuitTheDataAndTheBounds(t *testing.T) {
	const peak = "y ~ a*exp(-((x - m)/s)^2); s > 1e-9"
	x, y := make([]float64, 50), make([]float64, 50)
	for i := range x {
		x[i], y[i] = 5e-7+1e-9*float64(i), float64(i%7)
	}
	l, err := planted.Survey(peak, []table.Column{{Name: "x", Numbers: x}, {Name: "y", Numbers: y}})
	if err != nil {
		t.Fatal(err)
	}
	if unit := l.Units[1]; unit < 5e-9 || unit > 2e-7 || len(l.Parts) != 1 {
		t.Errorf("m has the unit %g for data that span 5e-8, and the parts are %v", unit, l.Parts)
	}
	d, point, among := l.NewDrawer(rand.New(rand.NewPCG(1, 2))), make([]float64, 3), 0
	d.Select(l.Rows)
	for range 200 {
		d.DrawAll(point)
		if l.Bounds.Outside(point) >= 0 {
			t.Fatalf("%v is out of bounds", point)
		}
		if x[0] <= point[1] && point[1] <= x[49] {
			among++
		}
	}
	if among < 150 {
		t.Errorf("only %d peaks of 200 lie among the rows", among)
	}
}

func TestASurveyNamesATermThatIsNeverFinite(t *testing.T) {
	_, err := planted.Survey("y ~ a*log(x)", []table.Column{{Name: "x", Numbers: []float64{1, 2, 0, 3}}, {Name: "y", Numbers: []float64{1, 2, 3, 4}}})
	if undefined, ok := errors.AsType[*landscape.UndefinedError](err); !ok || undefined.Term != 2 {
		t.Errorf("got %#v, want term 2", err)
	}
}
