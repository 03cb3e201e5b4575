package fit

import (
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/table"
)

// groupColumns holds the results of groups: as numbers for those that were settled in lanes, and whole for the rest.
type groupColumns struct {
	names []string
	whole []*Result // nil where the columns have the group

	// The columns of a stream are in parts, each of the groups from a start on, and have none of what follows.
	parts  []*groupColumns
	starts []int

	// template is what those have in common.
	template  *Result
	orderings []table.Column
	cures     map[string]string
	hasShapes bool

	summaries   []summary
	estimates   matrix[estimate] // of the parameters, and then the definitions
	covariances matrix[float64]
	// For the schema: the sums of each response and of its squares, and the range of each predictor.
	sums, ranges matrix[[2]float64]
	dropped      map[int][]table.Place
	// notes is nil for a group without rivals or a hint.
	notes []*groupNotes
}

// groupNotes are what few groups have.
type groupNotes struct {
	// rivals have the F of a summary for their objectives.
	rivals []Rival
	// hint is the best point that lanes found for a group that they left unsettled.
	hint []float64
}

// hintFor returns a start for a group's full search, or nil.
func (c *groupColumns) hintFor(group int) []float64 {
	if c.notes == nil || c.notes[group] == nil {
		return nil
	}
	return c.notes[group].hint
}

// A matrix has some cells for each group.
type matrix[T any] struct {
	cells []T
	width int
}

func newMatrix[T any](groups, width int) (matrix[T], error) {
	var cells []T
	err := memory.Grow(&cells, groups*width)
	return matrix[T]{cells[:min(cap(cells), groups*width)], width}, err
}

func (m matrix[T]) of(group int) []T { return m.cells[group*m.width:][:m.width:m.width] }

type estimate struct{ value, stderr, lower, upper Number }

// A summary is all else that a group's statistics and warnings follow from.
type summary struct {
	// f is the sum of squares, or twice the negative log likelihood; and total is that of the best constant.
	f, total, logWeights          float64
	pearson, deviance, sparseness float64
	// count is that of the observations, of which a weighted row may be several.
	count                        float64
	pattern                      pattern
	rows, steps                  int32
	atBound                      uint16 // a bit for each parameter
	chains, agreeing             uint8
	isSettled, hasErrors, isFlat bool
}

// unsettled lists the groups that have no result yet.
func (c *groupColumns) unsettled() (groups []int) {
	for i := range c.names {
		if c.summaries == nil || !c.summaries[i].isSettled {
			groups = append(groups, i)
		}
	}
	return groups
}

func (c *groupColumns) expand(workers int) []*Result {
	const together = 256
	groups := make([]*Result, len(c.names))
	parallel.For((len(groups)+together-1)/together, workers, func(_, task int) {
		for i := task * together; i < min((task+1)*together, len(groups)); i++ {
			groups[i] = c.at(i)
		}
	})
	return groups
}

// addTo counts a group's rows, status and work in the result of all.
func (c *groupColumns) addTo(r *Result, group int) {
	c, group = c.holding(group)
	s := &c.summaries[group]
	r.Rows += int(s.rows)
	r.Search.add(s.work())
	if s.isFlat && c.hasShapes {
		r.Status = langevin.Unconfirmed
	}
}

func (s *summary) work() Search {
	return Search{Chains: int(s.chains), Steps: int64(s.steps), GradientEvaluations: int64(s.steps) * int64(s.rows)}
}

// A groupView is the room for a group's result, which can be used again for the next.
type groupView struct {
	Result
	quantities []Parameter
	cells      []Number
	covariance [][]Number
	uses       []ColumnUse
	text       []byte
}

func (c *groupColumns) at(group int) *Result {
	if c.whole[group] != nil {
		return c.whole[group]
	}
	return c.fill(new(groupView), group)
}

// fill is for a group that the columns have.
func (c *groupColumns) fill(v *groupView, group int) *Result {
	c, group = c.holding(group)
	v.Result = *c.template
	r, s := &v.Result, &c.summaries[group]
	r.Group, r.Rows, r.Search.Agreeing = c.names[group], int(s.rows), int(s.agreeing)
	r.Search.add(s.work())
	c.addEstimates(v, group)
	c.addSchema(v, group)
	r.addSummary(s)
	c.addWarnings(r, group)
	return r
}

