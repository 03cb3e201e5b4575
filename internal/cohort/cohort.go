// Package cohort searches many groups of rows that are alike, in the lanes of a vector.
//
// Full searches of a few groups, and long ones in lanes of some more, show which shapes make good starts and how
// many chains it takes to be safe. Each group then gets that many, under the search's own rule for a confirmed minimum.
// One that stays in doubt, or whose minimum is not a plain one, is left to a full search.
package cohort

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/rank"
)

// Fewest is the number of groups for which learning from a sample begins to pay.
const Fewest = 24

// The sizes of the samples, in groups.
const (
	pilotCount  = 6
	sampleCount = 128
)

// The effort on a group.
const (
	// A chain starts from the best of some shapes. They cost a tenth as much if all groups can share their columns.
	shapesPerChain, sharedShapesPerChain = 8, 32
	fewestChains, mostChains             = 4, 40
	// A group in doubt gets a scan, which is so many chains with more draws each; and then all the rest.
	scanChains, shapesPerScanChain = 8, 48
	// risk is the share of the sample that may be expected to be confirmed at a wrong minimum.
	risk = 1e-4
)

// Job is the groups, and how to search them.
type Job struct {
	Model *lanes.Model
	// Groups has the rows of each, among the model's data.
	Groups [][]int
	// Problem returns a group's, analysed.
	Problem func(group int) (engine.Problem, error)
	// HasShapes says that a constant leaves some parameters without meaning.
	HasShapes bool
	Seed      uint64
	Workers   int
	// Start is a hint, with NaN where it is silent, or nil.
	Start []float64
}

// Cohort is what the samples have shown. It is safe to share.
type Cohort struct {
	Job
	landscape *landscape.Landscape // of a pilot
	// batches has the shapes of each chain.
	batches [][]lanes.Point
	// rounds has the batches of each.
	rounds [][][]lanes.Point
	// Past suspect a group has more chains, and past worst a full search.
	suspect, worst misfit
	// units has the spread of each parameter among the groups.
	units    lanes.Point
	isTidy   map[signature]bool
	hasTwins bool
	// settlesOnlyFlat says that the samples had too few groups with a signal to learn from.
	settlesOnlyFlat bool
}

// Learn returns nil if lanes cannot be trusted with these groups, or would settle too few of them.
func Learn(ctx context.Context, job Job) *Cohort {
	pilots := job.searchPilots(ctx, job.spread(pilotCount, 0))
	if len(pilots) < pilotCount/2 || slices.ContainsFunc(pilots, pilot.hasPole) {
		return nil
	}
	c := &Cohort{Job: job, landscape: pilots[0].landscape, isTidy: map[signature]bool{}}
	c.suspect, c.worst = misfit{math.Inf(1), math.Inf(1)}, misfit{math.Inf(1), math.Inf(1)}
	random := rand.New(rand.NewPCG(job.Seed, math.MaxUint32))
	shapes := shapesPerChain
	if job.Model.SharesShapes() {
		shapes = sharedShapesPerChain
	}
	c.batches = c.draw(pilots, random, mostChains, shapes)
	c.rounds = [][][]lanes.Point{c.batches}

	s := c.NewSearcher()
	sample := c.spread(sampleCount/2, 0)
	witnesses := s.witnesses(ctx, pilots, sample)
	c.hasTwins = slices.ContainsFunc(witnesses, pilot.hasTwins)

	// The first sample has only the formula's draws to go by, so the witnesses can tell whether those find what a full search does.
	first, _ := s.record(append(groupsOf(witnesses), sample...))
	for i, p := range witnesses {
		if p.refutes(s, i, first) {
			return nil
		}
	}
	c.adoptWinners(first, witnesses, random)
	second, flat := s.record(c.spread(sampleCount, 1))
	if !c.calibrate(second, flat, c.draw(pilots, random, scanChains, shapesPerScanChain)) {
		return nil
	}
	return c
}

// spread returns so many groups that lie evenly among all, but off any short period in their order.
func (j *Job) spread(count, turn int) (groups []int) {
	count = min(count, len(j.Groups))
	for i := range count {
		_, offset := math.Modf(float64(i+1+turn*count) * math.Phi)
		groups = append(groups, int((float64(i)+offset)*float64(len(j.Groups))/float64(count)))
	}
	return groups
}

func (j *Job) rowsOf(groups []int) (rows [][]int) {
	for _, group := range groups {
		rows = append(rows, j.Groups[group])
	}
	return rows
}

