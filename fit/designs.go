package fit

import (
	"slices"

	"github.com/langevin/langevin/internal/cohort"
	"github.com/langevin/langevin/internal/lanes"
	"github.com/langevin/langevin/internal/rank"
)

// A design is groups whose predictors cover much the same ranges, so that a shape which suits one suits all.
type design struct {
	rows    int
	ranges  [][2]float64
	members []int
}

// designs returns the members of each that has enough of them. It leaves out groups with too few rows or too many,
// and notes the ranges of the others in the columns.
func (l *laneJob) designs() (members [][]int) {
	const most = 256
	var designs []*design
	var values []float64
	ranges := make([][2]float64, len(l.predictors))
	for group, rows := range l.kept {
		if len(rows) <= l.lanes.Dim || len(rows) > lanes.MostRows {
			continue
		}
		for i, column := range l.predictors {
			ranges[i][0], ranges[i][1] = rank.Extremes(gather(&values, column, rows))
		}
		if own, ok := l.inShard(group); ok {
			copy(l.columns.ranges.of(own), ranges)
		}
		if i := slices.IndexFunc(designs, func(d *design) bool { return d.admits(len(rows), ranges) }); i >= 0 {
			designs[i].members = append(designs[i].members, group)
		} else if len(designs) < most {
			designs = append(designs, &design{len(rows), slices.Clone(ranges), []int{group}})
		}
	}
	for _, d := range designs {
		if len(d.members) >= cohort.Fewest {
			members = append(members, d.members)
		}
	}
	return members
}

func (d *design) admits(rows int, ranges [][2]float64) bool {
	const (
		mostRowRatio = 4
		leastOverlap = 0.4 // of the two ranges together
	)
	for i, r := range ranges {
		own := d.ranges[i]
		isLevel := r[0] == r[1] && own[0] == own[1] // a constant of each group, such as its dose
		if !isLevel && !(min(r[1], own[1])-max(r[0], own[0]) >= leastOverlap*(max(r[1], own[1])-min(r[0], own[0]))) {
			return false
		}
	}
	return rows <= mostRowRatio*d.rows && d.rows <= mostRowRatio*rows
}

func (l *laneJob) likeness() lanes.Likeness {
	if slices.ContainsFunc(l.kept, func(rows []int) bool { return len(rows) != len(l.kept[0]) }) {
		return lanes.Likeness{}
	}
	var first, other []float64
	for _, c := range l.whole.Layout().Columns {
		values, _ := l.whole.Table().Numbers(c.Place) // binding has read them
		want := gather(&first, values, l.kept[0])
		differs := func(rows []int) bool { return !slices.Equal(gather(&other, values, rows), want) }
		if c.Predictor && slices.ContainsFunc(l.kept, differs) {
			return lanes.Likeness{Length: true}
		}
	}
	return lanes.Likeness{Length: true, Predictors: l.kept[0]}
}
