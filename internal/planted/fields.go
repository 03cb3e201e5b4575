package planted

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// These kinds are the standard models of ten fields.

func (m *maker) along(name string, values []float64) []float64 {
	return m.column(name, len(values), func(row int) float64 { return values[row] })
}

// dielectric has the relaxations of Havriliak and Negami.
func dielectric(m *maker) string {
	n, count := m.count(50, 120), m.count(1, 2)
	m.responses(n, m.logBetween(0.005, 0.05), "storage", "loss")
	m.along("f", geometrically(0.1, 1e7, n))
	m.truth["high"] = m.between(2, 4)
	m.family("d", count, m.inLogs(1, 10))
	m.family("tau", count, func(k int) float64 { return m.logBetween(1e-6, 3e-5) * math.Pow(1e3, float64(k)) })
	m.family("a", count, m.evenly(0.5, 0.95))
	m.family("b", count, m.evenly(0.4, 0.95))
	return fmt.Sprintf("storage - 1i*loss ~ high + sum(k=1..%d, d[k]/(1 + (2i*pi*f*tau[k])^a[k])^b[k]); 0 < a < 1; 0 < b < 1; tau > 0", count)
}

// soilWater is Durner's sum of two of van Genuchten's curves, whose shares an equation ties.
func soilWater(m *maker) string {
	n, share := m.count(25, 60), m.between(0.25, 0.75)
	m.responses(n, m.logBetween(0.001, 0.005), "theta")
	m.along("h", geometrically(1, 1e5, n))
	m.truth = map[string]float64{"w[1]": share, "w[2]": 1 - share, "dry": m.between(0.02, 0.1), "wet": m.between(0.35, 0.55),
		"a[1]": m.logBetween(0.02, 0.2), "a[2]": m.logBetween(2e-4, 2e-3)}
	m.family("n", 2, m.evenly(1.5, 3))
	return "theta ~ dry + (wet - dry)*sum(k=1..2, w[k]*(1 + (a[k]*h)^n[k])^(1/n[k] - 1)); w[1] + w[2] == 1; w > 0; a > 0; 1 < n < 10; dry > 0"
}

// sextet is the Mössbauer spectrum of a magnetic site, with a doublet.
func sextet(m *maker) string {
	const channels = 256
	m.responses(channels, m.logBetween(5e-4, 3e-3), "T")
	m.along("v", evenly(-11, 11, channels))
	m.truth = map[string]float64{"c": 1, "A": m.logBetween(0.01, 0.04), "B": m.between(4, 8.5), "s": m.between(0, 0.6), "w": m.between(0.13, 0.25),
		"D": m.logBetween(0.02, 0.08), "t": m.between(0.2, 1.2), "q": m.between(0.3, 1.4)}
	return "L(u) = 1/(1 + (u/w)^2); pair(u, gap) = L(u - gap) + L(u + gap); " +
		"T ~ c - A*(3*pair(v - s, B) + 2*pair(v - s, 0.579*B) + pair(v - s, 0.158*B)) - D*pair(v - t, q)"
}

// prony has the two moduli of a generalised Maxwell solid.
func prony(m *maker) string {
	n, count := m.count(30, 80), m.count(2, 4)
	m.responses(n, m.logBetween(0.01, 0.05), "storage", "loss")
	m.along("w", geometrically(1e-3, 1e4, n))
	m.truth["G0"] = m.between(0.5, 2)
	m.family("G", count, m.inLogs(1, 8))
	m.family("tau", count, func(k int) float64 { return m.logBetween(1e-3, 5e-3) * math.Pow(30, float64(k)) })
	return fmt.Sprintf("storage ~ G0 + sum(k=1..%d, G[k]*(w*tau[k])^2/(1 + (w*tau[k])^2)); loss ~ sum(k=1..%[1]d, G[k]*w*tau[k]/(1 + (w*tau[k])^2))", count)
}

// glowCurve has peaks of thermoluminescence of the first order, in the form of Kitis.
func glowCurve(m *maker) string {
	n, count := m.count(120, 300), m.count(2, 4)
	m.responses(n, m.logBetween(3, 20), "I")
	m.along("T", evenly(330, 600, n))
	m.family("H", count, m.inLogs(300, 2000))
	m.family("E", count, m.evenly(1, 2))
	m.family("M", count, func(k int) float64 { return 380 + 45*float64(k) + m.between(0, 20) })
	return fmt.Sprintf("u(k) = E[k]*(T - M[k])/(8.617e-5*T*M[k]); I ~ sum(k=1..%d, H[k]*exp(1 + u(k) - (T/M[k])^2*exp(u(k))))", count)
}

