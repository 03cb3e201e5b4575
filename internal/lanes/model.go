// Package lanes descends on many small problems at once, with one in each lane of a vector.
//
// The whole step of Levenberg-Marquardt is one program: the sums over a problem's rows, the choice to keep
// the point or not, the bounds, and the factor of the Gram matrix. A likelihood takes it by Fisher scoring.
// What happens in a lane depends on its own problem and start alone.
package lanes

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/spmd"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/region"
)

// Past these sizes a problem does better with its rows in the lanes.
const (
	MostParameters  = 12
	MostDefinitions = 12
	MostRows        = 1000
)

// A Point has a value for each parameter, and then zeros.
type Point [MostParameters]float64

// Model is one statement, compiled for any problems that have its columns. It is safe to share.
//
// Its F is a sum of squares or, up to a constant, twice a negative log likelihood.
type Model struct {
	Dim, Definitions int
	Bounds           *region.Region
	// Linear lists the parameters that screening solves for, and Shape the rest.
	Linear, Shape []int
	// Noise lists those of the rest that only set the noise.
	Noise        []int
	IsLikelihood bool
	// HasNull says that a survey finds F for the best constant, and HasPearson that the noise is stated.
	HasNull, HasPearson bool
	// IsExponential says that the noise is of an exponential family, as that of least squares is. Only then is a fit compared with a constant.
	IsExponential bool
	// IsSmooth says that no parameter moves a kink or a jump.
	IsSmooth bool

	formulas
	module   *vm.Module
	likeness Likeness
	gather   func() *vm.Program

	surveying func() *surveyProgram
	screening func() *screenProgram
	stepping  func() *stepProgram
	examining func() *examineProgram
	profiling func() *profileProgram
	cutting   func() *cutProgram         // which is nil without a few kinks
	lookingUp func() *dictionaryPrograms // nil unless the problems can share one
}

// Likeness is what all the problems have in common.
type Likeness struct {
	Length bool
	// Predictors, unless nil, is the rows of one problem. The others differ from it only in their responses and weights.
	Predictors []int
}

// formulas are what the programs are made from. All but the definitions have a value for each row.
type formulas struct {
	g        *graph.Graph
	response lower.Response
	curve    lower.Residual
	// Descents work on a streamlined form, and examinations on the exact one.
	form
	exact form
	// expected is the curve's, streamlined.
	expected graph.ID
	// fixed is what a term leaves out, since no parameter moves it.
	fixed       graph.ID
	definitions []graph.ID
	sources     []graph.ID
}

// A form has a row's part of F, the residual that screening makes small, and the coordinates that give its part of the Gram matrix.
type form struct {
	term, residual, information graph.ID
	location, dispersion        lower.Score
}

// parts returns the nodes that the form has.
func (f *form) parts() []*graph.ID {
	l, d := &f.location, &f.dispersion
	return present(&f.term, &f.residual, &f.information, &l.Of, &l.Slope, &l.Information, &d.Of, &d.Slope, &d.Information)
}

func (f *form) scores() []lower.Score {
	if f.dispersion.Of == graph.None {
		return []lower.Score{f.location}
	}
	return []lower.Score{f.location, f.dispersion}
}

func present(ids ...*graph.ID) []*graph.ID {
	return slices.DeleteFunc(ids, func(id *graph.ID) bool { return *id == graph.None })
}

func valuesOf(ids []*graph.ID) (values []graph.ID) {
	for _, id := range ids {
		values = append(values, *id)
	}
	return values
}

// rewrite changes some nodes in place.
func rewrite(ids []*graph.ID, change func(roots ...graph.ID) []graph.ID) {
	for i, image := range change(valuesOf(ids)...) {
		*ids[i] = image
	}
}

// New takes over an unrolled model. It returns nil unless that is one statement of least squares or of a likelihood
// that can be scored, with no more than bounds and orderings beside it.
func New(model *lower.Lowered, linear []int, bounds *region.Region, likeness Likeness) *Model {
	g, dim := model.Module.Graph, model.Module.Dim
	isSmall := dim <= MostParameters && len(model.Definitions) <= MostDefinitions
	isAlone := len(model.Responses) == 1 && model.RowTerm == model.Responses[0].Term && g.Is(model.Penalty, 0) && g.Is(model.Prior, 0)
	if !isSmall || !isAlone || model.Equations != nil || bounds.Simplexes != nil {
		return nil
	}
	m := &Model{Dim: dim, Definitions: len(model.Definitions), Bounds: bounds, Linear: linear, module: model.Module, likeness: likeness}
	if !m.readFormulas(model) {
		return nil
	}
	for slot := range dim {
		if !slices.Contains(linear, slot) {
			m.Shape = append(m.Shape, slot)
		}
		if g.Is(m.slopes(m.exact.residual)[slot], 0) {
			m.Noise = append(m.Noise, slot)
		}
	}
	m.gather = m.module.Lazy(func() vm.Spec { return vm.Spec{Lanes: m.sources, Transient: true} })
	m.surveying, m.screening, m.stepping = lazily(m, m.compileSurvey), lazily(m, m.compileScreen), lazily(m, m.compileStep)
	m.examining, m.profiling = lazily(m, m.compileExamination), lazily(m, m.compileProfile)
	m.cutting = lazily(m, m.compileCuts)
	if m.suitsDictionary() {
		m.lookingUp = lazily(m, m.compileDictionary)
	}
	return m
}

