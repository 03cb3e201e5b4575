package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// Data is offset if its middle lies so many half ranges from 0, which makes a slope and
// a constant move together. It is remote if that also costs digits that a fit needs.
const offset, remote = 10, 1e4

// A centring is a model with its offset data measured from their middles, and the shears that make up for that.
// Its penalty and its prior are still in the plain parameters.
type centring struct {
	*analysis
	roots
	shears []shear
	// magnified is the most by which the plain parameters magnify rounding errors.
	magnified float64
	// responses are the observations, measured from their middles where they are remote.
	responses []graph.ID
}

// An extent is the middle of some data, and how many half ranges from 0 that lies.
type extent struct{ middle, distance float64 }

func (s *analysis) extent(id graph.ID) extent {
	e, known := s.extents[id]
	if known {
		return e
	}
	values := s.Module.Sample(id, &s.sample)
	low, high := slices.Min(values), slices.Max(values)
	if low < high && kernel.IsFinite(low+high) {
		e = extent{(low + high) / 2, math.Abs(low+high) / (high - low)}
	}
	s.extents[id] = e
	return e
}

// centred returns data measured from its middle. The difference is exact.
func (s *analysis) centred(id graph.ID) graph.ID { return s.g.Shift(-s.extent(id).middle, id) }

// centre moves the origin of all the data whose offset the parameters can take up.
func (s *analysis) centre() *centring {
	c := &centring{analysis: s, roots: s.plain}
	for _, residual := range s.observations() {
		c.responses = append(c.responses, residual.Observed)
	}
	columns := slices.DeleteFunc(s.g.Reach(nil, c.laned()...), func(id graph.ID) bool {
		return s.g.At(id).Op != graph.Column || s.extent(id).distance < offset
	})
	if len(columns) == 0 {
		return c
	}
	for _, data := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(columns, c.responses)))) {
		if n := s.g.At(data); n.HasLanes() && !n.Varies && s.extent(data).distance > remote {
			c.moveOrigin(data)
		}
	}
	for slices.ContainsFunc(c.sums(), c.centreSum) {
		// Each success rebuilds the graph above that sum.
	}
	return c
}

// sums lists the sums over rows that have parameters, the outermost first.
func (c *centring) sums() []graph.ID {
	sums := slices.DeleteFunc(c.g.Reach(nil, c.laned()...), func(id graph.ID) bool {
		n := c.g.At(id)
		return n.Op != graph.Add || !n.HasLanes() || !n.Varies
	})
	slices.Reverse(sums)
	return sums
}

func (c *centring) centreSum(sum graph.ID) bool {
	return c.centrePolynomial(sum) || c.centreQuadrature(sum)
}

// withRows returns r with nodes replaced in all that runs over rows.
func (r roots) withRows(g *graph.Graph, replace map[graph.ID]graph.ID) roots {
	all := g.Substitute(replace, r.laned()...)
	r.residuals, r.rowTerm = all[:len(r.residuals)], all[len(r.residuals)]
	return r
}

// inPlain returns the centred model in the plain parameters. Their rounding is then the same in every row.
func (c *centring) inPlain() roots { return c.withRows(c.g, expressAll(c.g, c.shears, 1)) }

// whitenedBody analyses the model in the coordinates that suit it best, or returns nil if those are the plain ones.
func (c *centring) whitenedBody() *body {
	// A bounded parameter is the same in all forms, so the graph must move it.
	var free, bounded []shear
	for _, s := range c.shears {
		if c.constrained(s.to) {
			bounded = append(bounded, s)
		} else {
			free = append(free, s)
		}
	}
	r := c.roots
	if free != nil {
		rest := c.g.Substitute(expressAll(c.g, free, -1), r.penalty, r.prior)
		r.penalty, r.prior = rest[0], rest[1]
	}
	r, made := c.whiten(r)
	if c.shears == nil && made == nil {
		return nil
	}
	if bounded != nil {
		r = r.withRows(c.g, expressAll(c.g, bounded, 1))
	}
	b := c.body(r)
	b.form.Coordinates = &coordinates{free, made}
	if c.variation > 0 && bounded == nil {
		b.form.Size = c.meanSquare(c.responses)
		b.form.Variation = min(b.form.Size, c.variation)
	}
	return b
}

// meanSquare adds up the weighted mean squares of one node for each observation.
func (s *analysis) meanSquare(responses []graph.ID) (sum float64) {
	for i, residual := range s.observations() {
		values := s.Module.Sample(s.g.Mul(residual.Root, responses[i]), &s.sample)
		sum += kernel.Dot(values, values) / float64(len(values))
	}
	return sum
}

// measureResponses sets the size of the observations, and their variation if any is remote.
func (s *analysis) measureResponses() {
	// This share of the size keeps the least gap between minima above what rounding leaves in an exact fit.
	const rounding = 1e-7
	var whole, varying []graph.ID
	for _, residual := range s.observations() {
		id := residual.Observed
		whole = append(whole, id)
		if n := s.g.At(id); n.HasLanes() && !n.Varies && s.extent(id).distance > remote {
			id = s.centred(id)
		}
		varying = append(varying, id)
	}
	s.size = s.meanSquare(whole)
	if !slices.Equal(whole, varying) {
		s.variation = s.meanSquare(varying) + rounding*s.size
	}
}

// coverRows reports whether each row has exactly one of some indicators.
func (s *analysis) coverRows(indicators []graph.ID) bool {
	sum := s.g.Const(0)
	for _, id := range indicators {
		sum = s.g.Add(sum, id)
	}
	covers, known := s.covers[sum]
	if !known {
		covers = s.g.At(sum).HasLanes() && !slices.ContainsFunc(s.column(sum), func(v float64) bool { return v != 1 })
		s.covers[sum] = covers
	}
	return covers
}
