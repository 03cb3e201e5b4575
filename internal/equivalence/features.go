package equivalence

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/langevin/langevin/model"
)

// The predictor x runs from 0 to 10, and the mean stays from 1 to about 12. Each curve has an amplitude a.

func withoutRates(c *Case) bool { return !strings.Contains(c.statements, "/dt") }
func withSquares(c *Case) bool  { return c.has(squares) && c.loss == model.Squares }

func hasOwnNoise(c *Case) bool { return c.parameters["s"].value > 0 }

// never keeps a curve from being the second, where the data could not tell it from most others.
func never(*Case) bool { return false }

var curves = []feature{
	{name: "line", term: "<<@a*x/{10 x}||x*(@a/{10 x})>>", truth: "a 4 y", suits: never},
	{name: "polynomial", term: "<<@a*x/{10 x} + @b*x^2||x*(@a/{10 x} + x*@b)>>", truth: "a 6 y; b -0.04 x^-2 y", suits: never},
	{name: "decay", term: "<<@a*exp(-@k*x)||@a/exp(x*@k)>>", truth: "a 4 y; k 0.6 x^-1", suits: never},
	{name: "rise", term: "<<@a*(1 - exp(-x/@tau))||-@a*expm1(-x/@tau)>>", truth: "a 4 y; tau 2 x", suits: never},
	{name: "saturation", term: "<<@a*x/(@K + x)||@a/(1 + @K/x)>>", truth: "a 5 y; K 1.5 x", suits: never},
	{name: "power", term: "<<@a*(x/{10 x})^@p||@a*exp(@p*log(x/{10 x}))>>", truth: "a 5 y; p 2.5", suits: never},
	{name: "Hill", term: "<<@a/(1 + (@e/x)^@h)||@a*x^@h/(@e^@h + x^@h)>>", statements: "@h > 0", truth: "a 4 y; e 4 x; h 4", suits: never},
	{name: "sigmoid", term: "<<@a*sigmoid((x - @m)/@w)||@a/(1 + exp((@m - x)/@w))>>", statements: "@w > 0", truth: "a 4 y; m 6 x; w 0.5 x", suits: never},
	{name: "erf", term: "<<@a*Phi((x - @m)/@w)||@a*(1 + erf((x - @m)/@w/sqrt(2)))/2>>", statements: "@w > 0", truth: "a 4 y; m 4 x; w 0.8 x", suits: never},
	{name: "hinge", term: "<<@a*max(x - @m, 0)/{4 x}||if(x > @m, @a*(x - @m)/{4 x}, 0)>>", truth: "a 4 y; m 6 x", traits: kinked, suits: never},
	{name: "Gaussian", term: "<<@a*exp(-((x - @m)/@w)^2/2)||@a*sqrt(2*pi)*@w*gaussian(x, @m, @w)>>", truth: "a 4 y; m 7.5 x; w 0.3 x", suits: isSmooth},
	{name: "Lorentzian", term: "<<@a/(1 + ((x - @m)/@w)^2)||@a*pi*@w*lorentzian(x, @m, @w)>>", truth: "a 4 y; m 2.5 x; w 0.3 x", suits: isSmooth},
	{name: "wave", term: "<<@a*sin(@w*x + @p)||@a*cos(@w*x + @p - pi/2)>>", truth: "a 0.8 y; w 5 x^-1; p 1", suits: isSmooth},
	{name: "sum", term: "<<sum(k=1..2, @b[k]*@bump(@m[k]))||(@b[1]*@bump(@m[1]) + @b[2]*@bump(@m[2]))>>*@a/{4 y}", suits: never,
		statements: "@bump(at) = exp(-((x - at)/@w)^2); @b[1] = {4 y}; @m[1] < @m[2]", truth: "a 4 y; b[2] 3 y; m[1] 3 x; m[2] 6 x; w 0.7 x"},
	{name: "complex", term: "<<abs(@a/(1 + 1i*x*@t))||abs(@a)/hypot(1, x*@t)>>", statements: "@a > 0; @t > 0", truth: "a 5 y; t 0.6 x^-1", suits: never},
	{name: "Bessel", term: "<<@a*besselj(0.5, @w*x)||@a*sinc(@w*x)*sqrt(2*@w*x/pi)>>", statements: "@w > 0", truth: "a 2 y; w 2 x^-1", suits: never},

	{name: "groups", term: "<<@a*@r[g]*x/{10 x}||@a*if(g == \"p\", 1, if(g == \"q\", @rq, @rr))*x/{10 x}>>", suits: never,
		statements: "<<@r[p] = 1||>>", truth: "a 3 y; r[q] 2; r[r] 0.5"},
	{name: "rule", term: "@a*exp(-<<@k[g]||exp(@u[g])/{1 x}>>*x)", statements: "@k[g] = exp(@u[g])/{1 x}", truth: "a 5 y; u[p] -1; u[q] 0.2; u[r] -0.3", suits: never},
	{name: "dot", term: "@a*<<(z1 + dot(@w, z2..z3))||(z1 + @second*z2 + @third*z3)>>", truth: "a 2 y; w[z2] 0.5; w[z3] 1.5", suits: never},
	{name: "row number", term: "@a*<<$0||row>>/60", truth: "a 3 y", traits: ordered | counted, suits: never},

	{name: "integral", traits: solved, term: "@a*<<integral(u=0..x, @k*exp(-@k*u))||(1 - exp(-@k*x))>>", truth: "a 4 y; k 0.5 x^-1", suits: never},
	{name: "integral of a step", traits: solved | kinked, suits: never, truth: "a 5 y; k 0.6 x^-1; T 4.1 x",
		term: "@a*<<integral(u=0..x, if(u < @T, @k*exp(-@k*(x - u)), 0))||(exp(-@k*max(x - @T, 0)) - exp(-@k*x))>>", statements: "@T > 0"},
	{name: "clamped integral", traits: solved, term: "@a*<<integral(u=0..inf, max(u - x, 0)*exp(-u/@T))/@T^2||exp(-x/@T)>>", statements: "@T > 0", truth: "a 5 y; T 2 x", suits: never},
	{name: "endless integral", traits: solved, term: "@a*<<integral(u=x..inf, gaussian(u, @m, @w))||Phi((@m - x)/@w)>>", statements: "@w > 0", truth: "a 4 y; m 5 x; w 1 x", suits: never},
	{name: "root", traits: solved, term: "@a*<<solve(u=0..50, u*exp(u) - x/@K)||lambertw(x/@K)>>", statements: "@K > 0", truth: "a 4 y; K 1.5 x", suits: never},

	{name: "linear equation", traits: solved, term: "<<@A(x)||@a*exp(-@k*x)>>", statements: "<<d@A/dt = -@k*@A; @A(0) = @a||>>", truth: "a 5 y; k 0.5 x^-1", suits: never},
	{name: "logistic equation", traits: solved, suits: never, truth: "a 5 y; r 1.2 x^-1; n 0.02",
		term: "<<@N(x)||@a/(1 + (1/@n - 1)*exp(-@r*x))>>", statements: "<<d@N/dt = @r*@N*(1 - @N/@a); @N(0) = @a*@n; ||>>@r > 0; 0 < @n < 1"},
	{name: "saturable equation", traits: solved, suits: never, truth: "a 8 y; V 2.5 x^-1 y; K 4 y",
		term: "<<@S(x)||@K*lambertw(@a/@K*exp((@a - @V*x)/@K))>>", statements: "<<d@S/dt = -@V*@S/(@K + @S); @S(0) = @a; ||>>@K > 0; @a > 0"},
	{name: "chain of equations", traits: solved, suits: never, truth: "a 8 y; j 2 x^-1; k 0.4 x^-1",
		term: "@a*<<@B(x)||@j/(@j - @k)*(exp(-@k*x) - exp(-@j*x))>>", statements: "<<d@A/dt = -@j*@A; d@B/dt = @j*@A - @k*@B; @A(0) = 1; ||>>@j > @k"},
	{name: "switched equation", traits: solved | kinked, suits: never, truth: "a 5 y; k 0.7 x^-1; T 4.1 x",
		term: "<<@A(x)||@a*(exp(-@k*max(x - @T, 0)) - exp(-@k*x))>>", statements: "<<d@A/dt = @k*(if(t < @T, @a, 0) - @A); ||>>@T > 0"},
	{name: "steady start", traits: solved, suits: never, truth: "a 5 y; k 0.5 x^-1",
		term: "<<@A(x)||@a/(1 + @k*x)>>", statements: "<<d@A/dt = @k*(if(t < 0, @a, 0) - @A^2/@a); @A(-inf) = 0; ||>>@k > 0; @a > 0"},

	{name: "doses", traits: solved | dosed | ordered, suits: never, truth: "a 4 y; k 0.5 x^-1",
		term: "@A(TIME)", statements: "d@A/dt = -@k*@A; <<doses(@A, fraction=@a)||@A(TIME) += @a*AMT>>"},
	{name: "lagged doses", traits: solved | dosed | ordered | kinked, suits: never, truth: "a 8 y; k 0.4 x^-1; L 0.9 x", term: "@a*@B(TIME)",
		statements: "d@A/dt = -@A/{0.5 x}; d@B/dt = @A/{0.5 x} - @k*@B/(1 + @B); <<doses(@A, lag=@L)||@A(TIME + @L) += AMT>>; 0 < @L < {2 x}; @k > 0"},

	{name: "pulsed equation", traits: solved, suits: never, truth: "a 9 y; k 0.4 x^-1",
		term: "@A(x)", statements: "d@A/dt = @k*(@a*<<(sin(pi*t/{1 x}) > 0)||(mod(t/{1 x}, 2) < 1)>> - @A); @k > 0"},
	{name: "rectified integral", traits: solved, suits: never, truth: "a 1 y",
		term: "@a*<<integral(u=0..x/{1 x}, abs(sin(u)))||(2*floor(x/{1 x}/pi) + 1 - cos(mod(x/{1 x}, pi)))>>"},

	{name: "running sum", term: "@a*<<cumsum(z1)||@S>>/30", statements: "<<||@S = z1 + lag(@S, 1, 0)>>", truth: "a 4 y", traits: ordered, suits: withoutRates},
	{name: "recurrence", term: "@a*<<@h||conv(z1, @r^row)>>", statements: "<<@h = z1 + @r*lag(@h, 1, 0); ||>>0 < @r < 1", truth: "a 2 y; r 0.6", traits: ordered | counted, suits: withoutRates},
	{name: "trapezoids", term: "@a*cumint(exp(-<<@k*x||x*@k>>), x)/{2 x}", truth: "a 4 y; k 0.5 x^-1", traits: ordered, suits: never},
}