// lazily compiles a program when it is first wanted, under the lock of the graph.
func lazily[P any](m *Model, compile func() *P) func() *P {
	return sync.OnceValue(func() (p *P) {
		m.module.Inspect(func(*graph.Graph) { p = compile() })
		return p
	})
}

func (m *Model) readFormulas(model *lower.Lowered) (ok bool) {
	g, response := model.Module.Graph, model.Responses[0]
	m.formulas = formulas{g: g, response: response, form: form{term: response.Term, information: g.Const(1)}, fixed: g.Const(0)}
	switch {
	case response.Location.Of != graph.None && response.Residual == graph.None && len(model.Centres) == 1:
		m.IsLikelihood, m.HasNull, m.HasPearson = true, response.NullTerm != graph.None, response.Pearson != graph.None
		m.curve, m.location, m.dispersion = model.Centres[0], response.Location, response.Dispersion
		m.information, m.IsExponential = cmp.Or(response.Information, response.Weight), response.Information != graph.None
		m.splitTerm()
	case len(model.Residuals) == 1 && response.Term == g.Square(model.Residuals[0].Difference):
		m.curve, m.HasNull, m.IsExponential = model.Residuals[0], true, true
		m.location = lower.Score{Of: m.curve.Difference, Slope: m.curve.Difference, Information: g.Const(1)}
	default:
		return false
	}
	m.residual = m.curve.Difference
	m.IsSmooth = !g.HasKinks(valuesOf(present(&m.residual, &m.dispersion.Of))...)
	shown := present(&m.curve.Expected, &m.response.Pearson, &m.response.Deviance)
	m.filterDecays(append(m.form.parts(), shown...), vm.Rounding)
	m.exact, m.expected = m.form, m.curve.Expected
	quick := append(m.form.parts(), &m.expected)
	rewrite(quick, g.Streamline)
	m.filterDecays(quick, vm.FewDigits)
	for _, d := range model.Definitions {
		m.definitions = append(m.definitions, d.Value)
	}
	roots := []graph.ID{m.fixed, m.curve.Observed, m.curve.Root, response.Weight, response.Variance, response.NullTerm, response.NullGain, response.LogWidth}
	roots = slices.Concat(roots, m.definitions, valuesOf(slices.Concat(shown, quick, m.exact.parts())))
	roots = slices.Concat(roots, m.slopes(m.residual), m.slopes(m.exact.residual), m.slopes(m.exact.location.Of))
	m.findSources(roots)
	return spmd.Supports(g, m.sources, roots...)
}

func (m *Model) filterDecays(ids []*graph.ID, allowed float64) {
	if rows := m.likeness.Predictors; rows != nil {
		rewrite(ids, func(roots ...graph.ID) []graph.ID { return m.g.FilterDecays(m.module.Spacing(rows, allowed), roots...) })
	}
}

func (m *Model) splitTerm() {
	g := m.g
	m.term = g.Const(0)
	for _, term := range g.Terms(g.Scale(2, m.response.Term)) {
		if g.At(term).Varies {
			m.term = g.Add(m.term, term)
		} else {
			m.fixed = g.Add(m.fixed, term)
		}
	}
}

// findSources lists the columns, and the functions of them that cost more to compute at every step than to load.
func (m *Model) findSources(roots []graph.ID) {
	g := m.g
	isOfOneRow := make([]bool, g.Len())
	for _, id := range g.Reach(nil, roots...) {
		n := g.At(id)
		isOfOneRow[id] = !n.Varies && !n.Batched && !n.Op.Is(graph.Across) &&
			!slices.ContainsFunc(n.Operands(), func(arg graph.ID) bool { return !isOfOneRow[arg] })
	}
	isSource := func(id graph.ID) bool {
		n := g.At(id)
		isCheap := n.Op == graph.Add || n.Op == graph.Mul || n.Op == graph.Ones
		return isOfOneRow[id] && n.Space == graph.Rows && n.Size == 1 && !isCheap
	}
	m.sources = slices.DeleteFunc(g.Reach(isSource, roots...), func(id graph.ID) bool { return !isSource(id) })
	// A later derivative may want any column that lies beneath those.
	for _, id := range g.Reach(nil, roots...) {
		if g.At(id).Op == graph.Column && !slices.Contains(m.sources, id) {
			m.sources = append(m.sources, id)
		}
	}
}

