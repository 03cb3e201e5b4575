package cohort

import (
	"context"
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/search"
)

// A pilot is a group that has had a full search.
type pilot struct {
	group     int
	landscape *landscape.Landscape
	*search.Result
}

// searchPilots leaves out any that fail. Their own searches will say why.
func (j *Job) searchPilots(ctx context.Context, groups []int) []pilot {
	pilots := make([]pilot, len(groups))
	parallel.For(len(groups), j.Workers, func(_, i int) {
		var err error
		defer engine.Guard(&err)
		p := pilot{group: groups[i]}
		problem, err := j.Problem(p.group)
		if err != nil {
			return
		}
		if p.landscape, err = landscape.Survey(problem, j.Seed, j.Start, true); err != nil {
			return
		}
		if p.Result, err = search.Run(ctx, problem, search.Settings{Seed: j.Seed, Workers: 1, Start: j.Start}); err == nil {
			pilots[i] = p
		}
	})
	return slices.DeleteFunc(pilots, func(p pilot) bool { return p.Result == nil })
}

func groupsOf(pilots []pilot) (groups []int) {
	for _, p := range pilots {
		groups = append(groups, p.group)
	}
	return groups
}

// witnesses returns the pilots that have a signal, since noise tells nothing of the other groups.
// If they are too few, it searches more from a sample.
func (s *Searcher) witnesses(ctx context.Context, pilots []pilot, sample []int) (witnesses []pilot) {
	const fewest = pilotCount / 2
	s.Load(s.cohort.rowsOf(groupsOf(pilots)))
	for i, p := range pilots {
		if !s.cohort.HasShapes || !s.isLikeConstant(i, p.F/s.Mean(i, 1)-s.Surveys[i].Fixed) {
			witnesses = append(witnesses, p)
		}
	}
	if len(witnesses) >= fewest {
		return witnesses
	}
	var more []int
	found, _ := s.record(sample)
	for _, f := range found {
		more = append(more, sample[f.problem])
	}
	slices.Sort(more)
	return append(witnesses, s.cohort.searchPilots(ctx, more[:min(len(more), fewest-len(witnesses))])...)
}

// hasPole reports whether the noise can fall to 0, which only a full search looks for.
func (p pilot) hasPole() bool { return p.Collapsed != nil }

func (p pilot) hasTwins() bool {
	return slices.ContainsFunc(p.Others, func(other landscape.Minimum) bool { return other.F <= p.F+p.Evidence.Tolerance })
}

// refutes reports whether lanes confirmed the pilot's group above its full search.
func (p pilot) refutes(s *Searcher, problem int, found []finding) bool {
	i := slices.IndexFunc(found, func(f finding) bool { return f.problem == problem })
	return i >= 0 && s.Mean(problem, found[i].f) > p.F+p.Evidence.Tolerance
}
