package anatomy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/region"
	"github.com/langevin/langevin/objective"
)

// A bias is drawn as a weight would be among so many.
const biasShare = 4

// Weigh is Whiten for a model in which most parameters are the weights of narrow dots. It adds the size at which to
// draw each, and returns nil for any other model.
func Weigh(model *lower.Lowered, bounds *region.Region) (plain, whitened *objective.Form) {
	const least = 1e-6 // of the range between its bounds; a smaller magnitude is a slip
	dim, dots := model.Module.Dim, freeDots(model, bounds)
	fanIn, weights := make([]int, dim), []int{}
	for _, d := range dots {
		if !d.isNarrow() {
			return nil, nil
		}
		for _, slot := range d.weights {
			fanIn[slot] = d.columns.Dense.Cols
		}
		for _, slot := range d.biases {
			fanIn[slot] = biasShare
		}
		weights = append(weights, d.weights...)
	}
	if 2*len(weights) <= dim {
		return nil, nil
	}
	if plain, whitened = Whiten(model, bounds); plain == nil {
		return nil, nil
	}
	whitened.Weighted, whitened.Magnitudes = true, slices.Repeat([]float64{1}, dim)
	model.Module.Inspect(func(g *graph.Graph) {
		s := &analysis{Lowered: model, g: g}
		s.chooseSample()
		s.sizeFamilies(whitened, fanIn)
		for _, r := range model.Residuals {
			if !g.At(r.Observed).Varies && g.At(r.Observed).HasLanes() {
				size, _ := s.measureSpread(r.Observed)
				whitened.Size += size * size
			}
		}
		plain.Size = whitened.Size
	})
	for slot := range dim {
		if width := bounds.Upper[slot] - bounds.Lower[slot]; kernel.IsFinite(width) && width > 0 && !(whitened.Magnitudes[slot] > least*width && whitened.Magnitudes[slot] < width) {
			whitened.Magnitudes[slot] = width / 2
		}
	}
	for _, simplex := range bounds.Simplexes {
		for _, slot := range simplex {
			whitened.Magnitudes[slot] = 1 / float64(len(simplex))
		}
	}
	slices.Sort(weights)
	whitened.Families = slices.DeleteFunc(whitened.Families, func(family []int) bool {
		_, isWeight := slices.BinarySearch(weights, family[0])
		return isWeight
	})
	return plain, whitened
}

// sizeFamilies shares the magnitude of each sum among its terms, whose signs are random.
func (s *analysis) sizeFamilies(form *objective.Form, fanIn []int) {
	magnitudes := s.g.Magnitudes(s.measureSpread, s.RowTerm)
	for _, id := range s.g.Reach(nil, s.RowTerm) {
		if s.g.At(id).Op != graph.Param {
			continue
		}
		family, size := slotsOf(s.g, id), magnitudes.Of(id)
		for _, slot := range family {
			if fanIn[slot] > 0 {
				form.Magnitudes[slot] = size / math.Sqrt(float64(fanIn[slot]))
			} else {
				form.Magnitudes[slot] = size / math.Sqrt(float64(len(family)))
			}
		}
		form.Families = append(form.Families, family)
	}
}

// measureSpread sizes data by their standard deviation, since a bias takes their mean.
func (s *analysis) measureSpread(id graph.ID) (size, spread float64) {
	if s.g.At(id).Size > 1 {
		return 1, 1
	}
	size = stat.StdDev(s.Module.Sample(id, &s.sample), nil)
	if !(size > 0) || !kernel.IsFinite(size) {
		size, _ = s.measure(id)
	}
	return size, size
}
