package anatomy

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// Whiten returns the forms of a model too large to analyse, in the second of which the
// weights of each dot act on whitened columns. Both are nil if that would change little.
func Whiten(model *lower.Lowered, bounds *region.Region) (plain, whitened *objective.Form) {
	var ls layers
	for _, d := range freeDots(model, bounds) {
		ls = append(ls, d.layers()...)
	}
	if ls == nil {
		return nil, nil
	}
	return &objective.Form{}, &objective.Form{Coordinates: ls}
}

// A dot is weights on a matrix of the data, plane by plane, and any parameters that are added to the planes.
type dot struct {
	columns         *vm.Matrix
	weights, biases []int
}

// freeDots returns those whose parameters have no bounds, and belong to no other.
func freeDots(model *lower.Lowered, bounds *region.Region) (dots []dot) {
	model.Module.Inspect(func(g *graph.Graph) {
		taken, nodes := make([]bool, model.Module.Dim), g.Reach(nil, model.RowTerm)
		isFree := func(slots []int) bool {
			return slots != nil && !slices.ContainsFunc(slots, func(slot int) bool { return taken[slot] || bounds.Limits(slot) || bounds.Ties(slot) })
		}
		for _, id := range nodes {
			n := g.At(id)
			if n.Op != graph.Dot || !isFree(slotsOf(g, n.Args[0])) {
				continue
			}
			d := dot{&model.Module.Data.Matrices[n.Ref], slotsOf(g, n.Args[0]), biasesOf(g, id, nodes)}
			if !isFree(d.biases) {
				d.biases = nil
			}
			for _, slot := range slices.Concat(d.weights, d.biases) {
				taken[slot] = true
			}
			dots = append(dots, d)
		}
	})
	return dots
}

// slotsOf returns the parameter in each plane of a node, or nil unless they are all different parameters.
func slotsOf(g *graph.Graph, id graph.ID) (slots []int) {
	switch n := g.At(id); n.Op {
	case graph.Param:
		for i := range n.Size {
			slots = append(slots, int(n.Ref)+i)
		}
	case graph.Take:
		from := slotsOf(g, n.Args[0])
		for i := 0; from != nil && i < n.Size; i++ {
			slots = append(slots, from[g.Tables[n.Ref][i]])
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(slots)))) < len(slots) {
		return nil
	}
	return slots
}

// biasesOf returns the parameters that are added to a dot, one for each of its planes, or nil.
func biasesOf(g *graph.Graph, dot graph.ID, nodes []graph.ID) []int {
	for _, id := range nodes {
		if n := g.At(id); n.Op == graph.Add && n.Args[1] == dot && g.At(n.Args[0]).Size == g.At(dot).Size {
			return slotsOf(g, n.Args[0])
		}
	}
	return nil
}

// isNarrow reports whether the columns are few and dense enough to be decorrelated.
func (d dot) isNarrow() bool {
	const widest = 400
	return d.columns.Start == nil && d.columns.Dense.Cols <= widest
}

// layers decorrelates narrow columns, centred if there are biases to take their means, and only scales any others.
func (d dot) layers() (ls layers) {
	x, width := d.columns, d.columns.Dense.Cols
	if d.isNarrow() {
		kept, r := triangleOf(x.Dense, d.biases != nil)
		var slots []int32
		for plane := range len(d.weights) / width {
			own := d.weights[plane*width:][:width]
			if d.biases != nil {
				own = append([]int{d.biases[plane]}, own...)
			}
			for _, column := range kept {
				slots = append(slots, int32(own[column]))
			}
		}
		if slots == nil {
			return nil
		}
		return layers{newLayer(slots, r)}
	}
	largest := make([]float64, width)
	for i, v := range x.Value {
		largest[x.Column[i]] = max(largest[x.Column[i]], math.Abs(v))
	}
	for row := range x.Dense.Rows {
		for column, v := range x.Dense.Row(row) {
			largest[column] = max(largest[column], math.Abs(v))
		}
	}
	var scaled columnScales
	for i, slot := range d.weights {
		if size := largest[i%width]; size > 4 || size > 0 && size < 0.25 {
			scaled.slots, scaled.sizes = append(scaled.slots, slot), append(scaled.sizes, size)
		}
	}
	if scaled.slots == nil {
		return nil
	}
	return layers{scaled}
}

// triangleOf orthogonalises the columns of a sample of x, after one of ones if asked. It returns those that add something new, and their R.
func triangleOf(x kernel.Matrix, withOnes bool) (kept []int, r [][]float64) {
	count := min(x.Rows, 1000+8*x.Cols)
	var b basis
	for column := -1; column < x.Cols; column++ {
		values := slices.Repeat([]float64{1}, count)
		for i := 0; column >= 0 && i < count; i++ {
			values[i] = x.Row(i * x.Rows / count)[column]
		}
		if column < 0 && !withOnes {
			continue
		}
		if along := b.extend(values); along != nil {
			kept, r = append(kept, column+int(indicator(withOnes))), append(r, along)
		}
	}
	return kept, r
}
