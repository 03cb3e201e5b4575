package fit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/cohort"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A laneJob is a job's groups as rows of one problem, which is compiled once for them all.
type laneJob struct {
	*groupJob
	columns *groupColumns
	whole   *model.Problem
	lanes   *lanes.Model
	// kept has each group's rows among the whole problem's.
	kept [][]int
	// responses and predictors are the columns that a schema describes.
	responses, predictors [][]float64
}

// solveInLanes settles as many of the shard's groups as lanes can.
func (j *groupJob) solveInLanes(ctx context.Context, c *groupColumns, bind func(group int) (*model.Problem, error)) error {
	if search := j.Options.Search; j.Solve != nil || j.Options.Profile || j.Options.REML || search.Method != 0 || search.Bounds != nil || len(j.names) < cohort.Fewest {
		return nil
	}
	l := j.compile(c, bind)
	if l == nil {
		return nil
	}
	start, err := j.startOf(l.whole)
	if err != nil || start != nil && len(start) != l.lanes.Dim {
		return nil // each group will say why
	}
	if err := l.prepareColumns(); err != nil {
		return err
	}
	for _, members := range l.designs() {
		job := cohort.Job{Model: l.lanes, HasShapes: c.hasShapes, Seed: j.Options.Search.Seed, Workers: j.Workers, Start: start}
		job.Groups = convert(members, func(group int) []int { return l.kept[group] })
		job.Problem = func(member int) (engine.Problem, error) { return analysed(bind(members[member])) }
		if learnt := cohort.Learn(ctx, job); learnt != nil {
			l.search(ctx, learnt, members)
		}
	}
	return nil
}

func analysed(p *model.Problem, err error) (problem engine.Problem, _ error) {
	if err == nil {
		problem, err = engine.Resolve(p, nil)
	}
	if err == nil {
		err = problem.Analyse()
	}
	return problem, err
}

// compile returns nil if the model or the rows do not suit lanes.
func (j *groupJob) compile(c *groupColumns, bind func(group int) (*model.Problem, error)) *laneJob {
	const tries = 8 // for a group that has a problem, to read the model's structure from
	var one *model.Problem
	for try := 0; one == nil && try < tries; try++ {
		one, _ = bind((2*try + 1) * len(j.names) / (2 * tries))
	}
	if one == nil || one.Lanes(nil, lanes.Likeness{}) == nil || j.Options.AbsoluteSigma && j.model.Options().Sigma == "" {
		return nil
	}
	problem, err := analysed(one, nil)
	// Frequencies need a periodogram of each group, and remote data a change of origin.
	if form := problem.Plain; err != nil || form == nil || !form.Guided || form.Waves != nil || form.NewEvaluator != nil {
		return nil
	}
	l := &laneJob{groupJob: j, columns: c}
	if l.whole, err = j.model.Bind(j.table); err != nil || !l.findRows() {
		return nil
	}
	if l.lanes = l.whole.Lanes(problem.Plain.Linear, l.likeness()); l.lanes == nil {
		return nil
	}
	return l
}

// findRows follows each group's into the whole problem, which may have left some out.
func (l *laneJob) findRows() (ok bool) {
	if l.whole.Table().Len() == l.table.Len() {
		l.kept = l.rows
		return true
	}
	names, rows, err := split(l.whole.Table(), l.By)
	if err != nil {
		return false
	}
	byName := make(map[string][]int, len(names))
	for i, name := range names {
		byName[name] = rows[i]
	}
	l.kept = convert(l.names, func(name string) []int { return byName[name] })
	l.columns.dropped = map[int][]table.Place{}
	missing := l.whole.DroppedRows()
	for own := range l.columns.names {
		for _, row := range l.rows[l.inJob(own)] {
			if _, found := slices.BinarySearch(missing, row); found {
				l.columns.dropped[own] = append(l.columns.dropped[own], l.table.Place(row))
			}
		}
	}
	return true
}

// prepareColumns makes room for the results, and notes what they have in common.
func (l *laneJob) prepareColumns() error {
	c, p, dim := l.columns, l.whole, l.lanes.Dim
	r := newResult("fit", p, langevin.Minimum{X: make([]float64, dim)})
	r.By, r.Status, r.Warnings = l.By, langevin.Confirmed, nil
	r.Search = Search{Descent: langevin.LevenbergMarquardt, Method: langevin.GLD, Seed: l.Options.Search.Seed}
	r.Schema.Response = strings.Join(p.Layout().Left, ";")
	r.warnOfFile(p)
	switch {
	case l.lanes.IsLikelihood:
		r.Errors = FromHessian
	case l.Options.AbsoluteSigma:
		r.Errors = FromSigma
	default:
		r.Errors = FromResiduals
	}
	for _, use := range r.Schema.Columns {
		values, _ := p.Table().Numbers(use.Place) // binding has read them
		if use.Response {
			l.responses = append(l.responses, values)
		}
		if use.Range != nil {
			l.predictors = append(l.predictors, values)
		}
	}
	c.template, c.orderings, c.hasShapes = r, r.orderings(p), p.HasShapes()
	c.cures = curesOf(p, c.orderings)
	count := len(c.names)
	var errs [5]error
	var summaries matrix[summary]
	summaries, errs[0] = newMatrix[summary](count, 1)
	c.estimates, errs[1] = newMatrix[estimate](count, dim+l.lanes.Definitions)
	c.covariances, errs[2] = newMatrix[float64](count, lanes.Packed(dim, 0))
	c.sums, errs[3] = newMatrix[[2]float64](count, len(l.responses))
	c.ranges, errs[4] = newMatrix[[2]float64](count, len(l.predictors))
	c.summaries, c.notes = summaries.cells, make([]*groupNotes, count)
	return cmp.Or(errs[:]...)
}

// search settles those of a cohort's members that fall to the shard, some at a time.
func (l *laneJob) search(ctx context.Context, c *cohort.Cohort, members []int) {
	const rowsTogether, mostTogether = 1 << 14, 256
	members = slices.DeleteFunc(slices.Clone(members), func(group int) bool {
		_, ok := l.inShard(group)
		return !ok
	})
	together := min(max(rowsTogether/len(c.Groups[0]), cohort.Fewest), mostTogether)
	workers := make([]*laneWorker, l.Workers)
	parallel.For((len(members)+together-1)/together, l.Workers, func(worker, task int) {
		if ctx.Err() != nil || !l.deadline.IsZero() && time.Now().After(l.deadline) {
			return
		}
		if workers[worker] == nil {
			workers[worker] = &laneWorker{laneJob: l, searcher: c.NewSearcher()}
		}
		l.report(workers[worker].settle(members[task*together : min((task+1)*together, len(members))]))
	})
}
