//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A floor is the work that a feature cannot do without. It is timed on the spot, on one thread.
type floor []part

// A part is some work, and how many times it is needed.
type part struct {
	what  string
	times float64
	work  func()
}

func (f floor) seconds(patience time.Duration) (total float64) {
	for _, p := range f {
		total += p.times * seconds(p.work, patience/2)
	}
	return total
}

func (f floor) String() string {
	var parts []string
	for _, p := range f {
		parts = append(parts, p.what)
	}
	return strings.Join(parts, " + ")
}

// passes is a pass over n rows, repeated until it has covered so many.
func passes(covered int64, n int, pass func()) part {
	times := float64(covered) / float64(n)
	return part{fmt.Sprintf("%.0f passes", times), times, pass}
}

const block = 256

// A call runs a kernel on a block of the columns x and y. Out is scratch space.
type call func(out, x, y []float64)

func ofX(f func(out, a []float64)) call       { return func(out, x, _ []float64) { f(out, x) } }
func ofBoth(f func(out, a, b []float64)) call { return f }

var (
	spare    = memory.Aligned(block)
	halves   = column("", block, func(int) float64 { return 0.5 }).Numbers
	kernelOf = map[string]call{
		"abs": ofX(kernel.Abs), "atan": ofX(kernel.Atan), "cos": ofX(kernel.Cos), "cosh": ofX(kernel.Cosh), "digamma": ofX(kernel.Digamma),
		"erf": ofX(kernel.Erf), "erfc": ofX(kernel.Erfc), "expm1": ofX(kernel.Expm1), "lgamma": ofX(kernel.Lgamma),
		"log": ofX(kernel.Log), "log10": ofX(kernel.Log10), "log1p": ofX(kernel.Log1p), "sigmoid": ofX(kernel.Sigmoid), "sign": ofX(kernel.Sign),
		"sin": ofX(kernel.Sin), "sinh": ofX(kernel.Sinh), "softplus": ofX(kernel.Softplus), "sqrt": ofX(kernel.Sqrt), "tan": ofX(kernel.Tan), "tanh": ofX(kernel.Tanh),
		"add": ofBoth(kernel.Add), "mul": ofBoth(kernel.Mul), "less": ofBoth(kernel.Less), "min": ofBoth(kernel.Min), "atan2": ofBoth(kernel.Atan2),
		"affine":   func(out, x, _ []float64) { kernel.Affine(out, x, 0.5, 0.5) },
		"square":   func(out, x, _ []float64) { kernel.SquareAffine(out, x, 0.5, 0.5) },
		"exp":      func(out, x, _ []float64) { kernel.Exp(out, x, 1) },
		"div":      func(out, x, y []float64) { kernel.Div(out, y, x) },
		"select":   func(out, x, y []float64) { kernel.Select(out, x, x, y) },
		"faddeeva": func(out, x, _ []float64) { kernel.Faddeeva(out, spare[:len(x)], x, halves[:len(x)]) },
		"anomaly":  func(out, x, _ []float64) { kernel.TrueAnomaly(out, x, halves[:len(x)]) },
		"sum":      func(_, _, y []float64) { kernel.Sum(y) },
		"dot":      func(_, x, y []float64) { kernel.Dot(x, y) },
		"moments":  func(_, x, y []float64) { kernel.Moments(x, y, x, y) },
	}
)

// pass returns a walk down two columns that makes the named calls on each block. It has their cost, but computes nothing of use.
func pass(names string, x, y []float64) func() {
	var calls []call
	for name := range strings.FieldsSeq(names) {
		calls = append(calls, kernelOf[name])
	}
	out := memory.Aligned(block)
	return func() {
		for first := 0; first < len(x); first += block {
			end := min(first+block, len(x))
			for _, call := range calls {
				call(out[:end-first], x[first:end], y[first:end])
			}
		}
	}
}

// fresh fills new memory with so many numbers.
func fresh(cells int) part {
	return part{"new columns", 1, func() { kernel.Fill(memory.Aligned(cells), 1) }}
}

// scan reads a file through a decoder, and spends on each byte the multiply and add that a digit takes.
func scan(path string, decode func(*os.File) io.Reader) floor {
	buffer := make([]byte, 1<<16)
	return floor{{"the bytes", 1, func() {
		file := must(os.Open(path))
		defer file.Close()
		must(io.CopyBuffer(new(digits), struct{ io.Reader }{decode(file)}, buffer))
	}}}
}

func asItIs(file *os.File) io.Reader { return file }

type digits uint64

func (d *digits) Write(text []byte) (int, error) {
	value := *d
	for _, c := range text {
		value = 10*value + digits(c)
	}
	*d = value
	return len(text), nil
}

var decimal = regexp.MustCompile(`-?\d+\.\d+(e[-+]\d+)?`)

// spelling makes a copy of some output, and formats its fractions again. Of a long one it times the start.
func spelling(output []byte) part {
	start := output[:min(len(output), 1<<19)]
	var values []float64
	for _, text := range decimal.FindAll(start, -1) {
		value, _ := strconv.ParseFloat(string(text), 64) // one that is out of range is as good as any
		values = append(values, value)
	}
	var copied bytes.Buffer
	return part{"spelling the output", float64(len(output)) / float64(len(start)), func() {
		copied.Reset()
		copied.Write(start)
		var text [32]byte
		for _, value := range values {
			strconv.AppendFloat(text[:0], value, 'g', -1, 64)
		}
	}}
}
