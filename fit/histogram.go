package fit

import (
	"encoding/gob"
	"math"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// A histogram is a tally of the sizes of the residuals at X. Its bins are those of a float's leading bits, and the two at its ends have all beyond them.
type histogram struct {
	cutter
	X      []float64
	First  int64 // the bits of the first bin
	Counts []float64
}

func init() { gob.Register(new(histogram)) }

const (
	binBits     = 10 // after the point
	finerBits   = 52 - binBits
	octavesDown = 12
	octavesUp   = 6
)

// newHistogram has bins around some usual size.
func newHistogram(x []float64, usual float64) *histogram {
	first := max(int64(math.Float64bits(usual)>>finerBits)-octavesDown<<binBits, 0)
	return &histogram{X: x, First: first, Counts: make([]float64, (octavesDown+octavesUp)<<binBits)}
}

func (h *histogram) Add(o objective.Objective, rows langevin.Rows) {
	for _, part := range h.stretches(o, rows) {
		for _, c := range part.Curves(h.X, part.rows) {
			for _, r := range residuals(part.Problem, c, part.rows) {
				bin := int64(math.Float64bits(math.Abs(r))>>finerBits) - h.First
				h.Counts[min(max(bin, 0), int64(len(h.Counts)-1))]++
			}
		}
	}
}

func (h *histogram) Join(next objective.Tally) {
	kernel.Add(h.Counts, h.Counts, next.(*histogram).Counts)
}

// quantiles fills dst with those that cut the sizes into equal shares, one in the middle of each.
func (h *histogram) quantiles(dst []float64) {
	edge := func(bin int) float64 { return math.Float64frombits(uint64(h.First+int64(bin)) << finerBits) }
	share, bin, below := kernel.Sum(h.Counts)/float64(len(dst)), 0, 0.0
	for i := range dst {
		rank := (float64(i) + 0.5) * share
		for below+h.Counts[bin] < rank {
			below, bin = below+h.Counts[bin], bin+1
		}
		dst[i] = edge(bin) + (edge(bin+1)-edge(bin))*(rank-below)/h.Counts[bin]
	}
}
