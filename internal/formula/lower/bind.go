package lower

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/noise"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// Settings change how a model's rows count.
type Settings struct {
	Weights    []float64 // one for each row, or nil
	KnownNoise bool      // the weights are 1/σ²
	// Covariance, unless nil, is a stated one. The σ of each row is then that given the rows before it.
	Covariance *noise.Process
	// Simulated says that correlated noise is to be drawn in every row, with or without a response.
	Simulated bool
	// RelativeNoise says that, beside a prior, those are known only up to a factor.
	RelativeNoise bool
	Posterior     bool // y ~ e is a normal likelihood
	Loss          Loss
	Threshold     float64
	Where         *Source // the condition that chose the rows, or nil
	Weighing      *Source // the expression of the weights, if that has left out some rows
	Uncertain     []Uncertain
	Treatment     Treatment
	// WholeCorrelations says that those of standardised effects are not partial ones.
	WholeCorrelations bool
	// Order, unless nil, lists the table's rows as the file has them. Only the first Counted have terms.
	Order   []int32
	Counted int
	// Whole, unless 0, counts the rows of a longer table that these stand for.
	Whole int
	// Until, unless nil, abandons any evaluation that is under way when it ends.
	Until context.Context
}

// Binding is a model laid out against a table.
type Binding struct {
	Names  []string // of the parameters
	Region *region.Region
	// Spreads lists the parameters that stand alone as the scale of a distribution.
	Spreads []int
	// Looped keeps sums as loops, so its size does not grow with their counters.
	Looped *Lowered

	layout *layout
	// What the rows were held to, and whether their values went into the bounds.
	demands                     []demand
	boundsByRows, classesByRows bool
}

// Lowered is a model as a graph.
type Lowered struct {
	Module *vm.Module
	F      graph.ID

	// F is the mean over the selected rows of RowTerm, plus Penalty, plus Prior over the rows in all.
	RowTerm, Penalty, Prior graph.ID

	HasRows     bool       // whether the row term has both columns and parameters
	Residuals   []Residual // of the least-squares statements
	Likelihoods int        // statements
	RowsBare    bool       // whether a bare expression uses a column
	BareVaries  bool       // whether one has a parameter
	Centres     []Residual // least-squares stand-ins for likelihoods
	Levels      []Level
	Natural     []Natural // where random effects are standardised
	Governed    []int     // the parameters whose priors have parameters
	Responses   []Response
	Truncated   bool // whether the condition on rows puts a window on a likelihood
	Definitions []Definition

	// Constraints are at most 0 within the domains of the distributions, where no bound sees to that.
	Constraints []graph.ID
	// Equations must be 0, which F does not see to.
	Equations []graph.ID
	Peaks     []Peak
}

// Residual is the two sides of a least-squares statement, the root of its weight, and their weighted difference.
type Residual struct{ Observed, Expected, Root, Difference graph.ID }

// Response is a ~ or loglik statement, as the statistics of a fit need it. Parts that it lacks are None.
type Response struct {
	Name         string
	Term, Weight graph.ID
	// A plain statement has a weighted Residual, and beside a prior the Noise of that.
	Residual, Noise graph.ID
	// LogWidth is that of noise whose size is estimated. An Opaque likelihood may have such noise too, but does not show it.
	LogWidth graph.ID
	Opaque   bool
	// Scatter is the standard deviation about its centre, where that and the centre are all, or nearly all, that the statement says.
	Scatter graph.ID
	// Correlation is nil if its rows are independent. Otherwise its centre and Scatter are those given the rows before.
	Correlation *Correlation
	// Meaning says what its centre is, unless that is the mean.
	Meaning string
	// support, unless nil, is that of the left side, which the centre cannot leave either.
	support *domain
	// Logarithmic says that the centre is that of the left side's logarithm.
	Logarithmic bool
	// Censored says that the left side is only a limit in some rows, and Truncated that it cannot lie beyond some.
	Censored, Truncated bool
	// Imaginary says that this is the second part of a complex statement, and shares the variance of the first.
	Imaginary bool
	// Where the noise is stated, Pearson is the squared residual over its variance. Counts also have the other two.
	Pearson, Deviance, Variance graph.ID
	// Spread is the standard deviation of counts, whether or not it is estimated.
	Spread graph.ID
	// Information is the weight over the variance, in an exponential family.
	Information graph.ID
	// Location is set wherever Fisher scoring serves, and Dispersion if the noise is also estimated.
	Location, Dispersion Score
	// Reweighted is set under a robust loss. Its step is that of iteratively reweighted least squares.
	Reweighted Score
	// Where the noise is stated, NullTerm is the Term of the best constant centre, or of the best constant rate of counts.
	NullTerm graph.ID
	// Where a skewed one has its dispersion estimated, NullGain is the deviance that such a constant would add.
	NullGain graph.ID
}

// Definition is a named function of the parameters.
type Definition struct {
	Name  string
	Value graph.ID
}

