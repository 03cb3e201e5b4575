package search

import (
	"github.com/langevin/langevin/internal/assess"
	"github.com/langevin/langevin/internal/kernel"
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

// widened returns a search on more rows that goes on from this one, or nil if it has no need or no means of one.
func (s *search) widened() (*search, error) {
	if s.halted.Load() || !s.isFaint() {
		return nil, nil
	}
	l := s.Widened(s.Seed)
	if l == nil {
		return nil, nil
	}
	settings := s.Settings
	settings.Checkpoint = s.Checkpoint.Child("widened")
	if settings.Start == nil {
		settings.Start = s.unjudged().X
	}
	saved, err := loadSearch(settings.Checkpoint, l.Dim)
	if err != nil {
		return nil, err
	}
	wide := newSearch(l, settings, s.began, saved)
	wide.tally = s.tally
	return wide, nil
}

// mayMislead reports whether the sample cannot vouch for a verdict on all the rows.
func (s *search) mayMislead(v *assess.Verdict) bool {
	// A jump has no slope to follow, so it stays where the sample put it. And a robust loss does not feel rows that the sample has left far off.
	isAstray := s.Rows.Count < s.Terms() && len(v.Undetermined) > 0 && (s.Form.Kinked || !s.Form.Exact && (s.Whole != nil || s.HasRareRows()))
	return isAstray || s.isFaint()
}
