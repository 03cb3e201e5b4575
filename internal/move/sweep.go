package move

import (
	"slices"

	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// Given what they share, groups are separate problems. So these moves try something in all of them at once, and each keeps what suits it.

const (
	mostSweptShapes = 10 // that a sweep screens for each term
	sweepSteps      = 8
	keepsGroups     = 0.5 // the chance that they follow new shared values from where they are
)

// A sweeper is the state of an explorer whose form has groups.
type sweeper struct {
	*local.Groups
	// roles lists the blocks that play each part, and shared those that serve all the rows.
	roles  [][]*objective.Block
	shared []*objective.Block
}

// newSweeper returns nil unless groups have shapes of their own.
func newSweeper(e *Explorer, solver *local.LevenbergMarquardt) *sweeper {
	if !local.SolvesByGroup(e.Form, e.Bounds) {
		return nil
	}
	s := &sweeper{Groups: solver.ByGroup()}
	isOwn, places := make([]bool, e.Dim), map[int]int{}
	for _, slot := range slices.Concat(s.Members...) {
		isOwn[slot] = true
	}
	for b := range e.Form.Blocks {
		block := &e.Form.Blocks[b]
		if slices.ContainsFunc(block.Shape, func(slot int) bool { return !isOwn[slot] }) {
			s.shared = append(s.shared, block)
			continue
		}
		if _, known := places[block.Role]; !known {
			places[block.Role], s.roles = len(s.roles), append(s.roles, nil)
		}
		s.roles[places[block.Role]] = append(s.roles[places[block.Role]], block)
	}
	if s.roles == nil {
		return nil
	}
	return s
}

func (e *Explorer) hasGroups() bool { return e.squares != nil && e.squares.groups != nil }

func sharesShapes(e *Explorer) bool { return e.hasGroups() && e.squares.groups.shared != nil }

func (e *Explorer) patienceOnGroups() int {
	const perRole, perShared = 2, 3
	return perRole*len(e.squares.groups.roles) + perShared*len(e.squares.groups.shared)
}

// startGroups alternates between the groups and what they share, since neither can be judged without the other.
func (e *Explorer) startGroups(x []float64) {
	const draws, ifUndefined, rounds = 4, 100, 2
	e.bestOf(x, draws*(1+len(e.squares.groups.shared)), ifUndefined, e.DrawAll, e.value)
	for range rounds {
		for _, blocks := range e.squares.groups.roles {
			e.sweepBlocks(x, blocks, mostSweptShapes)
		}
		e.relax(x)
	}
}

// sweep gives one term of every group the chance of a new shape, or at times all its terms.
func (e *Explorer) sweep(x []float64, _ float64) bool {
	roles := e.squares.groups.roles
	blocks := roles[e.nextTurn(len(roles))]
	if len(roles) > 1 && e.Chance(takesTwo) {
		blocks = slices.Concat(roles...)
	}
	e.sweepBlocks(x, blocks, mostSweptShapes)
	return true
}

// scatter descends from shapes that are not screened, since screening favours the basins that sweeps have already tried.
func (e *Explorer) scatter(x []float64, _ float64) bool {
	const rounds = 3
	for range rounds {
		e.sweepBlocks(x, slices.Concat(e.squares.groups.roles...), 1)
	}
	return true
}

// sweepBlocks descends from the best of some new shapes, and lets each group keep the lower end.
func (e *Explorer) sweepBlocks(x []float64, blocks []*objective.Block, shapes int) {
	const imitations = 3 // one in so many shapes is another group's
	groups := e.squares.groups
	var least []float64
	for try := 0; try < min(blocks[0].Cells, shapes) && !e.Halted(); try++ {
		copy(e.point, x)
		for _, block := range blocks {
			if like := blocks[e.Random.IntN(len(blocks))]; try%imitations == 1 && like.Role == block.Role && len(like.Shape) == len(block.Shape) {
				e.Copy(e.point, block.Shape, x, like.Shape)
			} else {
				e.Draw(e.point, block.Shape)
			}
		}
		if squares := groups.Project(e.point); least == nil {
			least = squares
			copy(e.best, e.point)
		} else {
			groups.Keep(e.best, least, e.point, squares)
		}
	}
	if least != nil {
		groups.Keep(x, groups.Squares(x), e.best, groups.Descend(e.best, sweepSteps))
	}
}

// reshare gives a shape that all groups share a new value, and fits each of them to it.
func (e *Explorer) reshare(x []float64, _ float64) bool {
	groups := e.squares.groups
	e.Draw(x, groups.shared[e.Random.IntN(len(groups.shared))].Shape)
	groups.Project(x)
	groups.Descend(x, sweepSteps)
	if !e.Chance(keepsGroups) {
		e.sweepBlocks(x, slices.Concat(groups.roles...), mostSweptShapes)
	}
	return true
}