// draw returns batches of shapes. It takes the pilots' own draws in turn, since those suit their rows.
func (c *Cohort) draw(pilots []pilot, random *rand.Rand, count, shapes int) (batches [][]lanes.Point) {
	var drawers []*landscape.Drawer
	for _, p := range pilots {
		d := p.landscape.NewDrawer(random)
		d.Select(p.landscape.Rows)
		drawers = append(drawers, d)
	}
	for i := range count {
		batch := make([]lanes.Point, shapes)
		for k := range batch {
			d, x := drawers[(i+k)%len(drawers)], batch[k][:c.Model.Dim]
			d.DrawAll(x)
			if i == 0 && k == 0 && c.Start != nil {
				d.Hint(x, c.Start)
			}
			d.ToPlain(x)
			for _, slot := range c.Model.Noise { // screening cannot choose these
				x[slot] = pilots[(i+k)%len(pilots)].X[slot]
			}
		}
		batches = append(batches, batch)
	}
	return batches
}

// adoptWinners puts minima of the sample in place of half of each chain's draws.
func (c *Cohort) adoptWinners(found []finding, pilots []pilot, random *rand.Rand) {
	var winners []lanes.Point
	for _, f := range found {
		winners = append(winners, f.x)
	}
	for _, p := range pilots {
		if p.Confirmed {
			winners = append(winners, lanes.Point{})
			copy(winners[len(winners)-1][:], p.X)
		}
	}
	if winners == nil {
		return
	}
	random.Shuffle(len(winners), func(i, j int) { winners[i], winners[j] = winners[j], winners[i] })
	next := 0
	for _, batch := range c.batches {
		for k := len(batch) / 2; k < len(batch); k++ {
			batch[k], next = winners[next%len(winners)], next+1
		}
	}
	values := make([]float64, len(winners))
	for slot := range c.Model.Dim {
		for i := range winners {
			values[i] = winners[i][slot]
		}
		c.units[slot] = quantile(values, 0.75) - quantile(values, 0.25)
	}
	for _, f := range found {
		c.isTidy[c.signatureOf(&f.x)] = true
	}
}

func quantile(values []float64, share float64) float64 {
	return rank.Select(values, int(share*float64(len(values)-1)+0.5))
}

// calibrate sets the number of chains, and the misfit that is usual. It reports whether lanes are worth using.
func (c *Cohort) calibrate(found []finding, flat int, scan [][]lanes.Point) bool {
	const fewestFound = 4
	if len(found) < fewestFound { // as in a screen with few hits
		c.rounds, c.settlesOnlyFlat = [][][]lanes.Point{c.batches[:fewestChains], scan}, true
		return c.HasShapes && flat >= fewestFound
	}
	expectedWrong := func(chains int) (share float64) {
		for _, f := range found {
			share += math.Pow(f.lure, float64(chains)) / float64(len(found))
		}
		return share
	}
	chains := fewestChains
	for chains < mostChains && expectedWrong(chains) > risk {
		chains++
	}
	c.rounds = [][][]lanes.Point{c.batches[:chains], scan}
	if chains < mostChains {
		c.rounds = append(c.rounds, c.batches[chains:])
	}
	// A fit that leaves more than it explains may have passed over something larger.
	const mostShare = 0.5
	const suspectScore, worstScore = 2.2, 3.3
	noises := func(f finding) float64 { return f.misfit.noise }
	shares := func(f finding) float64 { return f.misfit.share }
	c.suspect = misfit{tail(found, noises, suspectScore), min(tail(found, shares, suspectScore), mostShare)}
	c.worst = misfit{tail(found, noises, worstScore), math.Inf(1)}
	return true
}

// tail returns the value that has a normal score among some findings, if their logarithms are normal.
// It goes by the bulk of them, since the worst may be wrong themselves.
func tail(found []finding, of func(finding) float64, score float64) float64 {
	const upperShare, upperScore = 0.9, 1.28
	var values []float64
	for _, f := range found {
		values = append(values, of(f))
	}
	median, upper := quantile(values, 0.5), quantile(values, upperShare)
	if !(median > 0) { // the fits are exact
		return upper
	}
	return median * math.Pow(upper/median, score/upperScore)
}

// A finding is the confirmed minimum of a group in a sample.
type finding struct {
	problem int
	x       lanes.Point
	f       float64
	misfit  misfit
	// lure is the largest share of the chains that agreed on a higher minimum.
	lure float64
}

// record also counts the groups that have no signal.
func (s *Searcher) record(groups []int) (found []finding, flat int) {
	s.Search(s.cohort.rowsOf(groups), func(m *Minimum) {
		switch {
		case m.NoSignal:
			flat++
		case m.IsSettled:
			found = append(found, finding{m.Problem, m.X, m.F, s.misfitOf(m), s.lure(m.Problem)})
		}
	})
	return found, flat
}
