package search

import "math"

// Evidence is what a search has learnt about its best minimum, in a form that can be sent as JSON and pooled.
type Evidence struct {
	F float64 `json:"objective"`
	// Agreeing chains ended at F, and Dissenting ones higher up.
	Agreeing   int `json:"agreeing"`
	Dissenting int `json:"dissenting"`
	// A minimum within Tolerance of F is the same one, and another within Margin fits the data about as well.
	Tolerance float64 `json:"tolerance"`
	Margin    float64 `json:"margin"`
	// Squares says that F is a sum of squares, for which fewer chains need agree.
	Squares bool `json:"squares,omitempty"`
	// Unbounded says that F falls on from here. If it is also Collapsed, any proper minimum is better.
	Unbounded bool `json:"unbounded,omitempty"`
	Collapsed bool `json:"collapsed,omitempty"`
	// Plateau says that F is level here, so that the chains agree only in having found nothing.
	Plateau bool `json:"plateau,omitempty"`
	// Thorough says that the moves knew the objective's terms, or had so few coordinates that they could cover the region.
	Thorough bool `json:"thorough,omitempty"`
	// Brief says that each run was one descent, with no moves, on a problem that is not expected to have two minima.
	Brief bool `json:"brief,omitempty"`
	// Rivalled says that another minimum lies within Margin, as one that is a little lower then may.
	Rivalled bool `json:"rivalled,omitempty"`
	// Singular says that a function is flat there in some direction. Such a place draws chains from far and wide, however high it lies.
	Singular bool `json:"singular,omitempty"`
	// Unchallenged says that the attempts to refute F were not finished.
	Unchallenged bool `json:"unchallenged,omitempty"`
	// Sampled says that the chains saw too few of the rows to show, or to place, some part of the model.
	Sampled bool `json:"sampled,omitempty"`
	// Level, unless 0, counts the chains that ended within the noise of F, but at no one minimum, as those of a large network do.
	Level int `json:"level,omitempty"`
}

// Confirms reports whether enough chains agree on a true minimum.
func (e Evidence) Confirms() bool {
	return e.Lacking() <= 0 && !e.Unbounded && !e.Plateau && !e.Unchallenged && !e.Sampled && e.Level == 0
}

// Lacking is how many more chains must agree. The more other minima they have ended in, the likelier it is that a better one is still unseen.
func (e Evidence) Lacking() int {
	const (
		least          = 4
		ifBrief        = 6
		mostIfThorough = 10
		ifSingular     = 16
		most           = 40
		perDissenter   = 3
	)
	switch {
	case e.Brief:
		return ifBrief - e.Agreeing
	case e.Plateau:
		return most - e.Agreeing
	case e.Singular && !e.Thorough:
		return min(ifSingular+perDissenter*e.Dissenting, most) - e.Agreeing
	case e.Squares:
		return min(least+e.Dissenting/4, mostIfThorough) - e.Agreeing
	case e.Thorough && e.Rivalled:
		return mostIfThorough - e.Agreeing
	case e.Thorough:
		return min(least+e.Dissenting/2, mostIfThorough) - e.Agreeing
	}
	// With no residuals to show a misfit, and no terms to redraw, a wide funnel can draw most chains away from a deeper one.
	return min(least+perDissenter*e.Dissenting, most) - e.Agreeing
}

// beats reports whether e is of a better minimum than other.
func (e Evidence) beats(other Evidence) bool {
	if e.Collapsed != other.Collapsed {
		return other.Collapsed
	}
	return e.F < other.F
}

// Pool counts the chains of several searches as those of one, and also returns the search that did best.
func Pool(searches []Evidence) (pooled Evidence, best int) {
	for i, e := range searches {
		if e.beats(searches[best]) {
			best = i
		}
	}
	pooled = searches[best]
	pooled.Agreeing, pooled.Dissenting = 0, 0
	for _, e := range searches {
		pooled.Dissenting += e.Dissenting
		if e.Collapsed == pooled.Collapsed && math.Abs(e.F-pooled.F) <= pooled.Tolerance {
			pooled.Agreeing += e.Agreeing
			pooled.Unchallenged = pooled.Unchallenged && e.Unchallenged
		} else {
			pooled.Dissenting += e.Agreeing
		}
	}
	return pooled, best
}
