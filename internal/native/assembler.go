package native

import (
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

type target int

const (
	avx512 target = iota
	avx2
	neon
	targetCount
)

var (
	targets   = map[string]target{"AVX-512": avx512, "AVX2": avx2, "NEON": neon}
	laneCount = [targetCount]int{avx512: 8, avx2: 4, neon: 2}
)

// An encoder appends the instructions of one architecture.
type encoder interface {
	// begin and end stand around a routine, which may have had wide registers in use.
	begin()
	end(wide bool)
	// while repeats a body, of so many bytes of each stream, as long as at least so many are left.
	while(least, bytes int, body func())
	// rules say how registers must be allocated for code that may be narrow.
	rules(narrow bool) rules
	instruction(s *step, narrow bool, dst int, args [3]location)
	// move goes between a register and memory.
	move(narrow bool, to, from location)
}

// Assembler gathers the routines of one program.
type Assembler struct {
	target    target
	encoder   encoder
	text      []byte
	pool      []byte
	constants map[uint64]int32
	tables    [len(tables)]int32 // where in the pool, or 0
	slots     int                // of the routine in hand
	mostSlots int
	reserved  int // slots that hold the caller's vectors
	picked    Table
	isJoining bool
}

// The pool starts with the masks of a loop's last rows: lanes that are set, and then lanes that are clear.
const (
	widestBundle = 4
	maskEdge     = widestBundle * 64
)

// Available reports whether code can be generated for this processor and system.
func Available() bool {
	_, known := targets[kernel.InstructionSet()]
	return known && hasPages && isAllowed
}

// macOS ends a process under its hardened runtime at the first instruction that was generated, and nothing tells beforehand.
var isAllowed = runtime.GOOS != "darwin" && os.Getenv("LANGEVIN_NO_JIT") == ""

// NewAssembler returns one for this processor, if that is [Available].
func NewAssembler() *Assembler { return newAssembler(targets[kernel.InstructionSet()]) }

func newAssembler(t target) *Assembler {
	a := &Assembler{target: t, text: make([]byte, 0, 1<<12), constants: map[uint64]int32{}}
	a.pool = append(slices.Repeat([]byte{0xff}, maskEdge), make([]byte, 64)...)
	a.encoder = &x86{Assembler: a}
	if t == neon {
		a.encoder = arm64{a}
	}
	return a
}

func (a *Assembler) slotSize() int { return 8 * laneCount[a.target] }

// recipesFor gives narrow code those of AVX2, whose instructions have short forms.
func (a *Assembler) recipesFor(narrow bool) target {
	if narrow && a.target == avx512 {
		return avx2
	}
	return a.target
}

func (a *Assembler) pooled(bits uint64) int32 {
	at, known := a.constants[bits]
	if !known {
		at = int32(len(a.pool))
		for range laneCount[a.target] {
			a.pool = binary.LittleEndian.AppendUint64(a.pool, bits)
		}
		a.constants[bits] = at
	}
	return at
}

func (a *Assembler) pooledTable(table int) int32 {
	if a.tables[table] == 0 {
		a.tables[table] = int32(len(a.pool))
		for _, v := range tables[table] {
			a.pool = binary.LittleEndian.AppendUint64(a.pool, math.Float64bits(v))
		}
	}
	return a.tables[table]
}

func (a *Assembler) newSlot() int32 {
	a.slots++
	a.mostSlots = max(a.mostSlots, a.slots)
	return int32((a.slots - 1) * a.slotSize())
}

// A loop keeps in its frame the cells that it reads, and a vector of sums for each that it adds to.
type loop struct{ cells, sums []framed }

type framed struct {
	cell int
	slot int32
}

func (a *Assembler) slotOf(list *[]framed, cell int) int32 {
	i := slices.IndexFunc(*list, func(f framed) bool { return f.cell == cell })
	if i < 0 {
		i, *list = len(*list), append(*list, framed{cell, a.newSlot()})
	}
	return (*list)[i].slot
}

// Routine is a place in the code.
type Routine int32

// Scalars adds a routine that computes cells from cells.
func (a *Assembler) Scalars(describe func(*Body)) Routine {
	start, b := a.begin(), a.newBody(1, nil)
	describe(b)
	b.assemble()
	a.end(false)
	return start
}

// Loop adds a routine that goes along some streams, of so many rows at most. It calls describe once for each width that it needs.
func (a *Assembler) Loop(rows int, describe func(*Body)) Routine {
	start, l := a.begin(), new(loop)
	rest := a.newBody(1, l)
	rest.tail = rest.emit(step{op: opTail})
	describe(rest)
	const registersPerValue = 7 // of a bundle, with which few spill
	const longBody = 1200       // steps, past which a wider body would overflow the cache of decoded instructions
	width := a.encoder.rules(false).registers / registersPerValue
	for width > 1 && (width*laneCount[a.target] > rows || width*len(rest.steps) > 2*longBody) {
		width /= 2
	}
	bulk := a.newBody(width, l)
	describe(bulk)

	l.prologue(a)
	a.encoder.while(width*a.slotSize(), width*a.slotSize(), bulk.assemble)
	a.encoder.while(8, a.slotSize(), rest.assemble)
	l.epilogue(a)
	a.end(true)
	return start
}

// Join makes one routine of all those that add adds, of which one at most may be a loop.
func (a *Assembler) Join(add func()) Routine {
	start := a.begin()
	a.isJoining = true
	add()
	a.isJoining = false
	a.end(true)
	return start
}

func (a *Assembler) end(wide bool) {
	if !a.isJoining {
		a.encoder.end(wide)
	}
}

func (a *Assembler) begin() Routine {
	start := Routine(len(a.text))
	a.slots = a.reserved
	a.encoder.begin()
	return start
}

func (l *loop) prologue(a *Assembler) {
	b := a.newBody(1, l)
	for _, f := range l.cells {
		b.emit(step{op: opSetFrame, args: [3]Value{b.emit(step{op: opCell, imm: int32(8 * f.cell)})}, imm: f.slot})
	}
	for _, f := range l.sums {
		b.emit(step{op: opSetFrame, args: [3]Value{b.Constant(0)}, imm: f.slot})
	}
	b.assemble()
}

// epilogue adds up the lanes of each sum, two at a time.
func (l *loop) epilogue(a *Assembler) {
	const pair = 16 // bytes
	b := a.newBody(1, nil)
	for _, f := range l.sums {
		sum := b.emit(step{op: opFramed, imm: f.slot})
		for at := pair; at < a.slotSize(); at += pair {
			sum = b.emit(step{op: opAdd, args: [3]Value{sum, b.emit(step{op: opFramed, imm: f.slot + int32(at)})}})
		}
		sum = b.emit(step{op: opAddPair, args: [3]Value{sum}})
		b.SetCell(f.cell, b.emit(step{op: opAdd, args: [3]Value{sum, b.Cell(f.cell)}}))
	}
	b.assemble()
}
