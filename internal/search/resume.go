package search

import (
	"strconv"
	"time"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// A search saves three things: the end of each chain, where each running chain last rested, and bookmarks
// of the long descents since then. All else follows from the seed, and is worked out again.

func loadSearch(part *checkpoint.Part, dim int) (saved searchRecord, err error) {
	const mostChains = 1 << 20
	if _, err := part.Load(&saved); err != nil {
		return saved, err
	}
	if saved.Chains < 0 || saved.Chains > mostChains || saved.Result != nil && !saved.Result.Suits(dim) {
		return saved, part.Damaged()
	}
	return saved, nil
}

func (s *search) partOf(chain int) *checkpoint.Part {
	if s.Checkpoint == nil {
		return nil
	}
	return s.Checkpoint.Child(strconv.Itoa(chain))
}

// loadChain returns nil if nothing of the chain was saved.
func (s *search) loadChain(index int) *chainRecord {
	saved := new(chainRecord)
	found, err := s.partOf(index).Load(saved)
	engine.Must(err)
	if !found {
		return nil
	}
	if !saved.suits(s.Landscape) {
		engine.Must(s.Checkpoint.Damaged())
	}
	return saved
}

func (s *search) noteBegun(index int) {
	for known := s.begun.Load(); known <= int64(index); known = s.begun.Load() {
		s.begun.CompareAndSwap(known, int64(index)+1)
	}
}

func (s *search) saveClock() {
	if s.Checkpoint != nil {
		s.Checkpoint.Store(searchRecord{Elapsed: time.Since(s.began), Chains: int(s.begun.Load())})
	}
}

// save stores where the chain rests or, if that is nil, its end.
func (c *chain) save(rest *walkRecord) {
	if c.Checkpoint != nil {
		c.search.saveClock()
		c.search.partOf(c.index).Conclude(newChainRecord(c, rest))
	}
}

// resume sets out from a saved rest, and returns nil if there is none.
func (c *chain) resume(saved *chainRecord) *walk {
	if saved == nil || saved.Climb.Stage >= len(c.stages) {
		return nil
	}
	w, learnt := saved.Climb.restore()
	c.end, c.legs = saved.restore(), saved.Legs
	c.beginLeg()
	c.enter(w.stage)
	c.explorer.Recall(learnt)
	return w
}

// A journal numbers the descents of a leg, or of the finish, in the order in which they are made.
type journal struct {
	search   *search
	part     *checkpoint.Part
	descents int
}

func (s *search) newJournal(part *checkpoint.Part) *journal { return &journal{search: s, part: part} }

// follow keeps bookmarks of d's descents, if they can be long.
func (j *journal) follow(d *landscape.LBFGS) {
	const slowStep = 2e5
	if j.part != nil && d.Cost > slowStep {
		d.Journal = &bookmarks{journal: j, descent: d}
	}
}

type bookmarks struct {
	*journal
	descent *landscape.LBFGS
	page    *checkpoint.Part
}

func (b *bookmarks) Open() *local.Bookmark {
	b.descents++
	b.page = b.part.Child(strconv.Itoa(b.descents))
	var saved descentRecord
	if found, _ := b.page.Load(&saved); found { // without it, the descent is only repeated
		b.descent.Evaluations = local.Tally(saved.Metered)
	}
	return saved.Bookmark
}

func (b *bookmarks) Mark(take func() *local.Bookmark, final bool) {
	if final || b.page.Due() {
		b.search.saveClock()
		b.page.Offer(func() any { return descentRecord{take(), tallyRecord(b.descent.Evaluations)} })
	}
}