// layout is what all lowerings of one binding share.
type layout struct {
	*Source
	*store
	Settings
	families map[string]*family
	order    []*family
	dim      int
	// limits are the bounds, once it is known that some of them renormalise a prior.
	limits *objective.Bounds
	// The definitions of single members, and the rules by their family.
	members []*syntax.Definition
	rules   map[string]*syntax.Definition
	states  []state // that the terms read, or their rates do
	// effects has the statement that makes a family random, unless those are treated jointly.
	effects map[string]*syntax.Relation

	// For rows other than the fitted ones: the indices of the fit's members, as in "17,3", by family, and which rows lack a response.
	fitted     map[string][]string
	unobserved []bool
	// precisions are the weights where the terms go without them, since they still scale the noise of a plain statement.
	precisions []float64
}

// A lowerer makes one graph. The first, a survey, only finds out how the families are indexed.
type lowerer struct {
	*layout
	g   *graph.Graph
	out *Lowered
	// flat writes out the sums with counters, as procedures need; unrolled also writes out those over families, and the members that rows pick.
	flat, unrolled bool
	steps          int
	cells          int64 // of the graph, for which memory has been required
	looks          int   // at expressions, in search of something

	withColumn, withDistribution findings
	// gaps are those by which anything has been divided.
	gaps []graph.Gap

	surveying, deferring bool
	deferred             []func()
	strictLabels         bool
	dotsByColumn         bool // so that the slope in a weight is a column, and not another dot

	counters    []counter
	hidden      *scope      // the counters around the use of the definition that is being lowered
	space       graph.Space // of the counters that run along the lanes
	defined     map[*syntax.Definition]graph.ID
	vectors     map[*family]graph.ID
	applied     map[*syntax.Definition]bool // the rules that the terms use
	pinned      []int                       // the rows of the member of a rule that is being lowered
	moved       map[int]graph.ID            // what stands for an uncertain predictor
	levels      int                         // of variables that are bound
	integrating uint8                       // has a bit for each of those that is an integral's
	equations   *equations
	readsClock  bool    // whether the name of the rates' time is that, and no column
	system      *system // the recurrence that is being lowered
	recurred    map[lagKey]graph.ID
	randomising int      // how many random effects are being lowered, one within another
	response    Response // that is being lowered

	bounds     *objective.Bounds // set in the one lowering that collects them, and checks the data
	stands     map[graph.ID]func() []int
	spreads    []int
	conditions []graph.ID  // under which the density in hand counts
	simplexOf  map[int]int // for a slot

	demands                     []demand
	boundsByRows, classesByRows bool
}

func (y *layout) newLowerer() *lowerer {
	g := graph.New()
	return &lowerer{layout: y, g: g, flat: y.reach != ofOneRow || y.isComplex, out: &Lowered{Module: &vm.Module{Graph: g, Data: y.Data, Dim: y.dim}},
		defined: map[*syntax.Definition]graph.ID{}, vectors: map[*family]graph.ID{}, applied: map[*syntax.Definition]bool{},
		stands: map[graph.ID]func() []int{}, simplexOf: map[int]int{}, withColumn: findings{}, withDistribution: findings{}}
}

// Bind lays the model out against t, which may be nil, and has no missing cells in the columns that needs lists.
func (s *Source) Bind(t Table, header Header, needs table.Selection, settings Settings) (b *Binding, err error) {
	defer syntax.Recover(s.text, &err)
	s.checkShadows(header)
	y := &layout{Source: s, store: newStore(t, header, needs.Labels), Settings: settings}
	y.countRows()
	y.Data.Until = settings.Until
	b = &Binding{Names: y.findParameters(), layout: y}

	l := y.newChecker()
	b.Looped = l.statements()
	l.noteCorrelations()
	b.Region = l.region(b.Names)
	if slices.ContainsFunc(b.Looped.Governed, b.Region.Limits) {
		y.limits, l = &b.Region.Bounds, y.newChecker()
		b.Looped = l.statements()
	}
	b.Spreads = slices.Compact(slices.Sorted(slices.Values(l.spreads)))
	b.demands, b.boundsByRows, b.classesByRows = l.demands, l.boundsByRows, l.classesByRows
	l.bounds = nil
	if y.Treatment == Jointly {
		l.checkRandom()
		l.reportDefinitions()
	}
	const perCell, perNode = 3 * 8, 1 << 10 // bytes, in the programs for a value and for a gradient
	require(perCell*int(l.g.Cells())+perNode*l.g.Len(), s.terms[0].Where())
	return b, nil
}

func (y *layout) countRows() {
	y.Data.Whole = y.Whole
	if y.Order != nil {
		y.Data.Len, y.Data.Order = y.Counted, y.Order
	}
}

// newChecker returns a lowerer that also collects the bounds and checks the data.
func (y *layout) newChecker() *lowerer {
	l := y.newLowerer()
	l.bounds = &objective.Bounds{Lower: slices.Repeat([]float64{math.Inf(-1)}, y.dim), Upper: slices.Repeat([]float64{math.Inf(1)}, y.dim)}
	return l
}

