package model_test

import (
	"strings"
	"testing"

	"github.com/langevin/langevin/model"
)

const smallFile = `Time (s),conc,x,y,site,flag,sd
1,0,0.5,2.5,north,1,0.5
2,1,1.5,1.5,south,-1,1
3,2,2.5,0.5,north,1,2
4,4,3.5,1.0,east,1,0.25
`

// underCarets returns the text that an error points at.
func underCarets(err error) string {
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != 3 {
		return ""
	}
	line := []rune(lines[1] + " ")
	return string(line[strings.Index(lines[2], "^"):min(len(lines[2]), len(line))])
}

func TestMistakes(t *testing.T) {
	data := readTable(t, smallFile)
	for _, c := range []struct{ text, at, says string }{
		{"y ~ a*Conc + b", "Conc", "did you mean conc?"},
		{"Y ~ a*x + b", "Y", "did you mean y?"},
		{"y ~ a*sum(k=3, k)", "k=3", "needs a range"},
		{"Y ~ normal(a*x, s)", "Y", "did you mean y?"},
		{"Y ~ normal(m*x, s)", "Y", "did you mean y?"},
		{"y ~ a*exp(-b*time)", "time", "did you mean `Time (s)`?"},
		{"y ~ a*Time (s)", "Time", "`Time (s)`"},
		{`y ~ a*col("time")`, `col("time")`, "did you mean `Time (s)`?"},
		{`y ~ a*"x" + conc`, `"x"`, "`x`"},
		{"y ~ a*$9", "$9", "not a column"},
		{"y ~ a*$0 + $8", "$8", "not a column"},
		{"y ~ x + log(sd)", "y ~ x + log(sd)", "y ~ b0 + b1*x + b2*log(sd)"},
		{"y ~ a + b*x; a < 1 or b < 1", "a < 1 or b < 1", "min(a, b) < 1"},
		{"y ~ a + b*x; not a < 1", "not a < 1", "not with or or not"},
		{"y ~ a + b*x; a and b > 0", "a", "in full"},
		{"y ~ a*x; if(a > 0, a < 2, a > -3)", "if(a > 0, a < 2, a > -3)", "0 or 1"},
		{"y ~ a*x; (a < 2)*(a > 0)", "(a < 2)*(a > 0)", "0 or 1"},
		{"y ~ a*x; ok(v) = v > 0; ok(a)", "ok(a)", "0 or 1"},
		{"y ~ a[1]*x + a[2]; sum(k=1..2, a[k] > 0)", "a[k] > 0", "whole family"},
		{"y ~ c", "c", "no column"},
		{"y = a*x + b", "y = a*x + b", "write ~"},
		{"y == a*x + b", "y == a*x + b", "write ~"},
		{"log(y) = a*x", "log", "write ~"},
		{"y ~ 2x", "x", "write 2*x"},
		{"y ~ a x", "x", "write a*x"},
		{"y ~ a(x + 1)", "a", "a*("},
		{"y ~ (a + x)(b + x)", "(", "operator is missing"},
		{"y ~ a*ln(x)", "ln", "did you mean log?"},
		{"y ~ a*Exp(x)", "Exp", "did you mean exp?"},
		{"y ~ a*np.tanh(x)", "np.tanh", "did you mean tanh?"},
		{"y ~ a*x²", "²", "x^2"},
		{"y ~ 0,5*x", ",", "decimals take a point"},
		{"y ~ a*exp(-b*x", "(", "never closed"},
		{"y ~ a*x)", ")", "nothing to close"},
		{"y ~ a*exp(x]", "]", "does not match"},
		{"y ~ a*[x + 1]", "[", "group with"},
		{"y ~ a*x +", "+", "must follow"},
		{"y ~ a*x ~ b", "~", "only one"},
		{"y ~ exp(a, x)", "exp(a, x)", "exp(x)"},
		{"y ~ a*x + `conc", "`", "never closed"},
		{"y ~ 1e999*x", "1e999", "too large"},
		{"y ~ 2*x", "y ~ 2*x", "no parameters"},
		{"y - a ~ b*x", "a", "left of ~"},
		{"y ~ a*x; x = 2", "x", "cannot be defined"},
		{"y ~ a*x; x > 0", "x", "Options.Where"},
		{"y ~ sum(x=1..3, a[x]*conc)", "x", "cannot be a counter"},
		{"y ~ x[1]*conc", "x", "cannot be a family"},
		{"y ~ a*x; a = b; b = a", "a", "in terms of itself"},
		{"y ~ a*x; a = a + 1", "a", "in terms of itself"},
		{"y ~ f(x); f(t) = g(t); g(t) = a*f(t)", "f(t)", "in terms of itself"},
		{"y ~ sum(k=1..3, a[k]*x); a[1] = a[2]; a[2] = a[1]", "a[1]", "in terms of itself"},
		{"y ~ f(x, a); f(t, t) = t", "t", "two arguments"},
		{"y ~ a*x*b; b = 1; b = 2", "b", "defined twice"},
		{"term = sin(k*x); y ~ sum(k=1..3, a[k]*term)", "k", "cannot see the counter"},
		{"f(t) = sin(k*t); y ~ sum(k=1..3, a[k]*f(x))", "k", "cannot see the counter"},
		{"y ~ a*x; 2 < a < 1", "2 < a < 1", "no room for a"},
		{"y ~ a*x + b; a < b; b < a", "b < a", "no room"},
		{"y ~ normal(a*x, s); s < -1", "s < -1", "no room for s"},
		{"y ~ rate*x; Rate > 0", "Rate", "did you mean rate?"},
		{"y ~ sum(k=1..3, a[k]*x^k); a[4] > 0", "4", "no member"},
		{"y ~ rate*x; rat ~ normal(0, 1)", "rat", "did you mean rate?"},
		{"y ~ a[Site]*x", "Site", "did you mean site?"},
		{"y ~ a[k]*x", "k", "not a counter"},
		{"y ~ a[site]*x + a", "a", "no index"},
		{"y ~ a[x + 1]*conc", "x + 1", "stand alone"},
		{"y ~ sum(k=1..N, a[k]*x)", "N", "whole number"},
		{"y ~ sum(k=1..2.5, a[k]*x)", "2.5", "whole number"},
		{"y ~ sum(k=1:3, a[k]*x)", ":", "1..3"},
		{"y ~ sum(k=1..3, a[k*k]*x)", "k*k", "only add counters"},
		{"y ~ dot(w, x..conc)", "x..conc", "comes after"},
		{"y ~ a*site", "", "site"},
		{`y ~ if(site == "North", a, b)`, `"North"`, "did you mean north?"},
		{"y ~ if(x = 1, a, b)", "x = 1", "write =="},
		{"y ~ a*x + normal(0, s)", "a*x", "not a distribution"},
		{"normal(a*x, s)", "normal", "right of ~"},
		{"y ~ normal(a*x, -1)", "-1", "above 0"},
		{"flag ~ bernoulli(p)", "bernoulli(p)", "-1 on line 3"},
		{"y ~ poisson(m)", "poisson(m)", "2.5 on line 2"},
		{"conc ~ lognormal(m, s)", "lognormal(m, s)", "line 2"},
		{"conc ~ categorical_logit(k=0..2, b[k])", "categorical_logit(k=0..2, b[k])", "4 on line 5"},
		{"log(conc) ~ a*x", "log(conc)", "line 2"},
		{"a = 1\ny ~ b*x\n  + c*cos(x", "(", "line 3"},
	} {
		_, err := tryBind(c.text, nil, data)
		if err == nil {
			t.Errorf("%s: no error", c.text)
		} else if message, _, _ := strings.Cut(err.Error(), "\n"); underCarets(err) != c.at || !strings.Contains(message, c.says) {
			t.Errorf("%s: want %q under %q, got %v", c.text, c.says, c.at, err)
		}
	}
}

func TestMistakesInOptions(t *testing.T) {
	data := readTable(t, smallFile)
	for says, opts := range map[string]model.Options{
		"did you mean conc?":  {Where: "Conc > 0"},
		"did you mean north?": {Where: `site == "nort"`},
		"no row meets":        {Where: "x > 9"},
		"compares with ==":    {Where: "x = 1"},
		"did you mean sd?":    {Sigma: "sd_"},
		"line 2: the sigma":   {Sigma: "conc"},
		"line 3: the weight":  {Weights: "flag"},
		"not both":            {Sigma: "sd", Weights: "sd"},
		"did you mean N?":     {Set: map[string]float64{"n": 1}},
		"only for a robust":   {Scale: 2},
	} {
		if _, err := tryBind("N = 2; y ~ a*x^N", &opts, data); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: want %q, got %v", opts, says, err)
		}
	}
}

func TestMisspeltParameter(t *testing.T) {
	got := bind(t, "y ~ a*x + b*Conc", readTable(t, smallFile)).Misspelt()
	if len(got) != 1 || got[0] != [2]string{"Conc", "conc"} {
		t.Errorf("got %v", got)
	}
}
