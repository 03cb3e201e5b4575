package planted

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// Kinds are those on which the search is judged.
var Kinds = []Kind{
	{"normal mixtures", normalMixture},
	{"skewed mixtures", skewedMixture},
	{"mixtures of lines", mixtureOfLines},
	{"networks", network},
	{"redescending losses", redescendingLoss},
	{"sigmoid classifiers", classifier},
	{"orbits", orbits},
	{"circuits", circuit},
	{"breakpoints", breakpoints},
	{"narrow wells", narrowWell},
	{"overlapping peaks", peaks},
	{"uneven tones", tones},
	{"biphasic doses", biphasicDose},
	{"chirps", chirp},
	{"rippled bowls", rippledBowl},
	{"clusters", morseCluster},
	{"magnitude recoveries", magnitudeRecovery},
	{"branches", branches},
	{"transits", transit},
	{"change points", changePoints},
	{"moving averages", movingAverage},
	{"chains of squares", chainOfSquares},
	{"products of waves", productOfWaves},
	{"nearly equal rates", nearlyEqualRates},
	{"counted spots", countedSpots},
	{"ringing groups", ringingGroups},
	{"dielectrics", dielectric},
	{"soil water", soilWater},
	{"sextets", sextet},
	{"Prony series", prony},
	{"glow curves", glowCurve},
	{"yield curves", yieldCurve},
	{"microlenses", microlens},
	{"thin films", thinFilm},
	{"mortality", mortality},
	{"Ramsey fringes", ramsey},
}

func normalMixture(m *maker) string {
	count, unit := m.count(3, 5), m.logBetween(0.01, 1000)
	pick, means, scales := m.shares(count), m.family("m", count, m.evenly(0, 20*unit)), m.family("s", count, m.inLogs(0.4*unit, 2.5*unit))
	m.column("x", m.count(80, 600), func(int) float64 {
		k := pick()
		return means[k] + scales[k]*m.NormFloat64()
	})
	return fmt.Sprintf("x ~ sum(k=1..%d, w[k]*normal(m[k], s[k])); s > %g", count, 0.3*unit)
}

func skewedMixture(m *maker) string {
	count := m.count(2, 3)
	pick, shapes, scales := m.shares(count), m.family("a", count, m.inLogs(1, 6)), m.family("s", count, m.inLogs(10, 500))
	m.column("x", m.count(150, 600), func(int) float64 {
		k := pick()
		return distuv.Weibull{K: shapes[k], Lambda: scales[k], Src: m.Rand}.Rand()
	})
	return fmt.Sprintf("x ~ sum(k=1..%d, w[k]*weibull(a[k], s[k])); a < 10", count)
}

func mixtureOfLines(m *maker) string {
	count, n := m.count(2, 4), m.count(80, 400)
	pick, levels, slopes := m.shares(count), m.family("a", count, m.evenly(-5, 5)), m.family("b", count, m.evenly(-1, 1))
	m.truth["s"] = m.logBetween(0.3, 1)
	x := m.column("x", n, m.evenly(0, 10))
	m.column("y", n, func(row int) float64 {
		k := pick()
		return levels[k] + slopes[k]*x[row] + m.truth["s"]*m.NormFloat64()
	})
	return fmt.Sprintf("y ~ sum(k=1..%d, w[k]*normal(a[k] + b[k]*x, s))", count)
}

func network(m *maker) string {
	units, n := m.count(2, 4), m.count(150, 400)
	m.responses(n, m.logBetween(0.03, 0.2), "y")
	columns := m.rawColumns(m.count(2, 3), n)
	m.family("v", units, m.signed(0.4, 1.5))
	var terms, penalties []string
	for k := 1; k <= units; k++ {
		m.plane(columns, 1.2, fmt.Sprintf("b[%d]", k), func(j int) string { return fmt.Sprintf("w%d[%d]", j, k) })
	}
	for j, c := range columns {
		terms = append(terms, fmt.Sprintf("w%d[k]*x%[1]d", j+1))
		penalties = append(penalties, fmt.Sprintf("%g*sum(w%d^2)", 1e-5*c.unit*c.unit, j+1))
	}
	return fmt.Sprintf("y ~ c + sum(k=1..%d, v[k]*tanh(b[k] + %s)); 1e-5*sum(v^2) + %s", units, strings.Join(terms, " + "), strings.Join(penalties, " + "))
}

func slopeName(j int) string { return fmt.Sprint("b", j) }

// linearPredictor writes out the plane whose slopes have slopeName.
func linearPredictor(columns int) string {
	text := "b0"
	for j := 1; j <= columns; j++ {
		text += fmt.Sprintf(" + b%d*x%[1]d", j)
	}
	return text
}