// findParameters lays out the families, and returns the names of their free members.
func (y *layout) findParameters() []string {
	posterior, names := y.Posterior, y.layOutFamilies()
	if y.Treatment != Jointly {
		y.effects = y.newLowerer().findEffects()
	}
	if y.Treatment != AtCentre {
		return names
	}
	y.Posterior, y.order, y.dim = posterior, nil, 0
	source := *y.Source
	source.terms, y.Source = slices.DeleteFunc(slices.Clone(y.terms), y.makesEffects), &source
	return y.layOutFamilies()
}

func (y *layout) layOutFamilies() (names []string) {
	y.families = map[string]*family{}
	survey := y.newLowerer()
	survey.surveying = true
	survey.findRules()
	y.Posterior = y.Posterior || slices.ContainsFunc(y.terms, survey.isPrior)
	survey.statements()
	for _, d := range y.members {
		survey.definition(d)
	}
	survey.deferring = true
	for _, resume := range survey.deferred {
		resume()
	}
	survey.counters = nil
	for _, d := range y.members {
		survey.known(d.Target.(*syntax.Member).Family)
	}
	y.measureFamilies()
	for _, f := range y.order {
		survey.layOut(f)
		for _, position := range f.positions {
			if f.slot[position] >= 0 {
				names = append(names, f.memberName(int(position)))
			}
		}
	}
	if y.dim == 0 {
		syntax.Fail(y.terms[0].Where(), "the model has no parameters: each name is a column or a constant%s", y.withCoefficients(y.terms[0]))
	}
	return names
}

// newUnroller returns a lowerer that writes loops out, in at most limit steps. It leaves y as it is.
func (y layout) newUnroller(limit int) *lowerer {
	y.store = y.store.clone()
	l := y.newLowerer()
	l.flat, l.unrolled, l.steps = true, true, maxSteps-limit
	return l
}

// Unroll writes the model out with a node for each parameter and no loops, which
// is how its structure is read. It returns nil if that takes more than limit steps.
func (b *Binding) Unroll(limit int) *Lowered {
	var tooLong error
	defer syntax.Recover("", &tooLong)
	return b.layout.newUnroller(limit).statements()
}

// UnrollAll is Unroll with the definitions too.
func (b *Binding) UnrollAll(limit int) *Lowered {
	var tooLong error
	defer syntax.Recover("", &tooLong)
	l := b.layout.newUnroller(limit)
	l.statements()
	l.reportDefinitions()
	return l.out
}

// Families returns the names of the parameters, without their indices.
func (b *Binding) Families() []string { return b.layout.familyNames() }

// Groups lists the parameters that share a first index in families where it has the
// same range: the coordinates of an atom, or the weights and bias of a unit.
func (b *Binding) Groups() (groups [][]int) {
	type key struct {
		least, size, place int
		label              string
	}
	known := map[key]int{}
	for _, f := range b.layout.order {
		for _, position := range f.positions {
			if len(f.dimensions) == 0 || f.slot[position] < 0 {
				continue
			}
			d := &f.dimensions[0]
			k := key{least: d.least, size: d.size, place: int(position) / d.stride}
			if d.labels != nil {
				k.label = d.labels[k.place]
			}
			if _, ok := known[k]; !ok {
				known[k], groups = len(groups), append(groups, nil)
			}
			groups[known[k]] = append(groups[known[k]], int(f.slot[position]))
		}
	}
	return groups
}

// Values computes an expression of columns, some rows at a time. It visits the first row of each stretch, and values that last until the next.
func (s *Source) Values(t Table, header Header, visit func(first int, values []float64) error) (err error) {
	defer syntax.Recover(s.text, &err)
	l := (&layout{Source: s, store: newStore(t, header, nil)}).newLowerer()
	l.strictLabels = true
	for first, values := range l.out.Module.Stretches(l.value(s.terms[0], nil)) {
		if err := visit(first, values); err != nil {
			return err
		}
	}
	return nil
}

// reportDefinitions lists those that use parameters and no column.
func (l *lowerer) reportDefinitions() {
	for _, statement := range l.Source.statements {
		d, ok := statement.(*syntax.Definition)
		if !ok || isFunction(d) {
			continue
		}
		_, used := l.defined[d]
		switch member, isMember := d.Target.(*syntax.Member); {
		case isMember && l.rules[member.Family.Text] == d:
			l.reportRule(d)
		case used || l.asText(d.Body, nil) == nil && !l.mentionsColumn(d.Body, nil) && !l.mentionsDistribution(d.Body, nil) && !l.isOfRates(d):
			l.report(l.spelling(d.Target), l.definition(d))
		case l.usesRule(d.Body):
			l.report(l.spelling(d.Target), l.tryDefinition(d))
		}
	}
}

func (l *lowerer) report(name string, id graph.ID) {
	if id != graph.None && l.isComplex(id) {
		if re, im := l.g.Parts(id); !l.g.At(re).HasLanes() && !l.g.At(im).HasLanes() {
			l.report("re("+name+")", re)
			l.report("im("+name+")", im)
		}
	} else if id != graph.None && l.g.At(id).Varies && !l.g.At(id).HasLanes() {
		l.out.Definitions = append(l.out.Definitions, Definition{name, id})
	}
}

func isFunction(d *syntax.Definition) bool {
	_, ok := d.Target.(*syntax.Call)
	return ok
}
