package petab_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/petab"
	"github.com/langevin/langevin/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bind returns a problem, and the point of some values, or else of its nominal ones.
func bind(t testing.TB, path string, values map[string]float64) (*model.Problem, []float64) {
	t.Helper()
	translated, err := petab.Read(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.Compile(translated.Model, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.Bind(translated.Table)
	if err != nil {
		t.Fatal(err)
	}
	var x []float64
	for _, name := range p.Parameters() {
		value, given := values[name]
		if !given {
			value = translated.Nominal[name]
		}
		x = append(x, value)
	}
	return p, x
}

func cases(t testing.TB, pattern string) []string {
	if os.Getenv("LANGEVIN_CASES") == "" {
		t.Skip("LANGEVIN_CASES is not set")
	}
	paths := must(filepath.Glob(filepath.Join(os.Getenv("LANGEVIN_CASES"), pattern)))
	if len(paths) == 0 {
		t.Skip("there are no such cases")
	}
	return paths
}

func TestSuiteOfTheSpecification(t *testing.T) {
	for _, path := range cases(t, "../formats/petab/*/_????.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want struct{ LLH float64 }
			must(0, yaml.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, ".yaml")+"_solution.yaml")), &want))
			p, x := bind(t, path, nil)
			if got := p.LogLikelihood(x); !(math.Abs(got-want.LLH) < 1e-5) {
				t.Errorf("the log likelihood is %.9g, want %.9g", got, want.LLH)
			}
			simulations := must(table.Read(t.Context(), must(os.Open(filepath.Join(filepath.Dir(path), "_simulations.tsv"))), nil))
			got := p.Curves(x, langevin.Rows{Count: simulations.Len()})[0].Expected
			for i, want := range must(simulations.Column("simulation")).Numbers {
				if isLog, err := p.Table().Column("is.log"); err == nil && isLog.Numbers[i] == 1 {
					got[i] = math.Exp(got[i])
				}
				if !(math.Abs(got[i]-want) < 1e-5) {
					t.Errorf("simulation %d is %.9g, want %.9g", i, got[i], want)
				}
			}
		})
	}
}

// BenchmarkGradient times one of each published problem at its nominal values, and reports the negative log likelihood there.
func BenchmarkGradient(b *testing.B) {
	for _, path := range cases(b, "petab/*/problem.yaml") {
		b.Run(filepath.Base(filepath.Dir(path)), func(b *testing.B) {
			var nominal map[string]float64
			must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(filepath.Dir(path), "nominal.json"))), &nominal))
			p, x := bind(b, path, nominal)
			e, grad := p.NewEvaluator(), slices.Clone(x)
			must(e.Eval(grad, x))
			for b.Loop() {
				must(e.Eval(grad, x))
			}
			b.ReportMetric(-1000*p.LogLikelihood(x), "millinats")
		})
	}
}

// A dose decays in a compartment, and is seen through a scale.
var decay = map[string]string{
	"problem.yaml": "format_version: 1\nparameter_file: p.tsv\nproblems:\n- {sbml_files: [m.xml], condition_files: [c.tsv], measurement_files: [y.tsv], observable_files: [o.tsv]}\n",
	"m.xml": `<sbml level="3" version="1"><model>
<listOfFunctionDefinitions><functionDefinition id="f"><math><lambda><bvar><ci>a</ci></bvar><bvar><ci>b</ci></bvar><apply><times/><ci>a</ci><ci>b</ci></apply></lambda></math></functionDefinition></listOfFunctionDefinitions>
<listOfCompartments><compartment id="cell" size="2"/></listOfCompartments>
<listOfSpecies><species id="time" compartment="cell" initialAmount="6"/></listOfSpecies>
<listOfParameters><parameter id="k" value="99"/></listOfParameters>
<listOfReactions><reaction id="loss"><listOfReactants><speciesReference species="time" stoichiometry="4"/></listOfReactants>
<kineticLaw><math><apply><ci>f</ci><apply><times/><cn type="e-notation">5<sep/>-1</cn><ci>k</ci></apply><ci>time</ci></apply></math></kineticLaw></reaction></listOfReactions>
</model></sbml>`,
	"p.tsv": "parameterId\tparameterScale\tlowerBound\tupperBound\tnominalValue\testimate\nk\tlog10\t1e-5\t1e5\t\t1\nscale\tlog10\t1e-5\t1e5\t\t1\n",
	"c.tsv": "conditionId\nc\n",
	"o.tsv": "observableId\tobservableFormula\tnoiseFormula\nseen\tobservableParameter1_seen*time\t0.1\n",
	"y.tsv": "observableId\tsimulationConditionId\ttime\tmeasurement\tobservableParameters\nseen\tc\t0\t24\tscale\nseen\tc\t1\t12\tscale\nseen\tc\t3\t3\tscale\n",
}

// write returns the path of the problem, with one text replaced in whichever files have it.
func write(t testing.TB, old, replacement string) string {
	folder := t.TempDir()
	for name, text := range decay {
		must(0, os.WriteFile(filepath.Join(folder, name), []byte(strings.Replace(text, old, replacement, 1)), 0o600))
	}
	return filepath.Join(folder, "problem.yaml")
}

