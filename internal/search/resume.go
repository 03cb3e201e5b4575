package search

import (
	"slices"
	"strconv"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// A search saves three things: the end of each chain, where each running chain last rested, and bookmarks
// of the long descents since then. All else follows from the seed, and is worked out again.

// legWork is the estimated nanoseconds between a chain's rests.
const legWork = 5e8

// rest ends one leg of a chain. The next is built from plain data alone, with or without
// a checkpoint, so it cannot matter whether this process takes it or a later one.
func (w *walker) rest(c *climb) {
	c.Lore = w.terrain.lore()
	w.enter(nil)
	w.end.Legs++
	if w.Checkpoint != nil {
		paused := w.end.clone()
		paused.Climb = c.clone()
		w.save(w.chain, paused)
	}
	w.setOut(c)
}

// setOut begins a leg from a rest.
func (w *walker) setOut(c *climb) {
	w.beginLeg()
	w.enter(w.newTerrain(w.stages[c.Stage]))
	w.terrain.recall(c.Lore)
}

func (e *end) clone() *end {
	c := *e
	c.X, c.Collapsed, c.RunnersUp = slices.Clone(e.X), slices.Clone(e.Collapsed), slices.Clone(e.RunnersUp)
	return &c
}

func (c climb) clone() *climb {
	c.X, c.Lore.Turn, c.Lore.Metric = slices.Clone(c.X), slices.Clone(c.Lore.Turn), slices.Clone(c.Lore.Metric)
	return &c
}

// savedSearch is the state of a search's own part.
type savedSearch struct {
	Result  *Result // if it is over
	Elapsed time.Duration
	Chains  int // that had begun
}

func (s *search) partOf(chain int) *checkpoint.Part {
	if s.Checkpoint == nil {
		return nil
	}
	return s.Checkpoint.Child(strconv.Itoa(chain))
}

// save stores a chain's end or its rest.
func (s *search) save(chain int, e *end) {
	s.saveClock()
	s.partOf(chain).Conclude(e)
}

func (s *search) saveClock() {
	if s.Checkpoint != nil {
		s.Checkpoint.Store(savedSearch{Elapsed: time.Since(s.began), Chains: int(s.begun.Load())})
	}
}

// restore takes up the chains that an earlier process had begun.
func (s *search) restore(saved savedSearch) error {
	const mostChains = 1 << 20
	if saved.Chains < 0 || saved.Chains > mostChains {
		return s.Checkpoint.Damaged()
	}
	s.began, s.paused = s.began.Add(-saved.Elapsed), map[int]*end{}
	s.begun.Store(int64(saved.Chains))
	for chain := range saved.Chains {
		e := new(end)
		switch found, err := s.partOf(chain).Load(e); {
		case err != nil:
			return err
		case found && !s.suits(e):
			return s.Checkpoint.Damaged()
		case !found:
			s.unfinished, e = append(s.unfinished, chain), nil
		case e.Climb != nil:
			s.unfinished, s.paused[chain], e = append(s.unfinished, chain), e, nil
		default:
			s.lowest = min(s.lowest, e.F)
		}
		s.ends = append(s.ends, e)
	}
	s.countEnds()
	return nil
}

func (s *search) suits(e *end) bool {
	points := append([]Minimum{e.Minimum}, e.RunnersUp...)
	if c := e.Climb; c != nil {
		if points = append(points, c.Minimum); c.Stage < 0 || !engine.AllBelow(c.Lore.Turn, len(s.groups)) {
			return false
		}
	}
	return allOfLength(points, s.Dim) && engine.AllBelow(e.Collapsed, s.Dim)
}

// suits reports whether r could be the result of a problem with so many parameters.
func (r *Result) suits(dim int) bool {
	if c := r.Curvature; c != nil && (len(c.Axes) != len(c.Values) || slices.ContainsFunc(c.Axes, func(axis []float64) bool { return len(axis) != dim })) {
		return false
	}
	return allOfLength(append([]Minimum{r.Minimum}, r.Others...), dim) && engine.AllBelow(slices.Concat(r.AtBound, r.Undetermined, r.Unbounded, r.Collapsed), dim)
}

type savedModes struct {
	Best  *Result
	Modes []Mode
}

func (s savedModes) suits(dim int) bool {
	return s.Best != nil && s.Best.suits(dim) && s.Modes != nil && !slices.ContainsFunc(s.Modes, func(m Mode) bool { return len(m.X) != dim })
}

func allOfLength(points []Minimum, dim int) bool {
	return !slices.ContainsFunc(points, func(m Minimum) bool { return len(m.X) != dim })
}

// clone returns a copy that shares no point with r.
func (r *Result) clone() *Result {
	c := *r
	c.X, c.Others = slices.Clone(r.X), nil
	for _, m := range r.Others {
		c.Others = append(c.Others, Minimum{slices.Clone(m.X), m.F})
	}
	return &c
}

// A diary numbers the descents of a leg, or of the finish, in the order in which they are made.
type diary struct {
	*search
	part     *checkpoint.Part
	descents int
}

// follow keeps bookmarks of d's descents, if they can be long.
func (y *diary) follow(d *local.LBFGS, m *meter) {
	const slowStep = 2e5
	if y.part != nil && m.perCall > slowStep {
		d.Journal = &journal{diary: y, meter: m}
	}
}

type journal struct {
	*diary
	meter *meter
	page  *checkpoint.Part
}

type savedDescent struct {
	Bookmark *local.Bookmark
	Metered  local.Tally
}

func (j *journal) Open() *local.Bookmark {
	j.descents++
	j.page = j.part.Child(strconv.Itoa(j.descents))
	var saved savedDescent
	if found, _ := j.page.Load(&saved); found { // without it, the descent is only repeated
		j.meter.used = saved.Metered
	}
	return saved.Bookmark
}

func (j *journal) Mark(take func() *local.Bookmark, final bool) {
	if final || j.page.Due() {
		j.saveClock()
		j.page.Offer(func() any { return savedDescent{take(), j.meter.used} })
	}
}
