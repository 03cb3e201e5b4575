// Package anatomy reads a formula's graph for what helps a global search: which
// parameters are linear, which make up a repeated term, what values suit the data,
// and coordinates that do not depend on the data's units.
package anatomy

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/periodogram"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// roots are the parts of F, in one set of coordinates.
type roots struct {
	rowTerm, penalty, prior graph.ID
	residuals               []graph.ID
}

// laned lists the roots that run over rows, the residuals first.
func (r roots) laned() []graph.ID { return append(slices.Clone(r.residuals), r.rowTerm) }

// analysis is what both forms of a model share.
type analysis struct {
	*lower.Lowered
	g             *graph.Graph
	dim           int
	bounds        *region.Region
	squares       bool // whether the row term is the residuals' sum of squares
	hasProcedures bool
	// The size and the variation of the observations, as a Form has them.
	size, variation float64
	plain           roots
	unframed        set // parameters that whitening must leave alone
	sample          vm.Batch
	noiseLevels     map[int]float64       // typical values of the parameters that only set the noise
	solvedNoises    map[graph.ID]graph.ID // the best values of those that have a closed form
	features        map[graph.ID]*feature
	jacobians       map[derivative][]graph.ID
	needs           []set // the parameters of each node

	tones      map[periodogram.Band]*tone
	extents    map[graph.ID]extent
	covers     map[graph.ID]bool // by a sum of indicators
	indicated  map[graph.ID]bool
	expansions map[graph.ID][]monomial
	// feeds reports whether a shear may add a factor to a parameter.
	feeds func(slot int, by factor) bool
}

func newAnalysis(model *lower.Lowered, dim int, squares bool, bounds *region.Region) *analysis {
	s := &analysis{Lowered: model, g: model.Module.Graph, dim: dim, bounds: bounds, squares: squares, hasProcedures: model.Module.Graph.HasProcedures(),
		features: map[graph.ID]*feature{}, jacobians: map[derivative][]graph.ID{},
		tones: map[periodogram.Band]*tone{}, extents: map[graph.ID]extent{}, covers: map[graph.ID]bool{},
		indicated: map[graph.ID]bool{}, expansions: map[graph.ID][]monomial{}}
	s.feeds = func(int, factor) bool { return true }
	s.chooseSample()
	s.balanceStandIns()
	s.plain = roots{rowTerm: model.RowTerm, penalty: model.Penalty, prior: model.Prior}
	for _, residual := range s.observations() {
		s.plain.residuals = append(s.plain.residuals, residual.Difference)
	}
	s.measureResponses()
	return s
}

// observations lists the residuals, and the stand-ins for them, that have parameters.
func (s *analysis) observations() []lower.Residual {
	return slices.DeleteFunc(slices.Concat(s.Residuals, s.Centres), func(r lower.Residual) bool { return !s.g.At(r.Difference).Varies })
}

