package local

import "slices"

// A Journal keeps bookmarks of long descents, so that a process which repeats one can skip to where another left it.
type Journal interface {
	// Open begins a descent, and returns its bookmark, or nil.
	Open() *Bookmark
	// Mark is called before each step but the first. Final says that the step will not be taken.
	Mark(take func() *Bookmark, final bool)
}

// A Bookmark is the state of an LBFGS between two steps. Checkpoints store it.
type Bookmark struct {
	Course
	Tally
	X, Gradient, Metric []float64
	Learnt              bool
	Moves, Changes      [][]float64
	Inverses            []float64
}

// Course is how a descent has gone so far.
type Course struct {
	Step, Calm int
	F, Earlier float64
	Fresh      bool // the metric has been reset
}

func (d *LBFGS) bookmark(c Course, x []float64) *Bookmark {
	b := &Bookmark{Course: c, Tally: d.Tally, X: slices.Clone(x), Gradient: slices.Clone(d.grad), Metric: slices.Clone(d.metric), Learnt: d.learnt}
	for _, p := range d.pairs[:d.count] {
		b.Moves = append(b.Moves, slices.Clone(p.step))
		b.Changes = append(b.Changes, slices.Clone(p.change))
		b.Inverses = append(b.Inverses, p.inverse)
	}
	return b
}

func (b *Bookmark) suits(history int) bool {
	pairs := len(b.Moves)
	return b.Step >= 1 && pairs <= history && len(b.Changes) == pairs && len(b.Inverses) == pairs
}

// skipTo takes up a bookmark. It passes over one that does not suit, which only costs time.
func (d *LBFGS) skipTo(b *Bookmark, x []float64) bool {
	if b == nil || !b.suits(len(d.pairs)-1) {
		return false
	}
	d.Tally, d.learnt, d.count = b.Tally, b.Learnt, len(b.Moves)
	copy(x, b.X)
	copy(d.grad, b.Gradient)
	copy(d.metric, b.Metric)
	for i := range b.Moves {
		copy(d.pairs[i].step, b.Moves[i])
		copy(d.pairs[i].change, b.Changes[i])
		d.pairs[i].inverse = b.Inverses[i]
	}
	return true
}
