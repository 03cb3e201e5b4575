package fit_test

import (
	"go/build"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/langevin/langevin/fit"
)

func TestFitAndReportImportNoPartOfTheCompiler(t *testing.T) {
	for _, dir := range []string{".", "../report"} {
		for _, path := range need(build.ImportDir(dir, 0))(t).Imports {
			if strings.Contains(path, "/internal/formula") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

func TestPredictFindsSparseFeaturesByName(t *testing.T) {
	// The label is exactly 1·x0 + 10·x1 + 100·x2, and then the same from x1.
	fromZero := fitPlain(t, "y ~ dot(w, x0..x2)", parseTable(t, "1 0:1\n10 1:1\n100 2:1\n112 0:2 1:1 2:1\n"))
	fromOne := fitPlain(t, "y ~ dot(w, x1..x2) + c*x3", parseTable(t, "1 1:1\n10 2:1\n100 3:1\n112 1:2 2:1 3:1\n"))
	for _, c := range []struct {
		result *fit.Result
		rows   string
		want   float64
	}{
		{fromZero, "0 1:2 2:3\n", 320},
		{fromZero, "0 0:2 1:3\n", 32},
		{fromZero, "0 1:2\n", 20},
		{fromOne, "0 2:2\n", 20},
		{fromOne, "0 0:7 1:2 3:1 9:5\n", 102},
	} {
		p := need(fit.Predict(t.Context(), reread(t, c.result), parseTable(t, c.rows)))(t)
		expect(t, c.rows, p.Curves[0].Fitted[0], c.want, 1e-7)
	}
}

func TestAFamilyKeepsItsMembersOnOtherRows(t *testing.T) {
	data := parseTable(t, "g,h,x,y\n\"p,q\",r,1,2\np,r,1,5\np,s,1,9\n\"p,q\",r,2,4\np,r,2,10\np,s,2,18\n")
	r := reread(t, fitPlain(t, "y ~ a[g,h]*x; total = x*sum(a)", data))
	p := need(fit.Predict(t.Context(), r, parseTable(t, "h,g,x\ns,p,3\n")))(t)
	expect(t, "the row's own member", p.Curves[0].Fitted[0], 27, 1e-8)
	expect(t, "all members", p.Definitions[0].Numbers[0], 3*(2+5+9), 1e-8)

	p = need(fit.Predict(t.Context(), r, parseTable(t, "h,g,x\ns,\"p,q\",1\nr,\"p,q\",1\n")))(t)
	if !math.IsNaN(p.Curves[0].Fitted[0]) {
		t.Errorf("a pair of labels that was not fitted gives %g", p.Curves[0].Fitted[0])
	}
	expect(t, "the pair beside it", p.Curves[0].Fitted[1], 2, 1e-8)
}

func TestPredictNeedsNoResponseWhateverItsSupport(t *testing.T) {
	r := fitPlain(t, "y - 100 ~ lognormal(a + b*x, s)", parseTable(t, "x,y\n0,101\n0,104\n1,104\n1,116\n"))
	p := need(fit.Predict(t.Context(), r, parseTable(t, "x,y\n1,\n0,102\n")))(t)
	expect(t, "the centre", p.Curves[0].Fitted[0], math.Log(8), 1e-7)
	if known := []bool{!math.IsNaN(p.Terms[0]), !math.IsNaN(p.Terms[1])}; !slices.Equal(known, []bool{false, true}) {
		t.Errorf("the terms are %v", p.Terms)
	}
	if _, err := fit.Predict(t.Context(), r, parseTable(t, "x,y\n1,\n0,99\n")); err == nil || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("a response outside the support gives %v", err)
	}
}
