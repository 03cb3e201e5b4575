package planted

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// These kinds have a trap in which most chains end, so that their agreement says little.

var inversionSchemes = [][]float64{
	{100, 180, 260, 1100, 1180, 1260, 2100, 3100},
	geometrically(50, 5000, 8),
	{50, 400, 1100, 2500, 4000},
}

func magnitudeRecovery(m *maker) string {
	times, size := inversionSchemes[m.IntN(len(inversionSchemes))], m.logBetween(100, 2000)
	m.responses(len(times), size*m.logBetween(0.005, 0.04), "S")
	m.column("TI", len(times), func(row int) float64 { return times[row] })
	m.truth = map[string]float64{"A": size, "B": size * m.between(1.6, 2), "T1": m.logBetween(150, 2500)}
	return "S ~ abs(A - B*exp(-TI/T1))"
}

// branches has one of several shapes whose pieces meet at places that are fitted.
func branches(m *maker) string {
	n, at := m.count(15, 120), m.between(25, 75)
	m.responses(n, m.logBetween(0.05, 0.5), "y")
	m.column("x", n, m.evenly(0, 100))
	m.truth = map[string]float64{"c": m.between(-2, 2), "h": m.logBetween(2, 6), "m": at, "w": m.between(8, 20), "k": m.logBetween(0.03, 0.2)}
	m.truth["s"] = m.truth["h"] / at
	shapes := []string{
		"c + min(s*x, h)",
		"c + h*max(0, 1 - abs(x - m)/w)",
		"c + h*min(1, max(0, (x - m)/w))",
		"c + h*(abs(x - m) < w)",
		"if(x < m, c + s*x, h*exp(-k*(x - m)))",
		"c + h*sign(x - m)*exp(-k*abs(x - m))",
		"c + h*(1 - exp(-k*max(x - m, 0)))",
		"abs(c + h*sin(k*x + w))",
	}
	return "y ~ " + shapes[m.IntN(len(shapes))]
}

// transit is a trapezoid that comes round several times.
func transit(m *maker) string {
	const span = 60
	n, period, depth := m.count(600, 1500), m.between(4, 12), m.logBetween(0.002, 0.02)
	m.responses(n, depth*m.logBetween(0.03, 0.15), "flux")
	m.column("t", n, func(row int) float64 { return 2000 + span*float64(row)/float64(n) })
	length := period * m.between(0.04, 0.1)
	m.truth = map[string]float64{"c": 1, "D": depth, "P": period, "t0": 2000 + m.between(0, period), "T": length, "w": length * m.between(0.1, 0.3)}
	return "ph = abs(mod(t - t0 + P/2, P) - P/2); flux ~ c - D*min(1, max(0, (T/2 - ph)/w))"
}

func changePoints(m *maker) string {
	count, n := m.count(1, 3), m.count(50, 300)
	places := m.family("m", count, func(k int) float64 { return float64(n) * (float64(k) + m.between(0.2, 0.8)) / float64(count) })
	steps := m.family("h", count, m.signed(0.4, 1.2))
	m.truth["c"] = m.between(0.5, 2)
	m.column("t", n, func(row int) float64 { return float64(row) })
	m.column("events", n, func(row int) float64 {
		level := m.truth["c"]
		for k, place := range places {
			if float64(row) > place {
				level += steps[k]
			}
		}
		return m.poisson(math.Exp(level))
	})
	return fmt.Sprintf("events ~ poisson(exp(c + sum(k=1..%d, h[k]*(t > m[k]))))", count)
}

// movingAverage is fitted by conditional squares, which on a short series have minima that are not invertible.
func movingAverage(m *maker) string {
	order, n := m.count(2, 5), m.count(20, 80)
	weights, shocks := m.family("th", order, m.evenly(-0.6, 0.6)), make([]float64, order)
	m.column("y", n, func(int) float64 {
		y := m.NormFloat64()
		shocks = append(shocks, y)
		for k, weight := range weights {
			y += weight * shocks[len(shocks)-2-k]
		}
		return y
	})
	return fmt.Sprintf("e = y - sum(k=1..%d, th[k]*lag(e, k, 0)); y ~ y - e", order)
}

