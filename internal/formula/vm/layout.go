package vm

import (
	"math/bits"
	"slices"
)

// Sizes in cells. A block should fit the first-level cache, but be long enough to
// hide the cost of a call; with very many planes it shrinks to bound the memory.
const (
	lineCells   = 8
	cacheCells  = 5120
	shortBlock  = 128
	longBlock   = 1024
	memoryCells = 1 << 17
	unrolled    = 32 // lanes in a turn of the kernels' longest loops
)

func roundUp(cells int) int { return (cells + lineCells - 1) &^ (lineCells - 1) }

// layOut picks each loop's block length, gives its registers memory, and estimates the cost.
func (c *compiler) layOut() {
	p := c.program
	p.fixedCost = runCost + inputCost*float64(p.dim)
	for _, stage := range p.stages {
		p.fixedCost += cost(stage.code) + callCost*float64(len(stage.code))
		for _, l := range stage.loops {
			l.code = c.fuseMoments(l)
			slots, planes := shareSlots(l.code, l.planes)
			footprint := planes + len(p.inputs) + len(p.given) + 1
			for _, in := range l.code {
				if in.opcode == matrixDot && !in.matrix.isSparse {
					footprint += in.matrix.cols
				}
			}
			l.block = min(max(cacheCells/footprint, shortBlock), longBlock, max(memoryCells/footprint, lineCells))
			l.block &^= min(unrolled, 1<<(bits.Len(uint(l.block))-1)) - 1
			if l.nest != nil {
				l.block = l.nest.prepare(l.block)
				p.fixedCost += cost(l.code) * float64(l.nest.turns)
			} else {
				l.block = min(l.block, c.blockRows)
				p.rowCost += cost(l.code)
			}
			p.fixedCost += callCost * float64(len(l.code))
			base := c.allocate(planes * l.block).offset
			for r, slot := range slots {
				p.registers[r] = register{base + slot*l.block, l.planes[r] * l.block}
			}
			l.sums = merge(l.sums)
		}
	}
}

// shareSlots lets registers whose lives do not overlap share memory. It returns
// the first plane of each, and the planes in all.
func shareSlots(code []instruction, planes map[int32]int) (slots map[int32]int, total int) {
	lastUse := map[int32]int{}
	for i, in := range code {
		for _, o := range [...]operand{in.dst, in.a, in.b, in.c} {
			lastUse[o.at] = i
		}
	}
	slots = map[int32]int{}
	free := map[int][]int{} // by size
	claim := func(r int32) {
		size, ok := planes[r]
		if _, done := slots[r]; !ok || done {
			return
		}
		if last := len(free[size]) - 1; last >= 0 {
			slots[r], free[size] = free[size][last], free[size][:last]
		} else {
			slots[r], total = total, total+size
		}
	}
	for i, in := range code {
		if in.opcode.spansPlanes() {
			claim(in.dst.at)
			claim(in.c.at)
		}
		for k, o := range [...]operand{in.a, in.b, in.c, in.dst} {
			if size, ok := planes[o.at]; ok && lastUse[o.at] == i && (k < 3 || in.opcode == moments) {
				free[size], lastUse[o.at] = append(free[size], slots[o.at]), -1
			}
		}
		claim(in.dst.at)
	}
	return slots, total
}

// merge joins stretches that touch.
func merge(stretches []register) (merged []register) {
	slices.SortFunc(stretches, func(a, b register) int { return a.offset - b.offset })
	for _, r := range stretches {
		if last := len(merged) - 1; last >= 0 && merged[last].offset+merged[last].size == r.offset {
			merged[last].size += r.size
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// Estimated nanoseconds. The graph's table of operations has those of functions.
const (
	runCost    = 40   // to start a program
	inputCost  = 0.25 // to copy in a parameter
	callCost   = 9    // to call a kernel
	scalarCost = 3    // of an operation without lanes
	// A function of one number takes as long as it would for so many lanes.
	loneLaneCost = 36

	// These are for each lane.
	streamCost  = 0.05 // of a pass over vectors in the cache
	gatherCost  = 0.2
	pairCost    = 1    // to find two stretches of members
	loadCost    = 0.1  // to bring in a cell of a stretch or a matrix
	productCost = 0.03 // of a cell of a dense matrix, for each plane
	sparseCost  = 0.5  // of a stored cell of a sparse one
)

// cost estimates the nanoseconds that code takes for each lane.
func cost(code []instruction) (total float64) {
	for _, in := range code {
		each := streamCost
		switch {
		case in.opcode == scalars:
			for _, s := range in.scalars {
				total += scalarCost + loneLaneCost*(s.op.Info().Cost-streamCost)
			}
		case in.op != 0:
			each = in.op.Info().Cost
		case in.opcode == pairDot || in.opcode == pairBack:
			each = pairCost + loadCost*float64(len(in.lookups[0].Offsets))
		case in.opcode == gather || in.opcode == scatter:
			each = gatherCost
		case in.detail != nil && in.matrix.isSparse:
			each = sparseCost * float64(in.matrix.cellsPerRow)
		case in.opcode == matrixDot || in.opcode == matrixBack:
			each = (productCost + loadCost/float64(in.width)) * float64(in.matrix.cols)
		}
		total += each * float64(in.repeat*in.width)
	}
	return total
}