func TestFitOfAGeneratedProblem(t *testing.T) {
	p, _ := bind(t, write(t, "", ""), nil)
	r := must(fit.Fit(t.Context(), p, nil))
	k, _ := r.Parameter("k")
	scale, _ := r.Parameter("scale")
	if r.Status != langevin.Confirmed || math.Abs(float64(k.Value)-math.Ln2) > 1e-6 || math.Abs(float64(scale.Value)-8) > 1e-5 {
		t.Errorf("%v, with %v", r.Status, r.Parameters)
	}
}

// The species starts at an amount of 6 in a size of 2, and is lost at 2k times its concentration.
func TestSBMLMeansWhatItsSpecificationSays(t *testing.T) {
	const k, end, clock = 0.4, "</model>", `<csymbol definitionURL="symbols/time"/>`
	const law = `<cn type="e-notation">5<sep/>-1</cn>`
	event := func(initially, since, target, value string) string {
		return `<listOfEvents><event><trigger initialValue="` + initially + `"><math><apply><geq/>` + clock + `<cn>` + since + `</cn></apply></math></trigger><listOfEventAssignments>` +
			`<eventAssignment variable="` + target + `"><math><cn>` + value + `</cn></math></eventAssignment></listOfEventAssignments></event></listOfEvents>` + end
	}
	rule := func(target string) string {
		return `<listOfRules><rateRule variable="` + target + `"><math><cn>1</cn></math></rateRule></listOfRules>` + end
	}
	plain := 3 * math.Exp(-3*k)
	for name, c := range map[string]struct {
		old, replacement string
		at3              float64
	}{
		"growth dilutes":          {end, rule("cell"), 6 * math.Pow(2.5, -2*k) / 5},
		"a parameter has a rate":  {end, rule("k"), plain * math.Exp(-4.5)},
		"an event sets a species": {end, event("true", "2", "time", "7"), 7 * math.Exp(-k)},
		"an event resizes":        {end, event("true", "2", "cell", "4"), 1.5 * math.Exp(-2.5*k)},
		"an event at the start":   {end, event("false", "0", "time", "6"), 2 * plain},
		"an event that held":      {end, event("true", "0", "time", "6"), plain},
		"a conversion factor":     {"<model>", `<model conversionFactor="k">`, 3 * math.Exp(-3*k*k)},
		"a number in a base":      {law, `<apply><divide/><cn type="integer" base="16">10</cn><cn>32</cn></apply>`, plain},
		"a rate of a constant":    {law, `<apply><plus/>` + law + `<apply><csymbol definitionURL="symbols/rateOf"/><ci>cell</ci></apply></apply>`, plain},
		"a remainder":             {law, `<apply><apply><rem/><cn>2.5</cn><cn>-2</cn></apply></apply>`, plain},
		"an unused package":       {"<sbml ", `<sbml xmlns:comp="comp" comp:required="true" `, plain},
	} {
		p, x := bind(t, write(t, c.old, c.replacement), map[string]float64{"k": k, "scale": 1})
		if got := p.Curves(x, langevin.Rows{Count: 3})[0].Expected[2]; !(math.Abs(got/c.at3-1) < 1e-6) {
			t.Errorf("%s: got %g, want %g", name, got, c.at3)
		}
	}
}

func TestWhatCannotBeTranslatedIsNamed(t *testing.T) {
	for want, change := range map[string][2]string{
		"PEtab 1":           {"format_version: 1", "format_version: 2.0.0"},
		"with a delay":      {"</model>", "<listOfEvents><event><delay><math><cn>1</cn></math></delay></event></listOfEvents></model>"},
		"algebraicRule":     {"</model>", "<listOfRules><algebraicRule/></listOfRules></model>"},
		"fast reaction":     {`id="loss"`, `id="loss" fast="true"`},
		"delay":             {"<ci>f</ci>", `<csymbol definitionURL="symbols/delay"/>`},
		"y.tsv, line 3":     {"\t12\t", "\ttwelve\t"},
		"is no arithmetic":  {"seen*time", "seen; k = 1"},
		"terms of itself":   {"</model>", `<listOfRules><assignmentRule variable="cell"><math><ci>cell</ci></math></assignmentRule></listOfRules></model>`},
		"lack a value":      {"\t24\tscale", "\t24"},
		"neither in the SB": {"\t24\tscale", "\t24\tother"},
	} {
		if _, err := petab.Read(write(t, change[0], change[1]), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range decay {
		f.Add(text[len(text)/2:][:6], "<ci/>")
	}
	f.Fuzz(func(t *testing.T, old, replacement string) {
		translated, err := petab.Read(write(t, old, replacement), nil)
		if err != nil {
			return
		}
		if m, err := model.Compile(translated.Model, nil); err == nil {
			if p, err := m.Bind(translated.Table); err == nil && p.Kind() != model.Likelihood {
				t.Errorf("this is no likelihood:\n%s", translated.Model)
			}
		}
	})
}

func TestThePrintedModelKeepsItsBounds(t *testing.T) {
	path := write(t, "scale\tlog10\t1e-5\t1e5", "scale\tlin\t-3\t-0.5")
	p, _ := bind(t, path, nil)
	slot := slices.Index(p.Parameters(), "scale")
	if b := p.Bounds(); b.Lower[slot] != -3 || b.Upper[slot] != -0.5 {
		t.Errorf("%s bounds the scale by %v and %v", must(petab.Read(path, nil)).Model, b.Lower[slot], b.Upper[slot])
	}
}
