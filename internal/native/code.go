package native

import (
	"runtime"
	"unsafe"

	"github.com/langevin/langevin/internal/memory"
)

// MostCells is how many a routine can reach.
const MostCells = 1 << 21

// Code is the routines of an assembler, in pages that can be run and not written. They are freed with it. It is safe to share.
type Code struct {
	pool, text uintptr
	frameCells int
}

// Finish returns nil if the system forbids executable pages.
func (a *Assembler) Finish() *Code {
	pages := executable(a.pool, a.text)
	if pages == nil {
		return nil
	}
	start := uintptr(unsafe.Pointer(&pages[0]))
	c := &Code{pool: start, text: start + uintptr(len(a.pool)), frameCells: a.mostSlots * laneCount[a.target]}
	runtime.AddCleanup(c, release, pages)
	return c
}

// Frame is the scratch space of one goroutine's calls.
type Frame struct {
	code         *Code
	slots, cells []float64
	// ends are hidden from the collector, since each lies past its stream.
	ends []uintptr
}

// NewFrame returns one whose routines work on some cells, and on up to so many streams.
func (c *Code) NewFrame(cells []float64, streams int) *Frame {
	return &Frame{code: c, slots: memory.Aligned(c.frameCells), cells: cells, ends: make([]uintptr, streams)}
}

// Aim points a stream at exactly the rows of the next call. They must be on the heap, and the caller must keep them alive.
func (f *Frame) Aim(stream int, rows []float64) {
	f.ends[stream] = uintptr(unsafe.Pointer(unsafe.SliceData(rows))) + 8*uintptr(len(rows))
}

// Call runs a routine: a loop along so many rows, or scalar code.
func (f *Frame) Call(r Routine, rows int) {
	call(f.code.text+uintptr(r), f.code.pool, unsafe.SliceData(f.cells), unsafe.SliceData(f.ends), unsafe.SliceData(f.slots), -8*rows)
	runtime.KeepAlive(f.code)
}