// isSmooth reports whether the first curve leaves a narrow peak or a fast wave to be told from it.
func isSmooth(c *Case) bool { return !strings.Contains("Gaussian Lorentzian wave sum Bessel", c.Name) }

const censoredFrom = 0.9

// scatter is that of the noise, where the model does not say.
const scatter = 0.1

func normal(random *rand.Rand, mean float64) float64 { return mean + scatter*random.NormFloat64() }

func lognormal(random *rand.Rand, mean float64) float64 {
	return mean * math.Exp(0.02*random.NormFloat64())
}

func contaminated(random *rand.Rand, mean float64) float64 {
	return mean + scatter*random.NormFloat64()*[...]float64{1, 1, 1, 1, 8}[random.IntN(5)]
}

// successes counts them in so many trials.
func successes(random *rand.Rand, trials int, chance float64) (count float64) {
	for range trials {
		if random.Float64() < chance {
			count++
		}
	}
	return count
}

func poisson(random *rand.Rand, mean float64) float64 { return successes(random, 20_000, mean/50) }

// The first noise serves where a case has no other.
var noises = []feature{
	{statements: "y ~ MEAN", draw: normal, traits: squares},
	{name: "sigma", statements: "y ~ MEAN", sigma: "<<{0.1 y}*(1 + z1)||>>", weights: "<<||1/({0.1 y}*(1 + z1))^2>>", draw: normal, traits: squares},
	{name: "errors in x", statements: "y ~ MEAN", sigma: "{0.1 y}", sigmaX: "{0.01 x}", draw: normal},
	{name: "logarithms", statements: "<<log(y) ~ log(MEAN)||-log(y) ~ log(1/(MEAN))>>", draw: lognormal, traits: logarithm},
	{name: "Huber", statements: "y ~ MEAN", loss: model.Huber, draw: contaminated, traits: squares},
	{name: "Tukey", statements: "y ~ MEAN", loss: model.Tukey, draw: contaminated, traits: squares},
	{name: "normal", statements: "<<y ~ normal(MEAN, @s)||loglik(-((y - (MEAN))/@s)^2/2 - log(@s*sqrt(2*pi))); @s > 0>>", truth: "s 0.1 y", draw: normal},
	{name: "process", statements: "y ~ gp(MEAN, <<matern12(x, {0.03 y}, {0.2 x})||matern12(x, {0.03 y}, {0.4 x})*matern12(x, 1, {0.4 x})>>, @s)", truth: "s 0.1 y", draw: normal, suits: withoutRates},
	{name: "series", statements: "y ~ <<arma(MEAN, @s, 1, 0); ar[1] = 0.2||gp(MEAN, matern12($0, @s/sqrt(0.96), 1/log(5)), 0); @s > 0>>", truth: "s 0.1 y", draw: normal, traits: ordered, suits: withoutRates},
	{name: "proportional", statements: "@mu = MEAN; y ~ normal(@mu, <<@s*@mu||@mu*@s>>)", truth: "s 0.02", draw: lognormal},
	{name: "lognormal", statements: "y ~ lognormal(log(MEAN), @s)", truth: "s 0.02", draw: lognormal},
	{name: "gamma", statements: "y ~ gamma(@s, @s/(MEAN))", truth: "s 2500", draw: lognormal},
	{name: "Student", statements: "y ~ <<student_t(3, MEAN, @s)||shifted(student_t(3, 0, @s), MEAN)>>", truth: "s 0.1 y", draw: contaminated},
	{name: "mixture", statements: "@mu = MEAN; y ~ <<0.8*normal(@mu, @s) + 0.2*normal(@mu, 8*@s)||normal(@mu, 8*@s) + 4*normal(@mu, @s)>>", truth: "s 0.1 y", draw: contaminated},
	{name: "truncated", statements: "y ~ <<truncated(normal(MEAN, @s), {1.1 y}, inf)||normal(MEAN, @s)>>", where: "<<||y >= {1.1 y}>>", truth: "s 0.1 y",
		draw: func(random *rand.Rand, mean float64) float64 { return max(normal(random, mean), 1.11) }},
	{name: "censored", statements: "y ~ <<right_censored(normal(MEAN, @s), z3 > 0.9)||interval_censored(normal(MEAN, @s), if(z3 > 0.9, {1e3 y}, y))>>", truth: "s 0.1 y", draw: normal, traits: censored},
	{name: "flagged", statements: `y ~ right_censored(normal(MEAN, @s), <<mark != ""||z3 > 0.9>>)`, truth: "s 0.1 y", draw: normal, traits: censored},
	{name: "Poisson", statements: "y ~ <<poisson(400*(MEAN))||poisson_log(log(MEAN) + log(400))>>", draw: poisson, traits: unitless},
	{name: "negative binomial", statements: "y ~ <<neg_binomial_2(400*(MEAN), 5000)||neg_binomial_2_log(log(400*(MEAN)), 5000)>>", draw: poisson, traits: unitless},
	{name: "binomial", statements: "y ~ <<binomial(5000, sigmoid((MEAN)/3 - 2))||binomial_logit(5000, (MEAN)/3 - 2)>>", traits: unitless,
		draw: func(random *rand.Rand, mean float64) float64 {
			return successes(random, 5000, 1/(1+math.Exp(2-mean/3)))
		}},
}

