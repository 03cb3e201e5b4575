package calculus

import (
	"cmp"
	"math"
	"slices"
)

// mostJumps is how many a piece may have. Past that its integral is undefined.
const mostJumps = 2000

// A gap is a stretch of one piece, at whose ends the marks differ.
type gap struct {
	piece     int32
	low, high float64
}

// A jump is a point of one piece.
type jump struct {
	piece int32
	at    float64
}

// A jumpFinder holds the memory for finding where marks jump.
type jumpFinder struct {
	gaps, halves []gap
	jumps        []jump
	counts       []int // of each piece's gaps and jumps
	// Each gap has the marks of one end, and then those of the other.
	ofGaps, ofHalves, marks []float64
	points                  []float64
	rows                    []int32
	pieces                  []piece
}

// read finds the marks of one point after another.
func (j *jumpFinder) read(f Function, count int) {
	j.marks = j.marks[:0]
	for at := 0; at < len(j.points); at += MostPoints {
		end := min(at+MostPoints, len(j.points))
		values := f(j.points[at:end], j.rows[at:end])
		for i := range end - at {
			for _, mark := range values[len(values)-count:] {
				j.marks = append(j.marks, mark[i])
			}
		}
	}
	j.points, j.rows = j.points[:0], j.rows[:0]
}

// cut divides finite pieces wherever any of a function's last few values jumps. One that has too many jumps becomes NaN.
func (j *jumpFinder) cut(pieces []piece, f Function, count int) []piece {
	const firstGaps, inset, sharp = 7, 1e-13, 4e-16
	j.ofHalves, j.jumps, j.halves, j.counts = j.ofHalves[:0], j.jumps[:0], j.halves[:0], append(j.counts[:0], make([]int, len(pieces))...)
	nth := func(marks []float64, i int) []float64 { return marks[i*count:][:count] }
	keep := func(g gap, left, right []float64) {
		isAlike := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
		if !slices.EqualFunc(left, right, isAlike) && j.counts[g.piece] <= mostJumps {
			j.halves, j.ofHalves = append(j.halves, g), append(append(j.ofHalves, left...), right...)
			j.counts[g.piece]++
		}
	}
	for i, p := range pieces {
		if p.isEndless() {
			continue
		}
		at := func(k int) float64 { return p.low + (p.high-p.low)*(inset+(1-2*inset)*float64(k)/firstGaps) }
		for k := range firstGaps + 1 {
			j.points, j.rows = append(j.points, at(k)), append(j.rows, p.row)
		}
		j.read(f, count)
		for k := range firstGaps {
			keep(gap{int32(i), at(k), at(k + 1)}, nth(j.marks, k), nth(j.marks, k+1))
		}
	}
	for len(j.halves) > 0 {
		j.gaps, j.halves = j.halves, j.gaps[:0]
		j.ofGaps, j.ofHalves = j.ofHalves, j.ofGaps[:0]
		for _, g := range j.gaps {
			j.points, j.rows = append(j.points, (g.low+g.high)/2), append(j.rows, pieces[g.piece].row)
		}
		j.read(f, count)
		for i, g := range j.gaps {
			p, middle := pieces[g.piece], (g.low+g.high)/2
			if math.Abs(g.high-g.low) <= sharp*(math.Abs(p.low)+math.Abs(p.high)) {
				j.jumps = append(j.jumps, jump{g.piece, middle})
			} else if j.counts[g.piece] <= mostJumps {
				j.counts[g.piece]--
				keep(gap{g.piece, g.low, middle}, nth(j.ofGaps, 2*i), nth(j.marks, i))
				keep(gap{g.piece, middle, g.high}, nth(j.marks, i), nth(j.ofGaps, 2*i+1))
			}
		}
	}
	return j.divide(pieces)
}

func (j *jumpFinder) divide(pieces []piece) []piece {
	const sliver = 1e-13
	slices.SortFunc(j.jumps, func(a, b jump) int {
		start := pieces[a.piece].low
		return cmp.Or(cmp.Compare(a.piece, b.piece), cmp.Compare(math.Abs(a.at-start), math.Abs(b.at-start)))
	})
	j.pieces = j.pieces[:0]
	jumps := j.jumps
	for i, rest := range pieces {
		if j.counts[i] > mostJumps {
			rest.low = math.NaN()
		}
		for ; len(jumps) > 0 && int(jumps[0].piece) == i; jumps = jumps[1:] {
			if at := jumps[0].at; math.Abs(at-rest.low) > sliver*math.Abs(at) {
				j.pieces = append(j.pieces, piece{rest.row, rest.low, at, rest.scale})
				rest.low = at
			}
		}
		j.pieces = append(j.pieces, rest)
	}
	return append(pieces[:0], j.pieces...)
}
