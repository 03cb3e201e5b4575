package langevin

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// Method is one of the paper's three algorithms, which differ only in how they estimate the gradient.
// The zero Method leaves the choice to [Minimize].
type Method uint8

// The methods.
const (
	GLD    Method = iota + 1 // Algorithm 1: all terms
	SGLD                     // Algorithm 2: a random batch
	SVRGLD                   // Algorithm 3: a random batch, against a snapshot's full gradient
)

var methodNames = []string{"auto", "gld", "sgld", "svrg-ld"}

// String returns "gld", "sgld", "svrg-ld" or "auto".
func (m Method) String() string {
	if int(m) >= len(methodNames) {
		return fmt.Sprintf("Method(%d)", m)
	}
	return methodNames[m]
}

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a method's name.
func (m *Method) UnmarshalText(text []byte) error {
	i := slices.Index(methodNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown method %q; choose gld, sgld or svrg-ld", text)
	}
	*m = Method(i)
	return nil
}

// An estimator gives unbiased estimates of the gradient of F.
type estimator struct {
	method      Method
	sum         *fullSum
	batches     *batchDrawer
	evaluations int64 // of single terms

	epoch, age             int
	snapshot, full, before []float64
}

func newEstimator(method Method, sum *fullSum, dim, batch, epoch int, stream kernel.Stream) *estimator {
	e := &estimator{method: method, sum: sum, epoch: epoch}
	if method != GLD {
		e.batches = newBatchDrawer(sum.n, batch, stream)
	}
	if method == SVRGLD {
		e.snapshot, e.full, e.before = memory.Aligned(dim), memory.Aligned(dim), memory.Aligned(dim)
	}
	return e
}

// estimate overwrites grad, and returns the mean of the terms that it drew.
func (e *estimator) estimate(grad, x []float64) (float64, error) {
	if e.method == GLD {
		e.evaluations += int64(e.sum.n)
		return e.sum.eval(grad, x)
	}
	if e.method == SVRGLD && e.age == 0 {
		copy(e.snapshot, x)
		e.evaluations += int64(e.sum.n)
		if _, err := e.sum.eval(e.full, x); err != nil {
			return 0, err
		}
	}
	rows := e.batches.draw()
	e.sum.evaluators[0].Select(rows)
	e.evaluations += int64(rows.Len())
	value, err := e.sum.evaluators[0].Eval(grad, x)
	if e.method == SGLD || err != nil {
		return value, err
	}
	if e.age++; e.age == e.epoch {
		e.age = 0
	}
	e.evaluations += int64(rows.Len())
	_, err = e.sum.evaluators[0].Eval(e.before, e.snapshot)
	kernel.Sub(grad, grad, e.before)
	kernel.Add(grad, grad, e.full)
	return value, err
}

// A batchDrawer draws subsets of n terms, each as likely as any other.
type batchDrawer struct {
	n      int
	stream kernel.Stream
	random []uint64
	used   int      // of random
	taken  []uint64 // a bit for each term; clear between draws
	rows   []int
}

func newBatchDrawer(n, size int, stream kernel.Stream) *batchDrawer {
	buffer := bufferLength(size)
	return &batchDrawer{n, stream, make([]uint64, buffer), buffer, make([]uint64, (n+63)/64), make([]int, size)}
}

// bufferLength is how many random numbers to make at a time, when count are taken at once.
func bufferLength(count int) int {
	const worthwhile = 256
	return (max(1, worthwhile/count)*count + 15) &^ 15
}

// draw uses Floyd's algorithm, which needs one random number for each term of the batch.
func (d *batchDrawer) draw() Rows {
	rows, taken := d.rows, d.taken
	if len(rows) == d.n {
		return Rows{Count: d.n}
	}
	if d.used+len(rows) > len(d.random) {
		d.stream.Bits(d.random)
		d.used = 0
	}
	last := uint64(d.n - len(rows))
	for i, random := range d.random[d.used:][:len(rows)] {
		row, _ := bits.Mul64(random, last+1)
		row += (last - row) * (taken[row/64] >> (row % 64) & 1) // last if taken, with no branch to mispredict
		taken[row/64] |= 1 << (row % 64)
		rows[i] = int(row)
		last++
	}
	if d.used += len(rows); len(taken) <= 4*len(rows) {
		clear(taken)
	} else {
		for _, row := range rows {
			taken[uint(row)/64] = 0
		}
	}
	return Rows{List: rows}
}

// noise hands out vectors of independent standard normal numbers.
type noise struct {
	stream kernel.Stream
	buffer []float64
	used   int
	dim    int
}

func newNoise(dim int, stream kernel.Stream) *noise {
	length := bufferLength(dim)
	return &noise{stream, memory.Aligned(length), length, dim}
}

// next returns a vector that the caller may change, and that lasts until the next call.
func (z *noise) next() []float64 {
	if z.used+z.dim > len(z.buffer) {
		z.stream.Normal(z.buffer)
		z.used = 0
	}
	z.used += z.dim
	return z.buffer[z.used-z.dim : z.used]
}

// advance is the Langevin step: next = x − drift·pull + spread·shake.
func advance(next, x []float64, drift float64, pull []float64, spread float64, shake []float64) {
	kernel.Combine(next, pull, -drift, shake, spread)
	kernel.Add(next, next, x)
}

// Each chain has its own random streams, so that nothing depends on which thread runs it.
func noiseStream(seed uint64, chain int) kernel.Stream {
	return kernel.NewStream(seed, 2*uint64(chain))
}
func batchStream(seed uint64, chain int) kernel.Stream {
	return kernel.NewStream(seed, 2*uint64(chain)+1)
}