// The constraints among these hold with equality at the minimum.
var extras = []feature{
	{name: "bound", statements: "<<@c > {2.03 y}||-@c < {-2.03 y} and @c < inf>>", traits: excluding},
	{name: "fixed", statements: "@c = {2 y}"},
	{name: "inequality", statements: "<<@a + @c < @limit||@limit - @c > @a>>; @limit = LIMIT"},
	{name: "product inequality", statements: "<<@a*@c < PRODUCT||@a*@c/PRODUCT < 1>>"},
	{name: "equation", statements: "<<@a + @c == LIMIT||@c = LIMIT - @a>>"},
	{name: "prior", statements: "<<@c ~ normal({2.1 y}, {0.1 y})||@c ~ shifted(normal(0, {0.1 y}), {2.1 y})>>"},
	{name: "penalty", statements: "<<0.01*(@c - {2.1 y})^2||(0.1*@c - {0.21 y})^2>>", suits: func(c *Case) bool { return withSquares(c) && c.sigma == "" && !c.has(mixed) }},
	{name: "definition", statements: "@ratio = <<@a/@c||1/(@c/@a)>>", truth: "ratio 1"},
	{name: "condition on rows", where: "<<x > {0.5 x} and z2 < 0.9||not (x <= {0.5 x} or z2 >= 0.9)>>", suits: func(c *Case) bool { return !c.has(ordered) }},
	{name: "condition on blanks", where: `<<mark == ""||z3 <= 0.9>>`, suits: func(c *Case) bool { return !c.has(ordered) }},
	{name: "second response", statements: "z4 ~ normal(@a4*exp(-((x - @m4)/@w4)^2), @s4); @w4 > 0", truth: "a4 3; m4 7 x; w4 0.5 x; s4 0.1", suits: hasOwnNoise},
	{name: "missing values", traits: gapped},
}

// effects vary from one of ten sites to the next.
var effects = []feature{
	{name: "random levels", term: "<<@v[site]||@sv*@z[site]>>", statements: "<<@v ~ normal(0, @sv)||@z ~ normal(0, 1)>>", truth: "sv 0.3 y" + bySite("v", 0, "y")},
	{name: "random factors", term: "<<{1 y}*(@v[site] - 1)||{1 y}*expm1(@z[site])>>", truth: "sv 0.3" + bySite("v", 1, ""),
		statements: "<<@v ~ lognormal(0, @sv)||@z[site] ~ normal(0, @sv)>>"},
	{name: "gamma effects", term: "{1 y}*(@v[site] - 1)", truth: "sv 0.3" + bySite("v", 1, ""),
		statements: "<<@v ~ gamma(1/@sv^2, 1/@sv^2)||@shape = @sv^-2; @v[site] ~ gamma(@shape, @shape)>>; @sv > 0"},
}

const sites = 10

func bySite(family string, centre float64, unit string) (truth string) {
	for site := range sites {
		truth += fmt.Sprintf("; %s[%d] %.3f %s", family, site, centre+0.4*math.Sin(float64(2*site+1)), unit)
	}
	return truth
}