// redescendingLoss puts up to 45% of the rows on another plane.
func redescendingLoss(m *maker) string {
	n, astray := m.count(60, 500), m.between(0.2, 0.45)
	columns := m.rawColumns(m.count(2, 5), n)
	other, main := m.plane(columns, 5, "b0", slopeName), m.plane(columns, 5, "b0", slopeName)
	m.column("y", n, func(row int) float64 {
		if m.Float64() < astray {
			return other(row) + m.NormFloat64()
		}
		return main(row) + m.NormFloat64()
	})
	losses := []string{"1 - exp(-r^2/6)", "r^2/(4 + r^2)", "log(1 + r^2)"}
	return fmt.Sprintf("r = y - (%s); %s", linearPredictor(len(columns)), losses[m.IntN(len(losses))])
}

// classifier has some labels flipped, and a ridge that keeps its minimum finite.
func classifier(m *maker) string {
	n, flipped := m.count(100, 600), m.between(0.05, 0.25)
	columns := m.rawColumns(m.count(2, 6), n)
	score := m.plane(columns, 2, "b0", slopeName)
	m.column("y", n, func(row int) float64 {
		if m.Float64() < flipped {
			return m.sign()
		}
		return math.Copysign(1, score(row)+m.NormFloat64())
	})
	text, ridge := fmt.Sprintf("1/(1 + exp(y*(%s)))", linearPredictor(len(columns))), m.logBetween(1e-5, 1e-3)
	centre := "b0"
	for j, c := range columns {
		text += fmt.Sprintf(" + %g*b%d^2", ridge*c.unit*c.unit, j+1)
		centre += fmt.Sprintf(" + %g*b%d", c.middle, j+1)
	}
	return text + fmt.Sprintf(" + %g*(%s)^2", ridge, centre)
}

func orbits(m *maker) string {
	const epoch, span = 2455000, 3000
	count, n := m.count(1, 2), m.count(50, 150)
	m.responses(n, m.logBetween(0.5, 2), "rv")
	m.column("t", n, func(int) float64 { // in seasons
		return epoch + 365.25*float64(m.IntN(span/365)) + m.between(0, 200)
	})
	m.family("P", count, m.inLogs(5, span/2))
	m.family("tp", count, m.evenly(epoch, epoch+span))
	m.family("e", count, m.evenly(0.05, 0.7))
	m.family("w", count, m.evenly(-3, 3))
	m.family("K", count, m.inLogs(4, 30))
	return fmt.Sprintf("rv ~ g + sum(k=1..%d, K[k]*(cos(kepler(2*pi*(t - tp[k])/P[k], e[k]) + w[k]) + e[k]*cos(w[k]))); e < 0.9", count)
}

// circuit is a resistor and some parallel pairs of a resistor and a capacitor, seen by its impedance.
func circuit(m *maker) string {
	count, n, unit := m.count(2, 4), m.count(40, 80), m.logBetween(0.01, 1e4)
	m.responses(n, unit*m.logBetween(0.003, 0.03), "re", "im")
	m.column("w", n, func(row int) float64 { return math.Pow(10, 8*float64(row)/float64(n)-2) })
	m.truth["R0"] = unit * m.between(0.2, 2)
	resistances := m.family("R", count, m.inLogs(0.3*unit, 3*unit))
	m.family("C", count, func(k int) float64 {
		return math.Pow(10, 6*(float64(k)+m.between(0.2, 0.8))/float64(count)-5) / resistances[k]
	})
	return fmt.Sprintf(`d(k) = 1 + (w*R[k]*C[k])^2
re ~ R0 + sum(k=1..%d, R[k]/d(k)); im ~ -sum(k=1..%[1]d, w*R[k]^2*C[k]/d(k)); R0 > 0; R > 0; C > 0`, count)
}

func breakpoints(m *maker) string {
	count, n := m.count(2, 4), m.count(40, 300)
	m.responses(n, m.logBetween(0.3, 2), "y")
	m.column("x", n, m.evenly(0, 100))
	m.family("m", count, func(k int) float64 { return 100 * (float64(k) + m.between(0.2, 0.8)) / float64(count) })
	if m.IntN(2) == 0 {
		m.family("h", count, m.signed(2, 8))
		return fmt.Sprintf("y ~ c + d*x + sum(k=1..%d, h[k]*(x > m[k]))", count)
	}
	m.family("h", count, m.signed(0.2, 1))
	return fmt.Sprintf("y ~ c + d*x + sum(k=1..%d, h[k]*max(x - m[k], 0))", count)
}

