package lower

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/noise"
)

// A Polynomial in the lag B is 1 + Sign·(c₁B + c₂B² + …).
type Polynomial struct {
	Coefficients []graph.ID
	Sign         float64
}

const (
	mostLags = 52
	// The likelihood is the same on both sides of the unit circle, and often highest on it. So the roots of a moving average may pass it by this share.
	invertibleSlack = 1e-3
)

// arma has as its states the predictions of this row and the next ones. Each moves up by one, and the last follows from the autoregression.
func (l *lowerer) arma(c *covariance) {
	g := algebra{l.g}
	sd := l.noiseArgument(c, c.arguments[0], c.in, argument{"sd", scaleRole, positive}, c.call.Func)
	l.noteSpread(sd)
	ar, ma := l.lagCoefficients(c, "ar", c.arguments[1]), l.lagCoefficients(c, "ma", c.arguments[2])
	if l.surveying {
		return
	}
	states := max(len(ar), len(ma)+1)
	inputs, entries := []graph.ID{g.Const(0)}, []noise.Entry(nil)
	for i := 1; i < states; i++ {
		inputs, entries = append(inputs, g.Const(1)), append(entries, noise.Entry{Row: i - 1, Column: i})
	}
	for k, coefficient := range ar {
		inputs, entries = append(inputs, coefficient), append(entries, noise.Entry{Row: states - 1, Column: states - 1 - k})
	}
	variance := g.Mul(g.Square(sd), g.Mul(g.wall(Polynomial{ar, -1}, 1), g.wall(Polynomial{ma, 1}, 1+invertibleSlack)))
	for _, autocovariance := range g.autocovariances(ar, ma, states) {
		inputs = append(inputs, g.Mul(variance, autocovariance))
	}
	process := l.layOutOnce(c, func(s *noise.Sequences) laidOut {
		l.checkSteady(sd, *s, c.arguments[0])
		places := make([]float64, l.Data.All())
		for place, row := range s.Rows[0] {
			places[row] = float64(place)
		}
		return laidOut{places: places, Process: (&noise.StateSpace{Sequences: *s, States: states, Entries: entries, Heads: []int{0}}).Process()}
	})
	all := slices.Concat(ar, ma)
	c.Noise = g.Correlated(process.Process, inputs, g.Mul(sd, g.Apply(graph.Sqrt, g.Shift(1, g.InnerProduct(all, all)))))
	c.Enough = enoughFiltered
	c.Independent, c.AlongRows, c.Sizes, c.Polynomials = sd, true, []graph.ID{sd}, []Polynomial{{ar, -1}, {ma, 1}}
}

// lagCoefficients returns the first members of a family, as many as an order says.
func (l *lowerer) lagCoefficients(c *covariance, family string, order syntax.Expr) (coefficients []graph.ID) {
	count, at := l.integer(order, c.in).Base, order.Where()
	if count < 0 || count > mostLags {
		syntax.Fail(at, "an order of arma is from 0 to %d; for a longer memory, use gp", mostLags)
	}
	for k := range count {
		member := &syntax.Member{Span: at, Family: &syntax.Name{Span: at, Text: family}, Indices: []syntax.Expr{&syntax.Number{Span: at, Value: float64(k + 1)}}}
		if coefficients = append(coefficients, l.value(member, nil)); l.g.At(coefficients[k]).HasLanes() {
			syntax.Fail(at, "%s[%d] cannot use a column", family, k+1)
		}
	}
	if count == 1 {
		l.confine(coefficients[0], -1, 1)
	}
	return coefficients
}

// stepDown undoes Durbin and Levinson's recursion. It returns the coefficients of the best predictor of each order from 1, whose last is a partial correlation.
func (g algebra) stepDown(coefficients []graph.ID) [][]graph.ID {
	orders := make([][]graph.ID, len(coefficients))
	for k := len(coefficients) - 1; k >= 0; k-- {
		orders[k], coefficients = coefficients, nil
		partial := orders[k][k]
		for j := range k {
			coefficients = append(coefficients, g.Div(g.Add(orders[k][j], g.Mul(partial, orders[k][k-1-j])), g.Complement(g.Square(partial))))
		}
	}
	return orders
}

// wall is 1 where the roots of a polynomial lie beyond 1/reach, and else NaN.
func (g algebra) wall(p Polynomial, reach float64) graph.ID {
	var scaled []graph.ID
	for k, c := range p.Coefficients {
		scaled = append(scaled, g.Scale(-p.Sign/math.Pow(reach, float64(k+1)), c))
	}
	inside := g.Const(1)
	for k, order := range g.stepDown(scaled) {
		inside = g.Mul(inside, g.less(g.Square(order[k]), g.Const(1)))
	}
	return g.choose(inside, g.Const(1), g.Const(math.NaN()))
}

// autocovariances returns those at the first lags from 0, for innovations of variance 1.
func (g algebra) autocovariances(ar, ma []graph.ID, lags int) []graph.ID {
	orders, pure := g.stepDown(ar), []graph.ID{g.Const(1)} // of the autoregression alone
	for k, order := range orders {
		pure[0] = g.Div(pure[0], g.Complement(g.Square(order[k])))
	}
	for k := 1; k < lags+len(ma); k++ {
		next := g.Const(0)
		for j := 0; j < min(k, len(ar)); j++ {
			next = g.Add(next, g.Mul(orders[min(k, len(ar))-1][j], pure[k-1-j]))
		}
		pure = append(pure, next)
	}
	weights, covariances := append([]graph.ID{g.Const(1)}, ma...), slices.Repeat([]graph.ID{g.Const(0)}, lags)
	for shift := -len(ma); shift <= len(ma); shift++ {
		apart := max(shift, -shift)
		weight := g.InnerProduct(weights[apart:], weights[:len(weights)-apart])
		for k := range covariances {
			covariances[k] = g.Add(covariances[k], g.Mul(weight, pure[max(k+shift, -k-shift)]))
		}
	}
	return covariances
}
