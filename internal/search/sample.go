package search

import (
	"context"

	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
)

// The chains of a long table see a sample of it. A term that is plain in all the rows may be lost in the noise of those.

// isFaint reports whether the best end has such a term.
func (s *search) isFaint() bool {
	if s.Rows.Count == s.Terms() || s.isCooled || s.best == nil || !kernel.IsFinite(s.best.F) {
		return false
	}
	if s.faint.of != s.best {
		isFaint, work := assess.HasFaintTerm(s.Landscape, s.best.X, s.halted.Load)
		s.faint = finding{s.best, isFaint}
		s.tally.Add(work)
	}
	return s.faint.holds
}

// A finding is what was last found out about an end.
type finding struct {
	of    *end
	holds bool
}

// isLostInNoise reports whether so many chains have left a term faint that more of them, on the same rows, would too.
func (s *search) isLostInNoise() bool {
	const enough = 12
	return len(s.ends) >= enough && s.isFaint()
}

// wider are the ways in which a search goes on with more rows, in turn. Each returns nil if it has no need or no means.
var wider = []struct {
	name      string
	landscape func(*search) *landscape.Landscape
}{
	{"widened", (*search).withManyMore},
	{"strays", (*search).withStrays},
}

func (s *search) withManyMore() *landscape.Landscape {
	if !s.isFaint() {
		return nil
	}
	return s.Widened(s.Seed)
}

func (s *search) withStrays() *landscape.Landscape {
	if s.Rows.Count == s.N || s.isCooled || s.IsWidened || !kernel.IsFinite(s.best.F) {
		return nil
	}
	rows, work := assess.StrayRows(s.Landscape, s.best.X, s.halted.Load)
	s.tally.Add(work)
	if rows == nil {
		return nil
	}
	return s.Including(rows)
}

// goOn returns the search that has seen enough of the rows, and whether that came to its own end.
func (s *search) goOn(ctx context.Context, complete bool) (*search, bool, error) {
	root := s.Checkpoint
	for _, way := range wider {
		if s.halted.Load() {
			break
		}
		l := way.landscape(s)
		if l == nil {
			continue
		}
		settings, earlier := s.Settings, s.unjudged().X
		settings.Checkpoint = root.Child(way.name)
		if settings.Start == nil {
			settings.Start = earlier
		}
		saved, err := loadSearch(settings.Checkpoint, l.Dim)
		if err != nil {
			return nil, false, err
		}
		next := newSearch(l, settings, s.began, saved)
		next.tally, next.earlier = s.tally, earlier
		s, complete = next, next.explore(ctx)
	}
	return s, complete, nil
}

// mayMislead reports whether the sample cannot vouch for a verdict on all the rows.
func (s *search) mayMislead(v *assess.Verdict) bool {
	// A jump has no slope to follow, so it stays where the sample put it. And a robust loss does not feel rows that the sample has left far off.
	isAstray := s.Rows.Count < s.Terms() && len(v.Undetermined) > 0 && (s.Form.Kinked || !s.Form.Exact && (s.Whole != nil || s.HasRareRows()))
	return isAstray || s.isFaint()
}
