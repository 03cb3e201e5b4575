// Package planted makes fitting problems whose answer is known, for tests and benchmarks.
package planted

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Case is a formula in x, and perhaps u, both from 0 to 100.
type Case struct {
	Name, Formula string
	Truth         []float64 // in the order of the model's parameters
	Noise         float64   // as a share of the curve's standard deviation
}

// Cases have many local minima. In the last few, the repeated terms are tangled with each other.
var Cases = []Case{
	{"gaussians", "y ~ c + d*x + sum(k=1..6, a[k]*exp(-((x - m[k])/s[k])^2))",
		[]float64{2, 0.01, 5, 9, 3, 7, 4, 8, 11, 24, 33, 55, 62, 88, 3, 2, 5, 4, 1.5, 6}, 0.05},
	{"lorentzians", "y ~ c + sum(k=1..8, a[k]/(1 + ((x - m[k])/g[k])^2))",
		[]float64{1, 8, 3, 6, 2, 9, 4, 7, 5, 8, 19, 25, 41, 57, 63, 78, 93, 1, 2, 0.7, 3, 1.2, 0.8, 2.5, 1.5}, 0.05},
	{"sines", "y ~ c + sum(k=1..4, a[k]*sin(w[k]*x + p[k]))", []float64{1, 1, 0.6, 1.4, 0.8, 0.7, 2.3, 2.6, 7.9, 1, -2, 0.3, 2.5}, 0.3},
	{"ringdown", "y ~ sum(k=1..3, a[k]*exp(-x/tau[k])*cos(2*pi*f[k]*x + p[k]))", []float64{1.3, 0.8, 1, 30, 45, 22, 0.21, 0.47, 1.3, -2, 1, 0.4}, 0.1},
	{"chirp", "y ~ a*sin(w*x + k*x^2 + p)", []float64{1, 1.7, 0.02, 1}, 0.4},
	{"steps", "y ~ c + sum(k=1..4, h[k]/(1 + exp(-(x - m[k])/w[k])))", []float64{1, 2, -1.5, 3, 1, 18, 41, 60, 83, 1, 2, 0.7, 1.5}, 0.03},
	{"network", "y ~ c + sum(k=1..5, v[k]*tanh(o[k] + a[k]*x + b[k]*u))",
		[]float64{0.3, 1.5, -1, 0.8, 1.2, -1.7, -5, 1, -3, -7, 4, 0.1, 0.06, -0.05, 0.04, -0.02, 0.02, -0.08, 0.09, 0.09, -0.07}, 0.02},
	{"spots", "y ~ c + sum(k=1..4, a[k]*exp(-((x - p[k])^2 + (u - q[k])^2)/(2*s[k]^2)))",
		[]float64{1, 5, 8, 3, 6, 20, 35, 62, 80, 70, 25, 55, 18, 6, 5, 9, 7}, 0.1},
	{"etalon", "y ~ b + a/(1 + F*sin(w*x + p)^2)", []float64{0.1, 1, 25, 0.8, 1}, 0.05},
	{"decays", "y ~ c + sum(k=1..3, a[k]*exp(-x/tau[k]))", []float64{0.5, 4, 2, 3, 1.5, 7, 35}, 0.004},
	{"absorption", "y ~ (c + d*x)*exp(-sum(k=1..5, a[k]/(1 + ((x - m[k])/g[k])^2)))",
		[]float64{10, 0.03, 1.2, 0.4, 2, 0.8, 1.5, 12, 30, 47, 55, 84, 1.5, 3, 1, 2, 2.5}, 0.03},
	{"logsum", "y ~ log(c + sum(k=1..5, a[k]*exp(-((x - m[k])/s[k])^2)))", []float64{1, 40, 200, 8, 90, 25, 14, 32, 50, 66, 87, 3, 2, 5, 1.5, 4}, 0.03},
	{"modulated", "y ~ c + a*sin(w*x + b*sin(v*x + q) + p)", []float64{0.5, 1.5, 6.1, 3.2, 0.45, 1, 2}, 0.15},
	{"hinges", "y ~ c + d*x + sum(k=1..4, h[k]*max(x - m[k], 0))", []float64{1, 0.2, -0.6, 0.9, -0.7, 0.5, 17, 39, 64, 81}, 0.03},
}

// Function is a formula with no data, and its least value.
type Function struct {
	Name, Formula string
	Least         float64
}