// narrowWell hides its minimum in the side of a rippled bowl. The well's width spans a few ten-thousandths of the box.
func narrowWell(m *maker) string {
	dim := m.count(2, 4)
	width := 10 * math.Pow(m.logBetween(2e-5, 2e-3), 1/float64(dim))
	var bowl, well []string
	for i, at := range m.family("x", dim, m.evenly(-4, 4)) {
		bowl = append(bowl, fmt.Sprintf("(x[%d] - (%g))^2 + %g*sin(3*x[%[1]d])^2", i+1, m.between(-3, 3), m.between(0, 2)))
		well = append(well, fmt.Sprintf("(x[%d] - (%g))^2", i+1, at))
	}
	return fmt.Sprintf("%s - %d*exp(-(%s)/%g); -5 < x < 5", strings.Join(bowl, " + "), 60*dim, strings.Join(well, " + "), width*width/4)
}

func peaks(m *maker) string {
	count, n := m.count(3, 6), m.count(150, 500)
	m.responses(n, m.logBetween(0.02, 0.15), "y")
	m.column("x", n, func(row int) float64 { return 400 + 100*float64(row)/float64(n) })
	m.family("a", count, m.inLogs(1, 8))
	m.family("m", count, func(k int) float64 { return 410 + 80*(float64(k)+m.between(0.1, 0.9))/float64(count) })
	m.family("s", count, m.inLogs(1.5, 7))
	shapes := []string{"exp(-((x - m[k])/s[k])^2)", "1/(1 + ((x - m[k])/s[k])^2)"}
	return fmt.Sprintf("y ~ c + d*x + sum(k=1..%d, a[k]*%s)", count, shapes[m.IntN(len(shapes))])
}

func tones(m *maker) string {
	const epoch, span = 1.7e9, 1e4
	count, n := m.count(2, 4), m.count(100, 1000)
	m.responses(n, m.logBetween(0.2, 1), "y")
	m.column("t", n, m.evenly(epoch, epoch+span))
	m.family("a", count, m.inLogs(0.7, 4))
	m.family("f", count, m.inLogs(3/span, float64(n)/span))
	m.family("p", count, m.evenly(-3, 3))
	return fmt.Sprintf("y ~ c + sum(k=1..%d, a[k]*sin(2*pi*f[k]*t + p[k]))", count)
}

// biphasicDose counts responses that rise with the dose, and then fall.
func biphasicDose(m *maker) string {
	n, unit, trials := m.count(24, 60), m.logBetween(1e-9, 1), float64(m.count(20, 100))
	dose := m.column("dose", n, func(row int) float64 { return unit * math.Pow(10, 6*float64(row)/float64(n)) })
	m.column("trials", n, func(int) float64 { return trials })
	top, up, down := m.between(0.6, 0.95), unit*m.logBetween(10, 300), unit*m.logBetween(3e3, 1e5)
	rise, fall := m.logBetween(0.8, 3), m.logBetween(0.8, 3)
	m.truth = map[string]float64{"top": top, "up": up, "down": down, "rise": rise, "fall": fall}
	m.column("hits", n, func(row int) float64 {
		p := top / (1 + math.Pow(up/dose[row], rise)) / (1 + math.Pow(dose[row]/down, fall))
		return distuv.Binomial{N: trials, P: p, Src: m.Rand}.Rand()
	})
	return "hits ~ binomial(trials, top/(1 + (up/dose)^rise)/(1 + (dose/down)^fall)); up > 0; down > 0"
}

func chirp(m *maker) string {
	n := m.count(300, 800)
	m.responses(n, m.logBetween(0.1, 0.5), "y")
	m.column("x", n, func(row int) float64 { return 100 * float64(row) / float64(n) })
	m.truth = map[string]float64{"a": 1, "w": m.between(0.5, 3), "k": m.logBetween(0.003, 0.02), "p": m.between(-3, 3)}
	return "y ~ a*sin(w*x + k*x^2 + p)"
}

// rippledBowl is Rastrigin's function, shifted, with each coordinate tied to the next.
func rippledBowl(m *maker) string {
	dim, tie, turn := m.count(6, 9), m.between(0, 0.4), m.between(1, 2)
	return fmt.Sprintf("z(i) = x[i] + %g*x[i+1] - 2*cos(%g*i); sum(i=1..%d, z(i)^2 + 10 - 10*cos(2*pi*z(i))) + x[%d]^2; -5 < x < 5", tie, turn, dim-1, dim)
}

// morseCluster has atoms that attract over a random range.
func morseCluster(m *maker) string {
	return fmt.Sprintf(`r(i, j) = sqrt((x[i] - x[j])^2 + (y[i] - y[j])^2 + (z[i] - z[j])^2); pair(e) = e*(e - 2)
sum(i=1..%d, sum(j=i+1..%[1]d, pair(exp(%g*(1 - r(i, j)))))); -2 < x < 2; -2 < y < 2; -2 < z < 2`, m.count(8, 14), m.between(4, 8))
}