// Analyse returns the two forms of an unrolled model with rows, which it takes over.
func Analyse(model *lower.Lowered, squares bool, bounds *region.Region) (plain, whitened *objective.Form) {
	s := newAnalysis(model, model.Module.Dim, squares, bounds)
	curves := s.observations()
	if s.hasProcedures { // whose arguments no change of coordinates can see into
		isClose := s.weighByScatter()
		plain = s.body(s.plain).prepare()
		plain.Close, plain.Complete = isClose, s.completion(plain.Fitted)
		nodes := s.g.Reach(nil, model.RowTerm)
		if i := slices.IndexFunc(nodes, func(id graph.ID) bool { return s.g.At(id).Op.Is(graph.Evolving) }); i >= 0 {
			plain.Neighbours = s.neighbours(s.g.At(nodes[i]).Args[1])
		} else if len(curves) == 1 {
			plain.Neighbours = s.neighbours(s.g.Sketch(nil, curves[0].Expected)[0])
		}
		if !plain.Evolving {
			plain.Scoring = s.scoringForm()
		}
		return plain, plain
	}
	c := s.centre()
	losesDigits := c.magnified > remote
	b := s.body(s.plain)
	if losesDigits { // the model is read as it was written, but computed with care
		b.roots, b.form.NewEvaluator = c.inPlain(), b.newEvaluator
	}
	plain = b.prepare()
	whitened = plain
	var solved []int
	if plain.Exact {
		solved = plain.Linear
	}
	if b = s.scaledBody(solved); b == nil || losesDigits {
		b = c.whitenedBody()
	}
	if b != nil {
		whitened = b.prepare()
		// Unrolling gives every row a term for every group, where the loop looks up its own.
		if losesDigits || !s.hasIndicators(b.rowTerm) {
			whitened.NewEvaluator = b.newEvaluator
		}
	}
	if !losesDigits {
		plain.Scoring = s.scoringForm()
		whitened.Scoring = plain.Scoring
	}
	if len(model.Residuals) == 1 || len(curves) == 1 && plain.Scoring != nil {
		plain.Neighbours = s.neighbours(curves[0].Expected)
		whitened.Neighbours = plain.Neighbours
	}
	return plain, whitened
}

func (s *analysis) hasIndicators(root graph.ID) bool {
	return slices.ContainsFunc(s.g.Reach(nil, root), func(id graph.ID) bool { return s.g.At(id).Op == graph.Equal && !s.g.At(id).Varies })
}

// chooseSample picks the rows from which the data's ranges and spacings are read.
func (s *analysis) chooseSample() {
	const most = 1 << 13
	n := s.Module.Data.Len
	s.sample.Range(0, n)
	if n <= most {
		return
	}
	s.sample.List(engine.Stratified(engine.Rows{Count: n}, most, rand.New(rand.NewPCG(0, 0))).List, n)
}

// parameters returns those that a node's derivative can involve.
func (s *analysis) parameters(id graph.ID) set {
	for next := graph.ID(len(s.needs)); next <= id; next++ {
		var needs set
		switch n := s.g.At(next); {
		case n.Op == graph.Param && int(n.Ref) < s.dim: // a pooled graph has others, which its roots do not reach
			needs = needs.with(int(n.Ref))
		case n.Op != graph.Hold:
			for _, arg := range n.Operands() {
				needs = needs.union(s.needs[arg])
			}
		}
		s.needs = append(s.needs, needs)
	}
	return s.needs[id]
}

func (s *analysis) parametersOf(ids ...graph.ID) (all set) {
	for _, id := range ids {
		all = all.union(s.parameters(id))
	}
	return all
}

func (s *analysis) constrained(slot int) bool { return s.bounds.Limits(slot) || s.bounds.Ties(slot) }

// A body is the analysis of one form.
type body struct {
	*analysis
	roots
	form       *objective.Form
	extras     []graph.ID
	given      []graph.ID // the nodes that a probe supplies to its residuals
	magnitudes *graph.Magnitudes
	implicit   set // the parameters of equations that are solved
	users      map[graph.ID][]graph.ID

	// For each parameter:
	routes     [][]*route
	clashes    []set // those that its derivative depends on
	switchedBy []set // the amplitudes that switch it off

	f            *vm.Function
	full, linear system
	screens      []screen // for each block
}

const (
	// solverAccuracy is how far two ways to one solution of differential equations may differ.
	solverAccuracy = 1e-6
	// drawsOfRates is about as many of their solutions as a descent takes.
	drawsOfRates = 48
	drawsOfNoise = 24
)

