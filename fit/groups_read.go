package fit

import (
	"iter"
	"slices"
)

// HasGroups reports whether r holds the results of ByGroup, of which a shard may have none.
func (r *Result) HasGroups() bool { return r.Groups != nil || r.compact != nil }

// isCompact reports whether the groups are held only as columns.
func (r *Result) isCompact() bool { return r.Groups == nil && r.compact != nil }

// wholeGroups has nil for each group that only the columns hold.
func (r *Result) wholeGroups() []*Result {
	if r.isCompact() {
		return r.compact.whole
	}
	return r.Groups
}

// GroupCount returns the number of r's groups.
func (r *Result) GroupCount() int { return len(r.wholeGroups()) }

// GroupAt returns the result of the i'th group, from 0. A compact result may make it afresh at each call.
func (r *Result) GroupAt(i int) *Result {
	if r.isCompact() {
		return r.compact.at(i)
	}
	return r.Groups[i]
}

// EachGroup yields the groups in order. That is quicker than GroupAt, since a compact result uses the room of each again for the next.
func (r *Result) EachGroup() iter.Seq[*Result] {
	if !r.isCompact() {
		return slices.Values(r.Groups)
	}
	return func(yield func(*Result) bool) {
		var view groupView
		for i, g := range r.compact.whole {
			if g == nil {
				g = r.compact.fill(&view, i)
			}
			if !yield(g) {
				return
			}
		}
	}
}

// FailedGroups returns those that have an Error.
func (r *Result) FailedGroups() []*Result {
	return slices.DeleteFunc(slices.Clone(r.wholeGroups()), func(g *Result) bool { return g == nil || g.Error == "" })
}

func (r *Result) allGroups() []*Result {
	if r.isCompact() {
		return r.compact.expand(1)
	}
	return r.Groups
}