// Functions are standard ones, with any minimum at the centre moved off it.
var Functions = []Function{
	{"rastrigin", "z(i) = x[i] - 3*cos(i); sum(i=1..20, z(i)^2 + 10 - 10*cos(2*pi*z(i))); -5.12 < x < 5.12", 0},
	{"coupled", "z(i) = x[i] + 0.5*x[i+1] - cos(i); sum(i=1..6, z(i)^2 + 10 - 10*cos(2*pi*z(i))) + x[7]^2; -5 < x < 5", 0},
	{"griewank", "z(i) = x[i] - 200*cos(i); 1 + sum(i=1..6, z(i)^2)/4000 - prod(i=1..6, cos(z(i)/sqrt(i))); -600 < x < 600", 0},
	{"styblinski", "sum(i=1..20, x[i]^4 - 16*x[i]^2 + 5*x[i])/2", -39.16616570377142 * 20},
	{"rosenbrock", "sum(i=1..29, 100*(x[i+1] - x[i]^2)^2 + (1 - x[i])^2)", 0},
	// Cluster energies are those of Wales and Doye (1997).
	{"cluster19", cluster + "; N = 19", -72.659782},
	{"cluster26", cluster + "; N = 26", -108.315616},
}

// Hard is a cluster whose best shape lies in a narrow funnel, beside a wide one.
var Hard = Function{"cluster38", cluster + "; N = 38", -173.928427}

const cluster = `r2(i, j) = (x[i] - x[j])^2 + (y[i] - y[j])^2 + (z[i] - z[j])^2
sum(i=1..N, sum(j=i+1..N, 4*(r2(i, j)^-6 - r2(i, j)^-3))); -3 < x < 3; -3 < y < 3; -3 < z < 3`

// Columns returns y, x and u, if it is used, on n rows in order of x.
func (c Case) Columns(n int, seed uint64) ([]table.Column, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	x, y := memory.Aligned(n), memory.Aligned(n)
	for i := range x {
		x[i] = 100 * (float64(i) + 0.5) / float64(n)
	}
	columns := []table.Column{{Name: "y", Numbers: y}, {Name: "x", Numbers: x}}
	if strings.Contains(c.Formula, "*u") || strings.Contains(c.Formula, "(u ") {
		u := memory.Aligned(n)
		for i := range u {
			u[i] = 100 * random.Float64()
		}
		columns = append(columns, table.Column{Name: "u", Numbers: u})
	}
	p, err := Bind(c.Formula, columns)
	if err != nil {
		return nil, err
	}
	curve := p.Curves(c.Truth, langevin.Rows{Count: n})[0].Expected
	centred := slices.Clone(curve)
	kernel.Affine(centred, curve, 1, -kernel.Sum(curve)/float64(n))
	noise := c.Noise * math.Sqrt(kernel.Dot(centred, centred)/float64(n))
	for i := range y {
		y[i] = curve[i] + noise*random.NormFloat64()
	}
	return columns, nil
}

// Problem returns the case on n rows, and F at the truth, which the global minimum must beat.
func (c Case) Problem(n int, seed uint64) (p *model.Problem, truth float64, err error) {
	columns, err := c.Columns(n, seed)
	if err != nil {
		return nil, 0, err
	}
	if p, err = Bind(c.Formula, columns); err != nil {
		return nil, 0, err
	}
	truth, err = p.NewEvaluator().Eval(nil, c.Truth)
	return p, truth, err
}

// Bind compiles a model, and binds it to columns.
func Bind(text string, columns []table.Column) (*model.Problem, error) {
	m, err := model.Compile(text, nil)
	if err != nil {
		return nil, err
	}
	if columns == nil {
		return m.Bind(nil)
	}
	t, err := table.New(columns...)
	if err != nil {
		return nil, err
	}
	return m.Bind(t)
}

// Analyse binds a formula to columns, and resolves it for a search.
func Analyse(text string, columns []table.Column) (engine.Problem, error) {
	bound, err := Bind(text, columns)
	if err != nil {
		return engine.Problem{}, err
	}
	p, err := engine.Resolve(bound, nil)
	if err != nil {
		return p, err
	}
	return p, p.Analyse()
}

// Survey is Analyse, with the problem sized up.
func Survey(text string, columns []table.Column) (*landscape.Landscape, error) {
	p, err := Analyse(text, columns)
	if err != nil {
		return nil, err
	}
	return landscape.Survey(p, 1, nil, false)
}
