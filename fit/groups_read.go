package fit

import (
	"iter"
	"slices"
)

// HasGroups reports whether r holds the results of ByGroup, of which a shard may have none.
func (r *Result) HasGroups() bool { return r.Groups != nil || r.compact != nil }

// GroupCount returns the number of r's groups.
func (r *Result) GroupCount() int {
	if r.Groups == nil && r.compact != nil {
		return len(r.compact.names)
	}
	return len(r.Groups)
}

// GroupAt returns the result of the i'th group, from 0. A compact result may make it afresh at each call.
func (r *Result) GroupAt(i int) *Result {
	if r.Groups == nil && r.compact != nil {
		return r.compact.at(i)
	}
	return r.Groups[i]
}

// EachGroup yields the groups in order. That is quicker than GroupAt, since a compact result uses the room of each again for the next.
func (r *Result) EachGroup() iter.Seq[*Result] {
	if r.Groups != nil || r.compact == nil {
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
	groups := r.Groups
	if groups == nil && r.compact != nil {
		groups = r.compact.whole
	}
	return slices.DeleteFunc(slices.Clone(groups), func(g *Result) bool { return g == nil || g.Error == "" })
}

func (r *Result) allGroups() []*Result {
	if r.Groups == nil && r.compact != nil {
		return r.compact.expand(1)
	}
	return r.Groups
}
