package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
)

// Simulator draws new values of a statement's left side, as they would be before any censoring. It serves one goroutine.
type Simulator struct {
	Name     string
	Observed []float64
	Censored bool

	forecast         *Forecast
	correlation      *lower.Correlation // or else it has a distribution function, and the following
	machine          *vm.Machine
	rows             vm.Batch
	levels, logBelow []float64
	stride           float64
}

// Simulators returns one for each ~ statement that has a distribution function. If the layout is Simulated, correlated noise has one too.
func (f *Forecast) Simulators(x []float64) (all []*Simulator) {
	for _, c := range f.lowered.Cumulatives() {
		all = append(all, f.newSimulator(c, x))
	}
	for _, c := range f.lowered.Curves {
		if c.Correlation != nil && f.simulated {
			all = append(all, &Simulator{Name: strings.Join(strings.Fields(c.Name), ""), Observed: f.whereObserved(f.at(x, c.Observed)[0]), forecast: f, correlation: c.Correlation})
		}
	}
	return all
}

func (f *Forecast) newSimulator(c lower.Cumulative, x []float64) *Simulator {
	m, n := f.lowered.Module, len(f.Rows)
	s := &Simulator{Name: c.Name, Censored: c.Censored, Observed: f.at(x, c.Observed)[0], forecast: f, levels: make([]float64, n), logBelow: make([]float64, n)}
	s.rows.Range(0, n)
	s.stride = (slices.Max(s.Observed) - slices.Min(s.Observed)) / 4
	if !(s.stride > 0) {
		s.stride = 1
	}
	s.Observed = f.whereObserved(s.Observed)
	spec, columns := vm.Spec{Lanes: []graph.ID{c.LogBelow}, Given: []graph.ID{c.Level}}, [][]float64{s.levels}
	for _, id := range m.Graph.Reach(nil, c.LogBelow) {
		if node := m.Graph.At(id); node.Op == graph.Column && id != c.Level {
			spec.Given, columns = append(spec.Given, id), append(columns, m.Data.Columns[node.Ref])
		}
	}
	s.machine = m.Compile(spec).NewMachine()
	s.machine.Give(columns)
	return s
}

// Draw returns a value for each row at x, or NaN where there is none. It inverts the
// distribution function, which serves mixtures, shifts and truncations alike.
func (s *Simulator) Draw(x []float64, random *rand.Rand) []float64 {
	const mostSteps = 1200 // enough to halve a bracket down to the least number
	if s.correlation != nil {
		return s.forecast.drawCorrelated(s.correlation, x, random)
	}
	point, brackets := s.forecast.point(x), make([]bracket, len(s.levels))
	for row := range brackets {
		brackets[row] = bracket{chance: 1 - random.Float64(), low: math.Inf(-1), high: math.Inf(1), atHigh: 1, stride: s.stride}
	}
	for row, observed := range s.Observed {
		s.levels[row] = observed
		if math.IsNaN(observed) {
			s.levels[row] = 0
		}
	}
	for step, open := 0, true; open && step < mostSteps; step++ {
		s.machine.Run(&s.rows, point, [][]float64{s.logBelow})
		open = false
		for row := range brackets {
			if b := &brackets[row]; !b.closed {
				s.levels[row], open = b.narrow(s.levels[row], math.Exp(s.logBelow[row])), true
			}
		}
	}
	return slices.Clone(s.levels)
}

// A bracket holds the least value at which a distribution function reaches a chance.
type bracket struct {
	chance, stride float64
	low, high      float64
	atLow, atHigh  float64
	closed         bool
}

// narrow takes in the function's value at a level. It returns the next level to try or, once closed, the answer.
func (b *bracket) narrow(level, value float64) float64 {
	const fineEnough = 1e-6 // of probability
	switch {
	case math.IsNaN(value) || math.IsInf(level, 0):
		b.closed = true
		return math.NaN()
	case value < b.chance:
		b.low, b.atLow = level, value
	default:
		b.high, b.atHigh = level, value
	}
	b.stride *= 2
	next := b.low/2 + b.high/2
	switch whole := math.Round(next); {
	case math.IsInf(b.high, 1):
		return b.low + b.stride
	case math.IsInf(b.low, -1):
		return b.high - b.stride
	// Counts jump at whole numbers, so those come first, and then the number just short of one.
	case b.low < whole && whole < b.high:
		return whole
	case b.high == math.Round(b.high) && b.high-b.low > b.margin():
		return b.high - b.margin()/2
	case b.high == math.Round(b.high), b.atHigh-b.atLow < fineEnough, next == b.low, next == b.high:
		b.closed = true
		return b.high
	}
	return next
}

// margin is how near to a whole number is as good as on it.
func (b *bracket) margin() float64 { return max(1e-14*math.Abs(b.high), 1e-300) }
