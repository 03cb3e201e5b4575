package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func (s scene) chart(t *testing.T) *chart {
	return must(Options{}.viewFit(t.Context(), s.result, s.table, fullDetail)).charts[0]
}

func (s scene) value(name string) float64 {
	return float64(s.result.Parameters[slices.IndexFunc(s.result.Parameters, func(p fit.Parameter) bool { return p.Name == name })].Value)
}

func (s scene) page(t *testing.T) string {
	var b strings.Builder
	if err := Page(&b, s.result, s.table); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func (c *chart) named(label string) []layer {
	return slices.DeleteFunc(slices.Clone(c.Layers), func(l layer) bool { return l.Label != label })
}

func expectCurve(t *testing.T, l layer, want func(x float64) float64) {
	t.Helper()
	for i, x := range l.X {
		if !near(l.Y[i], want(x), 1e-9) {
			t.Fatalf("%q at %v is %v, want %v", l.Label, x, l.Y[i], want(x))
		}
	}
}

// svgTexts also checks that the figure is well formed.
func svgTexts(t *testing.T, s scene) (texts []string) {
	var b bytes.Buffer
	if err := Figure(&b, SVG, s.result, s.table); err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(b.Bytes(), []byte("NaN")) || bytes.Contains(b.Bytes(), []byte("Inf")) {
		t.Error("a coordinate is not finite")
	}
	for decoder := xml.NewDecoder(&b); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return texts
		} else if err != nil {
			t.Fatal(err)
		} else if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
}

func TestEachKindOfResultHasItsFigure(t *testing.T) {
	want := map[string][]string{
		"peaks": {"Peaks", "Baseline", "95% confidence", "95% prediction", "Residual"}, "rivals": {awkward, "Δ λ (нм)", "Rival 1", "Residual / σ"},
		"groups": {awkward, "w2 (failed)", "w9"}, "draws": {"95% credible"}, "long": {"Fit"}, "mixture": {"Density"}, "counts": {"Density"},
		"labels": {"w1", "w3", "0", "0.01"}, "plane": {"Fitted y", "Observed y"}, "logistic": {"Mean of each tenth"}, "threshold": {"u", "Fit"},
		"bare": {"Each row's term"}, "two": {"y", "v"}, "one row": {"3.0e40"}, "no data": {"Best so far"}, "no search": {"Value"},
	}
	for name, s := range scenes(t) {
		texts := svgTexts(t, s)
		for _, text := range want[name] {
			if !slices.Contains(texts, text) {
				t.Errorf("the figure of %s lacks %q", name, text)
			}
		}
		if page := s.page(t); strings.Contains(page, `<b id="leak">`) || strings.Contains(page, "ZgotmplZ") {
			t.Errorf("the page of %s has text that is wrongly escaped", name)
		}
	}
}

func TestFormats(t *testing.T) {
	s := decayScene(t)
	var b bytes.Buffer
	if err := Figure(&b, PNG, s.result, s.table); err != nil || must(png.DecodeConfig(&b)).Width != 6.5*300 {
		t.Errorf("the PNG is not 6.5 inches at 300 dpi: %v", err)
	}
	b.Reset()
	if err := Figure(&b, PDF, s.result, s.table); err != nil || !bytes.Contains(b.Bytes(), []byte("/MediaBox [0 0 468.00 324.00]")) {
		t.Errorf("the PDF is not 6.5 by 4.5 inches: %v", err)
	}
	if err := Figure(&b, "gif", s.result, s.table); err == nil || !strings.Contains(err.Error(), "svg, png or pdf") {
		t.Errorf("a gif gives %v", err)
	}
}

func TestPeaksStandOnTheBaseline(t *testing.T) {
	s := peaksScene(t)
	c, baseline := s.chart(t), func(x float64) float64 { return s.value("c") + s.value("d")*x }
	expectCurve(t, c.named("Baseline")[0], baseline)
	for k := range 3 {
		of := func(family string) float64 { return s.value(fmt.Sprintf("%s[%d]", family, k+1)) }
		expectCurve(t, c.named("Peaks")[k], func(x float64) float64 { return baseline(x) + of("a")*bell(x, of("m"), of("s")) })
	}
	if decay := decayScene(t).chart(t); len(decay.named("Peaks"))+len(decay.named("Baseline")) > 0 {
		t.Error("a decay is drawn as peaks")
	}
}

