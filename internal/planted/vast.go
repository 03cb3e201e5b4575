package planted

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table"
)

// A Vast kind is a nonconvex model of dozens of parameters or more, for a long table with the columns x1, x2, … and y.
type Vast struct {
	Name, Formula string
	Width, Rows   int
	// plant draws a truth, which gives a row its response and the value of its term.
	plant func(random *rand.Rand, width int) func(x []float64) (y, term float64)
}

// VastKinds are two networks, a phase retrieval and a mixture of regressions.
var VastKinds = []Vast{
	{"classifier", "y ~ bernoulli_logit(c + sum(k=1..8, v[k]*tanh(b[k] + dot(w[k], x1..x8))))", 8, 500_000, plantClassifier},
	{"wide network", "y ~ c + sum(k=1..32, v[k]*tanh(b[k] + dot(w[k], x1..x20)))", 20, 300_000, plantRegression},
	{"phase retrieval", "y ~ dot(w, x1..x100)^2", 100, 200_000, plantPhases},
	{"mixed lines", "y ~ sum(k=1..5, 0.2*normal(dot(w[k], x1..x10), s))", 10, 500_000, plantLines},
}

// Generate returns so many rows, and F at the truth.
func (v Vast) Generate(rows int, seed uint64) (columns []table.Column, f float64) {
	random := rand.New(rand.NewPCG(seed, 0))
	respond, x := v.plant(random, v.Width), make([]float64, v.Width)
	for j := range v.Width + 1 {
		columns = append(columns, table.Column{Name: fmt.Sprint("x", j+1), Numbers: memory.Aligned(rows)})
	}
	columns[v.Width].Name = "y"
	for row := range rows {
		for j := range x {
			x[j] = random.NormFloat64()
			columns[j].Numbers[row] = x[j]
		}
		y, term := respond(x)
		columns[v.Width].Numbers[row] = y
		f += term / float64(rows)
	}
	return columns, f
}

func normals(random *rand.Rand, count int, sd float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = sd * random.NormFloat64()
	}
	return values
}

// teacher is a network of tanh units whose weights, biases and outputs have those standard deviations.
func teacher(random *rand.Rand, units, width int, weight, bias, output float64) func(x []float64) float64 {
	w, b, v := normals(random, units*width, weight), normals(random, units, bias), normals(random, units, output)
	return func(x []float64) (sum float64) {
		for k := range units {
			sum += v[k] * math.Tanh(b[k]+kernel.Dot(x, w[k*width:][:width]))
		}
		return sum
	}
}

func plantClassifier(random *rand.Rand, width int) func([]float64) (float64, float64) {
	logit := teacher(random, 8, width, 0.6, 0.6, 1.2)
	return func(x []float64) (y, term float64) {
		p := 1 / (1 + math.Exp(-logit(x)))
		if random.Float64() < p {
			return 1, -math.Log(p)
		}
		return 0, -math.Log1p(-p)
	}
}

func plantRegression(random *rand.Rand, width int) func([]float64) (float64, float64) {
	return withNoise(random, 0.3, teacher(random, 16, width, 1/math.Sqrt(float64(width)), 0.5, 0.25))
}

func plantPhases(random *rand.Rand, width int) func([]float64) (float64, float64) {
	w := normals(random, width, 1/math.Sqrt(float64(width)))
	return withNoise(random, 1, func(x []float64) float64 { return math.Pow(kernel.Dot(x, w), 2) })
}

func withNoise(random *rand.Rand, sd float64, mean func([]float64) float64) func([]float64) (float64, float64) {
	return func(x []float64) (y, term float64) {
		noise := sd * random.NormFloat64()
		return mean(x) + noise, noise * noise
	}
}

func plantLines(random *rand.Rand, width int) func([]float64) (float64, float64) {
	const lines, sd = 5, 0.5
	slopes := slices.Collect(slices.Chunk(normals(random, lines*width, 1), width))
	return func(x []float64) (y, term float64) {
		y = kernel.Dot(x, slopes[random.IntN(lines)]) + sd*random.NormFloat64()
		var density float64
		for _, w := range slopes {
			density += math.Exp(-math.Pow((y-kernel.Dot(x, w))/sd, 2)/2) / (lines * sd * math.Sqrt(2*math.Pi))
		}
		return y, -math.Log(density)
	}
}