// chainOfSquares is Dixon and Price's function, with other constants. Its trap is where all but the first coordinate are 0.
func chainOfSquares(m *maker) string {
	dim, gain, next := m.count(6, 25), m.between(1.5, 3), m.between(0.5, 2)
	first := next
	m.family("x", dim, func(int) (x float64) {
		x, next = next, math.Sqrt(next/gain)
		return x
	})
	return fmt.Sprintf("(x[1] - %g)^2 + sum(i=2..%d, (i + %d)*(%g*x[i]^2 - x[i-1])^2); -8 < x < 8", first, dim, m.IntN(4), gain)
}

// productOfWaves has good minima that differ in the signs of two factors.
func productOfWaves(m *maker) string {
	dim, flatness := m.count(5, 12), m.logBetween(500, 20000)
	var squares, waves []string
	for i, at := range m.family("x", dim, m.evenly(-30, 30)) {
		squares = append(squares, fmt.Sprintf("(x[%d] - (%g))^2", i+1, at))
		waves = append(waves, fmt.Sprintf("cos((x[%d] - (%g))/%g)", i+1, at, m.between(1, 3)))
	}
	return fmt.Sprintf("1 + (%s)/%g - %s; -100 < x < 100", strings.Join(squares, " + "), flatness, strings.Join(waves, "*"))
}

// nearlyEqualRates often fit best where the formula is 0/0.
func nearlyEqualRates(m *maker) string {
	n, rate := m.count(9, 16), m.logBetween(0.2, 1)
	m.responses(n, m.logBetween(0.01, 0.04), "conc")
	m.column("time", n, func(row int) float64 { return 0.1 * math.Pow(80, float64(row)/float64(n-1)) / rate })
	m.truth = map[string]float64{"D": 1, "ka": rate * m.between(1.01, 1.3), "ke": rate}
	return "conc ~ D*ka/(ka - ke)*(exp(-ke*time) - exp(-ka*time))"
}

// countedSpots share their width.
func countedSpots(m *maker) string {
	const side = 7
	count, width := m.count(10, 40), m.between(0.9, 1.4)
	m.truth["s"] = width
	floors, photons := m.family("b", count, m.inLogs(1, 10)), m.family("N", count, m.inLogs(200, 2000))
	across, down := m.family("x0", count, m.evenly(2, 4)), m.family("y0", count, m.evenly(2, 4))
	n := count * side * side
	m.column("id", n, func(row int) float64 { return float64(1 + row/(side*side)) })
	x, y := m.column("x", n, func(row int) float64 { return float64(row % side) }), m.column("y", n, func(row int) float64 { return float64(row / side % side) })
	m.column("n", n, func(row int) float64 {
		k := row / (side * side)
		return m.poisson(floors[k] + photons[k]*distuv.Normal{Mu: across[k], Sigma: width}.Prob(x[row])*distuv.Normal{Mu: down[k], Sigma: width}.Prob(y[row]))
	})
	return "n ~ poisson(b[id] + N[id]*gaussian(x, x0[id], s)*gaussian(y, y0[id], s))"
}

// ringingGroups share a decay, and each has a frequency of its own.
func ringingGroups(m *maker) string {
	count, each := m.count(100, 300), m.count(40, 80)
	m.responses(count*each, m.logBetween(0.03, 0.15), "y")
	m.column("g", count*each, func(row int) float64 { return float64(1 + row/each) })
	m.column("t", count*each, func(row int) float64 { return 10 * float64(row%each) / float64(each) })
	m.truth["tau"] = m.between(3, 10)
	m.family("a", count, m.inLogs(0.7, 2))
	m.family("f", count, m.evenly(0.3, 1.6))
	m.family("p", count, m.evenly(-3, 3))
	return "y ~ a[g]*exp(-t/tau)*cos(2*pi*f[g]*t + p[g])"
}