func TestResidualsAreWeightedAndOnlyOfUsedRows(t *testing.T) {
	x, y, sd := table.Column{Name: "x", Numbers: []float64{1, 2, 3, 4, 50}}, table.Column{Name: "y", Numbers: []float64{2, 5, math.NaN(), 7, 0}}, table.Column{Name: "sd", Numbers: []float64{1, 2, 1, 4, 1}}
	s := fitScene(t, "y ~ a*x", &model.Options{Sigma: "sd", Where: "x < 10"}, x, y, sd)
	// Each x/sd is 1, so a is the mean of y/sd.
	a, got := (2+2.5+1.75)/3, s.chart(t).Below.Layers[1]
	if !slices.Equal(got.X, series{1, 2, 4}) {
		t.Fatalf("residuals are at %v", got.X)
	}
	expectCurve(t, got, func(x float64) float64 { return map[float64]float64{1: 2, 2: 2.5, 4: 1.75}[x] - a })
}

func TestOnlyWhatTheFormulaRepeatsIsFolded(t *testing.T) {
	curves := map[string]func(x float64) float64{
		"y ~ lo + (hi - lo)/(1 + (ec50/x)^h)":           func(x float64) float64 { return 2 + 98/(1+1e-4/x) },
		"y ~ a*mod(x, 7)":                               func(x float64) float64 { return math.Mod(x, 7) },
		"y ~ sum(k=1..2, a[k]*cos(2*pi*k*x/7 + ph[k]))": func(x float64) float64 { return math.Sin(2*math.Pi*x/7) + math.Sin(4*math.Pi*x/7) },
	}
	for text, curve := range curves {
		x, y := table.Column{Name: "x"}, table.Column{Name: "y"}
		for i := range 60 {
			at := math.Pow(10, float64(i-20)/10)
			x.Numbers, y.Numbers = append(x.Numbers, at), append(y.Numbers, curve(at)+0.01*float64(i%3))
		}
		label := fitScene(t, text, nil, x, y).chart(t).X.Label
		if want := map[bool]string{true: "x", false: "x, folded by the period 7"}[strings.Contains(text, "ec50")]; label != want {
			t.Errorf("%s is drawn along %q", text, label)
		}
	}
}

func TestReadingsAtTheSteadyStateAreDrawn(t *testing.T) {
	at := table.Column{Name: "time", Numbers: slices.Repeat([]float64{math.Inf(1)}, 4)}
	s := fitScene(t, "dA/dt = u - k*A; y ~ A(time); k > 0.01", nil, at, table.Column{Name: "u", Numbers: []float64{1, 2, 3, 4}}, table.Column{Name: "y", Numbers: []float64{2.1, 3.9, 6.2, 7.9}})
	if dots := s.chart(t).named("Data"); len(dots) != 1 || len(sortedFinite(dots[0].X)) != 4 {
		t.Errorf("the rows are drawn as %v", dots)
	}
}

func TestAFaultInDrawingIsAnError(t *testing.T) {
	if Figure(io.Discard, SVG, nil, nil) == nil || Page(io.Discard, nil, nil) == nil {
		t.Error("a missing result was drawn")
	}
}

func TestACurveIsNeverDrawnAsItsAlias(t *testing.T) {
	x, y := table.Column{Name: "x"}, table.Column{Name: "y"}
	for i := range 100 {
		at := 9000 * math.Mod(float64(i*i)*math.Phi, 1)
		x.Numbers, y.Numbers = append(x.Numbers, at), append(y.Numbers, 2*math.Sin(at)+0.01*float64(i%3))
	}
	s := fitScene(t, "y ~ a*sin(w*x); 0.99 < w < 1.01", nil, x, y)
	c := s.chart(t)
	if low, high := extent(c.named("Data")[0].X); high-low > 6.3 {
		t.Errorf("the rows span %v, which is more than a cycle", high-low)
	}
	expectCurve(t, c.named("Fit")[0], func(x float64) float64 { return s.value("a") * math.Sin(s.value("w")*x) })
	if len(fitScene(t, "y ~ a*sin(x) + b*x", nil, x, y).chart(t).named("Fit")) > 0 {
		t.Error("a curve that can be neither folded nor followed is drawn")
	}
}