func (m *Model) commonSources() []graph.ID {
	if m.likeness.Predictors == nil {
		return nil
	}
	own := m.g.Reach(nil, m.curve.Observed, m.response.Weight)
	isOwn := func(id graph.ID) bool { return m.g.At(id).Op == graph.Column && slices.Contains(own, id) }
	return slices.DeleteFunc(slices.Clone(m.sources), func(id graph.ID) bool { return slices.ContainsFunc(m.g.Reach(nil, id), isOwn) })
}

func (m *Model) slopes(id graph.ID) []graph.ID { return m.g.Jacobian(id, m.Dim, graph.Fast) }

// total sums a product over a problem's rows.
func (m *Model) total(a, b graph.ID) graph.ID { return m.g.Total(m.g.Mul(a, b), graph.Rows) }

func (m *Model) sum(id graph.ID) graph.ID { return m.g.Total(id, graph.Rows) }

// normalEquations returns JᵀWr and JᵀWJ.
func (m *Model) normalEquations(columns []graph.ID, residual, weight graph.ID) (gradient []graph.ID, gram triangle) {
	for i, column := range columns {
		weighted := m.g.Mul(weight, column)
		gradient, gram = append(gradient, m.total(weighted, residual)), append(gram, nil)
		for _, other := range columns[:i+1] {
			gram[i] = append(gram[i], m.total(weighted, other))
		}
	}
	return gradient, gram
}

// scoringEquations returns half F's gradient, and the Gram matrix or Fisher's information.
func (m *Model) scoringEquations(f form) (gradient []graph.ID, gram triangle) {
	gradient, gram = zeros(m.g, m.Dim), unpack(zeros(m.g, Packed(m.Dim, 0)))
	for _, score := range f.scores() {
		columns := m.slopes(score.Of)
		_, own := m.normalEquations(columns, m.g.Const(0), score.Information)
		for i, column := range columns {
			gradient[i] = m.g.Add(gradient[i], m.total(column, score.Slope))
			for j, entry := range own[i] {
				gram[i][j] = m.g.Add(gram[i][j], entry)
			}
		}
	}
	return gradient, gram
}

// clamp brings a value within a parameter's bounds.
func (m *Model) clamp(slot int, x graph.ID) graph.ID {
	if lower := m.Bounds.Lower[slot]; !math.IsInf(lower, 0) {
		x = m.g.Apply(graph.Max, x, m.g.Const(lower))
	}
	if upper := m.Bounds.Upper[slot]; !math.IsInf(upper, 0) {
		x = m.g.Apply(graph.Min, x, m.g.Const(upper))
	}
	return x
}

// atBounds returns whether a value lies on a parameter's lower bound, and on its upper one.
func (m *Model) atBounds(slot int, x graph.ID) (atLower, atUpper graph.ID) {
	g := m.g
	atLower, atUpper = g.Const(0), g.Const(0)
	if lower := m.Bounds.Lower[slot]; !math.IsInf(lower, 0) {
		atLower = g.Apply(graph.LessEqual, x, g.Const(lower))
	}
	if upper := m.Bounds.Upper[slot]; !math.IsInf(upper, 0) {
		atUpper = g.Apply(graph.LessEqual, g.Const(upper), x)
	}
	return atLower, atUpper
}

// A builder lays a program's vectors out after the parameters, and gathers its updates.
type builder struct {
	*Model
	spec spmd.Spec
}

func (m *Model) newBuilder() *builder {
	return &builder{m, spmd.Spec{Vectors: m.Dim, Sources: m.sources, Ragged: !m.likeness.Length, Common: m.commonSources()}}
}

// reserve returns the first of so many new vectors.
func (b *builder) reserve(count int) int {
	b.spec.Vectors += count
	return b.spec.Vectors - count
}

// read returns so many consecutive vectors.
func (b *builder) read(first, count int) (ids []graph.ID) {
	for i := range count {
		ids = append(ids, b.g.Param(first+i))
	}
	return ids
}

// update gives consecutive vectors new values.
func (b *builder) update(first int, values ...graph.ID) {
	for i, value := range values {
		b.spec.Updates = append(b.spec.Updates, spmd.Update{Vector: first + i, Value: value})
	}
}

// output returns the first of new vectors that hold some values.
func (b *builder) output(values ...graph.ID) int {
	first := b.reserve(len(values))
	b.update(first, values...)
	return first
}

// keepIf updates consecutive vectors where a condition holds, and returns them as they then are.
func (b *builder) keepIf(condition graph.ID, first int, values ...graph.ID) []graph.ID {
	kept := b.read(first, len(values))
	for i, value := range values {
		kept[i] = b.g.Apply(graph.Select, condition, value, kept[i])
	}
	b.update(first, kept...)
	return kept
}

func (b *builder) compile() *spmd.Program { return spmd.Compile(b.g, b.spec) }
