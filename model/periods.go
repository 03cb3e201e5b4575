package model

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
)

// Periods returns, in order, those with which the waves in a statement's centre repeat along the column at a place of the layout.
// It is nil unless the formula reads that column only in waves, each of which has one period in all the rows.
func (f *Forecast) Periods(statement, place int, x []float64) (periods []float64) {
	column, err := f.view.Numbers(place)
	phases := f.phases(statement, place, x)
	if err != nil || phases == nil {
		return nil
	}
	later, step := *f, slices.Max(column)-slices.Min(column)
	later.view.supposedPlace, later.view.supposed = place, nil
	for _, v := range column {
		later.view.supposed = append(later.view.supposed, v+step)
	}
	if later.lower() != nil {
		return nil
	}
	const alike = 1e-6
	for i, moved := range later.phases(statement, place, x) {
		cycles := moved[0] - phases[i][0]
		for row, phase := range phases[i] {
			if !(math.Abs(moved[row]-phase-cycles) <= alike*math.Abs(cycles)) {
				return nil
			}
		}
		periods = append(periods, math.Abs(step/cycles))
	}
	return slices.Compact(slices.Sorted(slices.Values(periods)))
}

// phases returns the argument of each wave that reads a column, in cycles; or nil if anything else reads it.
func (f *Forecast) phases(statement, place int, x []float64) [][]float64 {
	g, column := f.lowered.Module.Graph, f.lowered.Column(place)
	var phases []graph.ID
	isWave := func(id graph.ID) bool {
		// Of waves within waves, as in a modulated one, the innermost count.
		cycles := g.Cycles(id)
		return cycles != graph.None && slices.Contains(g.Reach(func(id graph.ID) bool { return g.Cycles(id) != graph.None }, cycles), column)
	}
	for _, id := range g.Reach(isWave, f.lowered.Curves[statement].Expected) {
		switch {
		case id == column:
			return nil
		case isWave(id):
			cycles := g.Cycles(id)
			if n := g.At(cycles); n.Free != 0 || n.Space != graph.Rows {
				return nil
			}
			for plane := range int32(g.At(cycles).Size) {
				phases = append(phases, g.Take(cycles, []int32{plane}, 0))
			}
		}
	}
	if phases == nil {
		return nil
	}
	return f.at(x, phases...)
}