func TestZeroDoseIsDrawnAtItsOwnValue(t *testing.T) {
	s := fitScene(t, "y ~ top/(1 + dose/ec50); ec50 > 0", nil, doseColumns(1)...)
	c := s.chart(t)
	if curve := c.named("Fit")[0]; !c.X.Log || curve.X[0] != c.X.Zero || c.named("Data")[0].X[0] != c.X.Zero || curve.Y[0] != s.value("top") {
		t.Errorf("on the axis %+v the curve starts at %v, %v", c.X, curve.X[0], curve.Y[0])
	}
	if even := naturalAxis("", 0, counting(5000)); even.Log {
		t.Error("evenly spaced values have a logarithmic axis")
	}
}

func TestDensityAndHistogramHaveUnitArea(t *testing.T) {
	for _, s := range []scene{mixtureScene(t, "y", func(v float64) float64 { return v }), mixtureScene(t, "log(y)", math.Exp), mixtureScene(t, "m ~ normal(0, 0.3); y", func(v float64) float64 { return v })} {
		c := s.chart(t)
		bars, curve := c.named("Data")[0], c.named("Fit")[0]
		if area := integrate.Trapezoidal(curve.X, curve.Y); !near(area, 1, 0.015) || !near(integrate.Trapezoidal(bars.X, bars.Top), 1, 1e-9) || c.X.Max > 6 {
			t.Errorf("%s: the density has area %v on %+v", s.result.Model, area, c.X)
		}
	}
}

func TestCorrelationOfALine(t *testing.T) {
	x := stepping("x", 30, 1)
	s := fitScene(t, "y ~ a + b*x", nil, x, generated("y", 30, func(i int, noise float64) float64 { return float64(i) + noise }))
	want := -stat.Mean(x.Numbers, nil) / math.Sqrt(stat.MomentAbout(2, x.Numbers, 0, nil))
	if got := correlations(s.result, []int{0, 1})[1][0]; !near(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := correlations(drawsScene(t, "y ~ a + b*x").result, []int{0, 1})[1][0]; !near(got, want, 0.05) {
		t.Errorf("from draws, got %v, want %v", got, want)
	}
}

func TestMillionRowsKeepTheirOutlier(t *testing.T) {
	page := longScene(t, 1_000_000).page(t)
	if len(page) > 2e6 || !strings.Contains(page, ",7.25,") || !strings.Contains(page, "Of 1000000 rows") {
		t.Errorf("the page has %d bytes, or lacks the outlier or its note", len(page))
	}
}

func TestManyGroupsStayWithinTheSize(t *testing.T) {
	one := groupsScene(t, 3).result
	for groups, complete := range map[int]bool{5000: true, 400: false} {
		r := *one
		r.Groups = nil
		for i := range groups {
			g := *one.Groups[2]
			g.Group = fmt.Sprint("w", i+1)
			if !complete {
				g.Warnings = []fit.Warning{{Message: strings.Repeat("long ", 20_000)}}
			}
			r.Groups = append(r.Groups, &g)
		}
		r.Groups[groups-1].Error = "the last one"
		var p page
		if err := p.addGroups(t.Context(), &r, must(table.New(doseColumns(groups)...))); err != nil {
			t.Fatal(err)
		}
		rows := string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(p.Data.Groups))))))
		if shown := strings.Count(rows, "\n"); len(p.Data.Groups) > 6e6 || (shown == groups) != complete || (p.GroupNote == "") != complete || !strings.Contains(rows, "the last one") {
			t.Errorf("%d of %d groups take %d bytes", shown, groups, len(p.Data.Groups))
		}
	}
}

func TestAnyValuesHaveTicksAndSurviveJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var values series
		offset, power := float64(random.IntN(3)-1)*math.Pow10(random.IntN(16)), random.IntN(400)-200
		for range 1 + random.IntN(6) {
			values = append(values, offset+float64(random.IntN(9)-1)*random.Float64()*math.Pow10(power/(1+random.IntN(2)*random.IntN(99))))
		}
		a := naturalAxis("", 0.03, values)
		if n := len(ticks(a, 6)); n < 2 || n > 100 {
			t.Fatalf("%+v has %d ticks", a, n)
		}
		var back []float64
		if err := json.Unmarshal(must(json.Marshal(values)), &back); err != nil {
			t.Fatal(err)
		}
		for i, v := range a.place(values) {
			if share := a.share(v); !(share >= 0 && share <= 1) || !near(a.share(a.place(back)[i]), share, 1e-4) {
				t.Fatalf("%v lies at %v of %+v, and comes back as %v", v, share, a, back[i])
			}
		}
	}
}
