package vm

import (
	"iter"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
)

// A nestPlan cuts the turns of a nest of counters into blocks of lanes. Within a
// turn of the outer counters an index moves by a fixed step, so a block needs only
// the start and length of each such run.
type nestPlan struct {
	nest    graph.Nest
	refs    []int32
	tracked []graph.Affine
	turns   int
	blocks  []nestBlock // kept only for a nest of up to cachedTurns
}

const cachedTurns = 1 << 18

type nestBlock struct {
	lanes int
	runs  [][]kernel.Run // for each tracked index
}

func turns(nest graph.Nest) (count int) {
	nest.Walk(make([]int, len(nest)), func(length int) bool { count += length; return true })
	return count
}

// track returns which of a block's lists of runs will follow an index.
func (p *nestPlan) track(ref int32, index graph.Affine) int {
	if !slices.Contains(p.refs, ref) {
		p.refs, p.tracked = append(p.refs, ref), append(p.tracked, index)
	}
	return slices.Index(p.refs, ref)
}

// prepare returns the length, near target, that divides the nest into even blocks.
func (p *nestPlan) prepare(target int) (block int) {
	p.turns = turns(p.nest)
	count := max(1, (p.turns+target/2)/target)
	block = roundUp(max(1, (p.turns+count-1)/count))
	if p.turns <= cachedTurns {
		for b := range p.walk(block, p.newWalker()) {
			kept := nestBlock{lanes: b.lanes}
			for _, runs := range b.runs {
				kept.runs = append(kept.runs, slices.Clone(runs))
			}
			p.blocks = append(p.blocks, kept)
		}
	}
	return block
}

// walker is the scratch space of a walk.
type walker struct {
	counters []int
	block    nestBlock
}

func (p *nestPlan) newWalker() *walker {
	return &walker{make([]int, len(p.nest)), nestBlock{runs: make([][]kernel.Run, len(p.tracked))}}
}

func (p *nestPlan) walk(size int, w *walker) iter.Seq[*nestBlock] {
	return func(yield func(*nestBlock) bool) {
		b, inner := &w.block, len(p.nest)-1
		flush := func() bool {
			more := b.lanes == 0 || yield(b)
			b.lanes = 0
			for i := range b.runs {
				b.runs[i] = b.runs[i][:0]
			}
			return more
		}
		p.nest.Walk(w.counters, func(length int) bool {
			for length > 0 {
				part := min(length, size-b.lanes)
				for i, index := range p.tracked {
					b.runs[i] = append(b.runs[i], kernel.Run{Start: int32(index.At(w.counters)), Len: int32(part)})
				}
				w.counters[inner] += part
				length -= part
				b.lanes += part
				if b.lanes == size && !flush() {
					return false
				}
			}
			return true
		})
		flush()
	}
}

// eachLane calls visit with each lane of a block and its index, which moves by step within a run.
func eachLane(runs []kernel.Run, step int, visit func(lane, index int)) {
	lane := 0
	for _, run := range runs {
		for i := range int(run.Len) {
			visit(lane, int(run.Start)+i*step)
			lane++
		}
	}
}

func (m *Machine) nestRuns(l *lookup) (runs []kernel.Run, step int) {
	return m.block.runs[l.runs], l.Affine.Step(m.depth - 1)
}

func (m *Machine) countLanes(dst []float64, l *lookup) {
	runs, step := m.nestRuns(l)
	eachLane(runs, step, func(lane, index int) { dst[lane] = float64(index) })
}

func (m *Machine) gatherRuns(dst, members []float64, l *lookup) {
	switch runs, step := m.nestRuns(l); step {
	case 0:
		kernel.FillRuns(dst, members, runs)
	case 1:
		kernel.CopyRuns(dst, members, runs)
	default:
		eachLane(runs, step, func(lane, index int) { dst[lane] = members[index] })
	}
}

func (m *Machine) scatterRuns(sums, lanes []float64, l *lookup) {
	switch runs, step := m.nestRuns(l); step {
	case 0:
		kernel.SumRuns(sums, lanes, runs)
	case 1:
		kernel.AddRuns(sums, lanes, runs)
	default:
		eachLane(runs, step, func(lane, index int) { sums[index] += lanes[lane] })
	}
}
