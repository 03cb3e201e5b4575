package fit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

func ExampleResult_Parameter() {
	result := fitParabola("y ~ a + b*x + c*x^2\nvertex = -b/(2*c)")
	for _, name := range []string{"c", "vertex", "d"} {
		p, found := result.Parameter(name)
		fmt.Printf("%s %.1f %v\n", p.Name, p.Value, found)
	}
	// Output:
	// c 1.0 true
	// vertex 0.0 true
	// d NaN false
}

func TestWhatAResultLacksIsNaNAndIsNotSaved(t *testing.T) {
	p := need(need(model.Compile("(x - 2)^2", nil))(t).Bind(nil))(t)
	minimum := need(fit.Minimize(t.Context(), p, nil))(t)
	text := need(json.Marshal(minimum))(t)
	var decoded fit.Result
	if err := json.Unmarshal(text, &decoded); err != nil {
		t.Fatal(err)
	}
	for _, r := range []*fit.Result{minimum, reread(t, minimum), &decoded} {
		x := r.Parameters[0]
		for i, n := range []fit.Number{r.RSS, r.ResidualError, r.RSquared, r.LogLikelihood, r.AIC, r.BIC, r.Sampling.Acceptance, x.Stderr, x.Mean, x.RHat} {
			if n.Exists() {
				t.Errorf("number %d is %v", i, n)
			}
		}
		if r.HasStatistics() || r.HasSampling() || r.IsShard() || r.Shard.Evidence.Agreeing != 0 || r.Schema.Columns != nil {
			t.Errorf("got %+v", r)
		}
	}
	for _, field := range []string{`"rss"`, `"mean"`, `"sampling"`, `"shard"`, `"schema"`} {
		if strings.Contains(string(text), field) {
			t.Errorf("%s is in %s", field, text)
		}
	}
}