func (c *groupColumns) addEstimates(v *groupView, group int) {
	dim := len(v.Parameters)
	if v.quantities == nil {
		v.quantities, v.cells, v.covariance = slices.Concat(v.Parameters, v.Definitions), make([]Number, dim*dim), make([][]Number, dim)
	}
	for i, e := range c.estimates.of(group) {
		p := &v.quantities[i]
		p.Value, p.Stderr, p.Lower, p.Upper = e.value, e.stderr, e.lower, e.upper
	}
	v.Parameters = v.quantities[:dim:dim]
	if len(v.quantities) > dim {
		v.Definitions = v.quantities[dim:]
	}
	if !c.summaries[group].hasErrors {
		return
	}
	packed := c.covariances.of(group)
	v.Covariance = v.covariance
	for i := range dim {
		v.Covariance[i] = v.cells[i*dim:][:dim:dim]
		for j := range dim {
			v.Covariance[i][j] = Number(packed[lanes.Packed(i, j)])
		}
	}
}

func (c *groupColumns) addSchema(v *groupView, group int) {
	const usualLength = 64
	v.text = append(slices.Grow(v.text[:0], usualLength), v.Schema.Response...)
	for _, sums := range c.sums.of(group) {
		v.text = appendSums(v.text, sums[0], sums[1])
	}
	v.uses = append(v.uses[:0], v.Schema.Columns...)
	v.Schema.Response, v.Schema.Columns = string(v.text), v.uses
	ranges := c.ranges.of(group)
	for i := range v.uses {
		if use := &v.uses[i]; use.Range != nil {
			use.Range, ranges = ranges[0][:], ranges[1:]
		} else if use.Classes != nil {
			use.Classes = binaryClasses(c.sums.of(group)[0][0], float64(v.Rows))
		}
	}
}

// binaryClasses returns those among some rows, of which so many are 1.
func binaryClasses(ones, rows float64) []float64 {
	switch ones {
	case 0:
		return []float64{0}
	case rows:
		return []float64{1}
	}
	return []float64{0, 1}
}

// addSummary gives the statistics of one statement, all of whose parameters count.
func (r *Result) addSummary(s *summary) {
	estimated := len(r.Parameters)
	r.DOF = int(math.Round(s.count)) - estimated
	if r.Errors == FromHessian {
		r.Objective, r.LogLikelihood = Number(s.f/2/float64(s.rows)), Number(-s.f/2)
		r.Pearson, r.Deviance = Number(s.pearson), Number(s.deviance)
	} else {
		r.Objective, r.RSS, r.RSquared = Number(s.f/s.count), Number(s.f), Number(1-s.f/s.total)
		r.ResidualError = Number(math.Sqrt(s.f / float64(r.DOF)))
		r.LogLikelihood = normalLogLikelihood(s.count, s.f, r.Errors == FromSigma) + Number(s.logWeights/2)
	}
	if r.Errors == FromResiduals {
		estimated++
	}
	if r.Options.Sigma != "" {
		r.Pearson, r.Deviance = r.RSS, r.RSS
	}
	r.addCriteria(s.count, estimated)
	r.compareWithChance(s.count - float64(len(r.Parameters)))
}

func (c *groupColumns) addWarnings(r *Result, group int) {
	s := &c.summaries[group]
	r.Warnings = []Warning{}
	r.warnOfDropped(len(c.dropped[group]), c.dropped[group])
	r.Warnings = append(r.Warnings, c.template.Warnings...)
	var atBound []int
	for slot := range r.Parameters {
		if s.atBound>>slot&1 == 1 {
			atBound = append(atBound, slot)
		}
	}
	r.warnOfBounds(atBound)
	if notes := c.notes[group]; notes != nil {
		for _, rival := range notes.rivals {
			r.addRival(Rival{rival.Objective / Number(s.f) * r.Objective, rival.Values})
		}
	}
	r.warnOfMisfit(s.count-float64(len(r.Parameters)), func() float64 { return s.sparseness })
	r.warnOfPattern(s.pattern, c.orderings, func(column string) string { return c.cures[column] })
	if s.isFlat {
		r.warnOfNoSignal(c.hasShapes)
	}
}
