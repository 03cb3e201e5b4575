package kernel

import (
	"syscall"
	"testing"
	"unsafe"
)

// betweenFences places each operand against an unreadable page, so that even a
// stray load, which guard cells cannot show, is a fault.
func betweenFences(t *testing.T) fixture {
	const fence, room, slots = 1 << 16, 1 << 18, 16
	memory, err := syscall.Mmap(-1, 0, slots*(fence+room)+fence, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { syscall.Munmap(memory) })
	var rooms [slots][]float64
	for i := range rooms {
		open := memory[i*(fence+room)+fence:][:room]
		if err := syscall.Mprotect(open, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
			t.Fatal(err)
		}
		rooms[i] = unsafe.Slice((*float64)(unsafe.Pointer(&open[0])), room/8)
	}
	rng, turn := seeded(), 0
	return fixture{t, rng, func(values []float64) (inner, whole []float64) {
		turn++
		inner = rooms[turn%slots]
		inner = inner[rng.IntN(2)*(len(inner)-len(values)):][:len(values)]
		copy(inner, values)
		return inner, inner
	}}
}

func TestNoAccessBeyondTheSlices(t *testing.T) {
	eachShape(t, betweenFences)
	onEachSet(t, func(t *testing.T) {
		f := betweenFences(t)
		for _, k := range allElementwise {
			for n := range 41 {
				k.run(f.vector(n), [][]float64{f.vector(n), f.vector(n), f.vector(n)})
			}
		}
	})
}