func (s *analysis) body(r roots) *body {
	b := &body{analysis: s, roots: r, users: map[graph.ID][]graph.ID{}}
	extras, isWalled, ok := b.penaltyResiduals()
	squares := s.squares && ok
	if squares {
		b.extras = extras
	}
	b.form = &objective.Form{
		Exact: squares && !isWalled, Squares: squares, Size: s.size, Variation: s.variation, Guided: true, Statements: len(r.residuals), Extras: len(b.extras),
		Fitted: s.parametersOf(slices.Concat(r.residuals, b.extras)...).list(),
	}
	b.form.Lopsided = s.g.At(r.prior).Varies || s.g.At(r.penalty).Varies
	b.form.Kinked, b.form.Creased = s.g.HasKinks(r.residuals...), s.hasCreases(r)
	b.magnitudes = s.magnitudesOf(r)
	for slot := range s.dim {
		b.form.Magnitudes = append(b.form.Magnitudes, b.magnitudes.Of(s.g.Param(slot)))
	}
	if s.hasProcedures {
		for _, id := range s.g.Reach(nil, r.laned()...) {
			if s.g.At(id).Op.Is(graph.Implicit) {
				b.implicit = b.implicit.union(s.parameters(id))
				b.form.Evolving = b.form.Evolving || s.g.At(id).Op.Is(graph.Evolving)
				b.form.Recurs = b.form.Recurs || s.g.At(id).Op == graph.Recurred
			}
		}
		if b.form.Evolving {
			b.form.Accuracy, b.form.Logarithmic, b.form.MostDraws = solverAccuracy, true, drawsOfRates
		}
		if b.isDrawnForNoiseAlone() {
			b.form.MostDraws = drawsOfNoise
		}
		sketches := s.g.Sketch(b.magnitudes, r.laned()...)
		b.residuals, b.rowTerm = sketches[:len(r.residuals)], sketches[len(r.residuals)]
	}
	written := s.g.AsWaves(s.g.AsWritten(b.laned()...)...)
	b.residuals, b.rowTerm = written[:len(r.residuals)], written[len(r.residuals)]
	b.findUsers()
	b.findRoutes()
	b.findLinear()
	b.findBlocks()
	b.findWaves()
	b.roots = r
	return b
}

// hasCreases passes over the tails of a distribution, whose abs, min and max only choose between equal formulas.
func (s *analysis) hasCreases(r roots) bool {
	if slices.ContainsFunc(s.Responses, func(r lower.Response) bool { return r.Censored || r.Truncated }) {
		return slices.ContainsFunc(r.residuals, s.g.HasCreases)
	}
	return s.g.HasCreases(r.rowTerm)
}

// findUsers links each node to those above it, in the residuals where they reach it, and else in the row term.
func (b *body) findUsers() {
	inResidual := map[graph.ID]bool{}
	for _, id := range b.g.Reach(nil, b.residuals...) {
		inResidual[id] = true
	}
	for _, id := range b.g.Reach(func(id graph.ID) bool { return b.g.At(id).Op == graph.Hold }, b.laned()...) {
		n := b.g.At(id)
		for i, arg := range n.Operands() {
			if b.g.At(arg).Varies && n.Op != graph.Hold && inResidual[id] == inResidual[arg] && !slices.Contains(n.Args[:i], arg) {
				b.users[arg] = append(b.users[arg], id)
			}
		}
	}
}

// penaltyResiduals writes a penalty that is a sum of squares as residuals, if it is one. It may also have walls, beyond which it is infinite.
func (b *body) penaltyResiduals() (extras []graph.ID, isWalled, ok bool) {
	g := b.g
	if g.Is(b.penalty, 0) {
		return nil, false, true
	}
	for _, term := range g.Terms(b.penalty) {
		factor, rest := g.Factor(term)
		weight, constant := g.Constant(factor)
		n := *g.At(rest)
		if n.Op == graph.Select && g.Is(n.Args[1], 0) && g.Is(n.Args[2], math.Inf(1)) {
			isWalled = true
			continue
		}
		if !constant || weight < 0 || n.Op != graph.Mul || n.Args[0] != n.Args[1] {
			return nil, false, false
		}
		extras = append(extras, g.Mul(g.Apply(graph.Sqrt, factor), n.Args[0]))
	}
	return extras, isWalled, true
}
