package native

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/langevin/langevin/internal/kernel"
)

func assembler(t *testing.T) *Assembler {
	if !Available() {
		t.Skip("no code is generated here")
	}
	return NewAssembler()
}

func awkward(random *rand.Rand, n int) []float64 {
	values, special := make([]float64, n), []float64{0, math.Copysign(0, -1), 1, -1, 2, 0.5, math.Inf(1), math.Inf(-1), math.NaN(), 5e-324, 800, -800}
	for i := range values {
		values[i] = random.NormFloat64() * math.Pow10(random.IntN(5)-2)
		if random.IntN(4) == 0 {
			values[i] = special[random.IntN(len(special))]
		}
	}
	return values
}

func same(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) || a != a && b != b }

type twin struct {
	function *Function
	arity    int
	kernel   func(dst, a, b, c []float64)
}

func twins() (all []twin) {
	for f, k := range map[*Function]func(dst, a []float64){
		Abs: kernel.Abs, Sign: kernel.Sign, Sqrt: kernel.Sqrt, Expm1: kernel.Expm1, Sinh: kernel.Sinh, Cosh: kernel.Cosh, Tanh: kernel.Tanh, Sigmoid: kernel.Sigmoid,
		Softplus: kernel.Softplus, Log: kernel.Log, Log1p: kernel.Log1p, Log10: kernel.Log10, Atan: kernel.Atan, Erf: kernel.Erf, Erfc: kernel.Erfc,
	} {
		all = append(all, twin{f, 1, func(dst, a, _, _ []float64) { k(dst, a) }})
	}
	for f, k := range map[*Function]func(dst, a, b []float64){
		Add: kernel.Add, Sub: kernel.Sub, Mul: kernel.Mul, Div: kernel.Div, MulZero: kernel.MulZero, Min: kernel.Min, Max: kernel.Max,
		Less: kernel.Less, LessEqual: kernel.LessEqual, Equal: kernel.Equal, Pow: kernel.Pow, Atan2: kernel.Atan2,
		Exp: func(dst, a, b []float64) { kernel.Mul(dst, a, b); kernel.Exp(dst, dst, 1) },
	} {
		all = append(all, twin{f, 2, func(dst, a, b, _ []float64) { k(dst, a, b) }})
	}
	all = append(all, twin{MulAdd, 3, kernel.MulAdd}, twin{Select, 3, kernel.Select})
	slices.SortStableFunc(all, func(a, b twin) int { return a.function.Size() - b.function.Size() })
	return all
}

// Each trial applies many functions to earlier results, all of which stay live, so that most spill.
func TestRandomCodeHasTheBitsOfTheKernels(t *testing.T) {
	const inputs = 3
	random, all := rand.New(rand.NewPCG(1, 2)), twins()
	for trial := range 150 {
		n, count := 1+random.IntN(70), 1+random.IntN(24)
		want := [][]float64{awkward(random, n), awkward(random, n), awkward(random, n)}
		chosen, operands := make([]twin, count), make([][]int, count)
		for i := range chosen {
			chosen[i], operands[i] = all[random.IntN(len(all))], []int{random.IntN(len(want)), random.IntN(len(want)), random.IntN(len(want))}
			want = append(want, make([]float64, n))
			chosen[i].kernel(want[inputs+i], want[operands[i][0]], want[operands[i][1]], want[operands[i][2]])
		}
		compute := func(b *Body, values []Bundle) []Bundle {
			for i, c := range chosen {
				args := []Bundle{values[operands[i][0]], values[operands[i][1]], values[operands[i][2]]}
				values = append(values, b.Apply(c.function, args[:c.arity]...))
			}
			return values
		}
		a := assembler(t)
		loop := a.Loop(n, func(b *Body) {
			for i, v := range compute(b, []Bundle{b.Load(0), b.Load(1), b.Load(2)})[inputs:] {
				b.Store(inputs+i, v)
			}
		})
		scalars := a.Scalars(func(b *Body) {
			for i, v := range compute(b, []Bundle{{b.Cell(0)}, {b.Cell(1)}, {b.Cell(2)}})[inputs:] {
				b.SetCell(inputs+i, v[0])
			}
		})
		cells, got := make([]float64, len(want)), make([][]float64, len(want))
		frame := a.Finish().NewFrame(cells, len(want))
		for i := range got {
			got[i] = slices.Repeat([]float64{7}, n+1)
			if i < inputs {
				cells[i] = want[i][0]
				copy(got[i], want[i])
			}
			frame.Aim(i, got[i][:n])
		}
		frame.Call(loop, n)
		frame.Call(scalars, 0)
		for i := range got {
			if !slices.EqualFunc(got[i], append(want[i], 7), same) || !same(cells[i], want[i][0]) {
				t.Fatalf("trial %d, value %d: the loop gives %v and scalar code %v, want %v", trial, i, got[i], cells[i], want[i])
			}
		}
	}
}

func TestSumsLeaveOutTheLanesPastTheEnd(t *testing.T) {
	const far = 70_000 // a cell beyond the reach of a short offset
	a := assembler(t)
	loop := a.Loop(100, func(b *Body) {
		x := b.Load(0)
		b.Accumulate(0, b.Apply(Div, x, x), nil)
		b.Accumulate(far, x, Bundle{b.Cell(1)})
	})
	cells, x := make([]float64, far+1), make([]float64, 100)
	frame := a.Finish().NewFrame(cells, 1)
	for n := range len(x) {
		cells[0], cells[1], cells[far], x[n] = 0, 2, 5, float64(n+1)
		frame.Aim(0, x[:n])
		frame.Call(loop, n)
		if cells[0] != float64(n) || cells[far] != float64(5+n*(n+1)) {
			t.Errorf("%d rows give %v and %v", n, cells[0], cells[far])
		}
	}
}

func TestPagesAreNeverWritableAndAreFreed(t *testing.T) {
	a := assembler(t)
	a.Scalars(func(b *Body) { b.SetCell(0, b.Constant(1)) })
	start := a.Finish().pool
	permissions := func() string {
		maps, err := os.ReadFile("/proc/self/maps")
		if err != nil {
			t.Skip(err)
		}
		for line := range strings.Lines(string(maps)) {
			var from, to uintptr
			var flags string
			fmt.Sscanf(line, "%x-%x %s", &from, &to, &flags)
			if from <= start && start < to {
				return flags
			}
		}
		return ""
	}
	if strings.Contains(permissions(), "w") {
		t.Error("code can be written")
	}
	for wait := 0; strings.Contains(permissions(), "x"); wait++ {
		if wait == 1000 {
			t.Fatal("code that nothing refers to stays mapped")
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}