// yieldCurve is Svensson's.
func yieldCurve(m *maker) string {
	maturities := []float64{0.08, 0.25, 0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 15, 20, 25, 30}
	m.responses(len(maturities), m.logBetween(0.003, 0.03), "y")
	m.along("t", maturities)
	m.truth = map[string]float64{"b0": m.between(2, 6), "b1": m.between(-4, 1), "b2": m.sign() * m.between(2, 6), "b3": m.sign() * m.between(2, 6),
		"l1": m.between(0.5, 2.5), "l2": m.between(5, 12)}
	return "g(u) = (1 - exp(-u))/u; y ~ b0 + b1*g(t/l1) + b2*(g(t/l1) - exp(-t/l1)) + b3*(g(t/l2) - exp(-t/l2)); 0.1 < l1 < 30; 0.1 < l2 < 30"
}

// microlens is Paczyński's curve, with blended light, on the nights that were clear.
func microlens(m *maker) string {
	const first = 2459000
	n := m.count(150, 600)
	m.responses(n, m.logBetween(0.01, 0.08), "flux")
	m.column("t", n, m.evenly(first, first+700))
	m.truth = map[string]float64{"source": m.between(0.3, 1), "blend": m.between(0, 1), "u0": m.logBetween(0.03, 0.6), "t0": first + m.between(100, 600), "tE": m.logBetween(10, 60)}
	return "q = u0^2 + ((t - t0)/tE)^2; flux ~ blend + source*(q + 2)/sqrt(q*(q + 4))"
}

// thinFilm is the reflectance of a layer on a substrate, whose index follows Cauchy's law.
func thinFilm(m *maker) string {
	n := m.count(150, 400)
	m.responses(n, m.logBetween(0.001, 0.01), "R")
	m.along("nm", evenly(400, 900, n))
	m.truth = map[string]float64{"d": m.logBetween(150, 4000), "A": m.between(1.35, 2.1), "B": m.between(2e3, 2e4)}
	return "n = A + B/nm^2; r1 = (1 - n)/(1 + n); r2 = (n - 3.9)/(n + 3.9); z = 2*r1*r2*cos(4*pi*n*d/nm); " +
		"R ~ (r1^2 + r2^2 + z)/(1 + (r1*r2)^2 + z); 1.2 < A < 2.5; 0 < d < 5000; 0 < B < 50000"
}

// mortality is Siler's hazard, with the hump of young adults.
func mortality(m *maker) string {
	const ages = 95
	t := map[string]float64{"a1": m.logBetween(0.003, 0.03), "b1": m.between(0.8, 2), "a2": m.logBetween(1e-4, 5e-4), "a3": m.logBetween(1e-5, 6e-5),
		"b3": m.between(0.085, 0.105), "h": m.logBetween(4e-4, 1.5e-3), "m": m.between(19, 26), "w": m.between(4, 8)}
	m.truth = t
	age, size := m.along("age", evenly(0, ages-1, ages)), m.logBetween(2e4, 5e5)
	alive := m.column("alive", ages, func(row int) float64 { return math.Round(size * math.Exp(-math.Pow(age[row]/75, 5))) })
	m.column("deaths", ages, func(row int) float64 {
		x := age[row]
		return m.poisson(alive[row] * (t["a1"]*math.Exp(-t["b1"]*x) + t["a2"] + t["a3"]*math.Exp(t["b3"]*x) + t["h"]*math.Exp(-math.Pow((x-t["m"])/t["w"], 2))))
	})
	return "deaths ~ poisson(alive*(a1*exp(-b1*age) + a2 + a3*exp(b3*age) + h*exp(-((age - m)/w)^2))); a1 > 0; a2 > 0; a3 > 0; h > 0"
}

// ramsey has the fringes of a qubit with two frequencies, and a prior on one.
func ramsey(m *maker) string {
	n, shots := m.count(60, 150), float64(m.count(100, 1000))
	f := m.between(1, 4)
	m.truth = map[string]float64{"c": 0.5, "T2": m.between(3, 10), "f[1]": f, "f[2]": f + m.sign()*m.between(0.15, 0.6)}
	heights, phases := m.family("a", 2, m.evenly(0.1, 0.22)), m.family("p", 2, m.evenly(-1, 1))
	t := m.along("t", evenly(0, 6, n))
	m.column("ones", n, func(row int) float64 {
		wave := heights[0]*math.Cos(2*math.Pi*f*t[row]+phases[0]) + heights[1]*math.Cos(2*math.Pi*m.truth["f[2]"]*t[row]+phases[1])
		return distuv.Binomial{N: shots, P: 0.5 + wave*math.Exp(-t[row]/m.truth["T2"]), Src: m.Rand}.Rand()
	})
	return fmt.Sprintf("ones ~ binomial(%g, c + exp(-t/T2)*sum(k=1..2, a[k]*cos(2*pi*f[k]*t + p[k]))); 0 < f < 4.8; f[1] ~ normal(%.2f, 0.3)", shots, f)
}
