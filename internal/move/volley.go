package move

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/objective"
)

// A volley is many descents at once, in the lanes of a vector. Together they cost about as much as a few made alone.
type volley struct {
	descend objective.Abreast
	points  [][]float64
	heights []float64
}

const volleySize = 32

// UseVolleys lets the chain make them, if the problem is small enough.
func (k *Kit) UseVolleys() {
	if k.Form.NewAbreast == nil || !k.makes("volley") {
		return
	}
	if descend := k.Form.NewAbreast(); descend != nil {
		points := slices.Collect(slices.Chunk(make([]float64, volleySize*k.Dim), k.Dim))
		k.volley = &volley{descend: descend, points: points, heights: make([]float64, volleySize)}
	}
}

func hasVolleys(e *Explorer) bool { return e.volley != nil && e.SeesF() }

// fire descends from many changes to x, and keeps the lowest end that differs from f. It reports whether there was one.
func (e *Explorer) fire(x []float64, f float64, change func(x []float64)) bool {
	const (
		stepCost, ofGradient = 20, 0.3 // estimated nanoseconds of one step in one lane
		level                = 1e-4
	)
	v := e.volley
	for _, point := range v.points {
		copy(point, x)
		change(point)
		e.ToPlain(point)
	}
	steps := v.descend(v.points, v.heights)
	e.volleyed.Steps += int64(steps)
	e.volleyed.Work += float64(steps) * (stepCost + ofGradient*e.Cost(e.N))
	for {
		lowest := slices.Min(v.heights)
		if math.IsInf(lowest, 1) {
			return false
		}
		end := v.points[slices.Index(v.heights, lowest)]
		e.Landscape.Confine(end)
		e.FromPlain(end)
		if found := e.value(end); kernel.IsFinite(found) && !(math.Abs(found-f) <= level*math.Abs(found)) {
			copy(x, end)
			return true
		}
		for i, height := range v.heights {
			if height <= lowest+level*math.Abs(lowest) {
				v.heights[i] = math.Inf(1)
			}
		}
	}
}

// fireVolley redraws one part in some lanes, and all of them in the rest.
func (e *Explorer) fireVolley(x []float64, f float64) bool {
	const afresh = 0.3
	return e.fire(x, f, func(x []float64) {
		if e.Chance(afresh) || len(e.Form.Blocks) == 0 {
			e.DrawAll(x)
			return
		}
		e.Draw(x, e.Form.Blocks[e.Random.IntN(len(e.Form.Blocks))].Shape)
		e.Confine(x)
	})
}
