package model_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table"
)

const peaks = "y ~ b1*exp(-b2*x1) + b3*exp(-(x1-b4)^2/b5^2) + b6*exp(-(x1-b7)^2/b8^2)"

var peaksAt = []float64{98, 0.0105, 100, 67, 23, 72, 179, 18}

// randomTable has the columns y and x1 to xd, laid out as a file's would be.
func randomTable(tb testing.TB, n, d int, cell func(*rand.Rand) float64) *table.Table {
	random := rand.New(rand.NewPCG(1, 2))
	columns := make([]table.Column, d+1)
	for j := range columns {
		columns[j] = table.Column{Name: fmt.Sprint("x", j), Numbers: memory.Aligned(n)}
		for i := range n {
			columns[j].Numbers[i] = cell(random)
		}
	}
	columns[0].Name = "y"
	return newTable(tb, columns...)
}

func upTo250(random *rand.Rand) float64 { return 250 * random.Float64() }

func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name, text  string
		n, d, batch int
	}{
		{"peaks", peaks, 250, 1, 32},
		{"peaks", peaks, 1e6, 1, 256},
		{"sigmoid", "sigmoid(-y*dot(w, x1..x128))", 1e5, 128, 128},
		{"network", "y ~ c + sum(k=1..64, v[k]*tanh(b[k] + dot(w[k], x1..x32)))", 1e5, 32, 128},
	} {
		b.Run(fmt.Sprint(c.name, c.n), func(b *testing.B) {
			cell, start := upTo250, peaksAt
			if c.d > 1 {
				cell = (*rand.Rand).NormFloat64
			}
			p := bind(b, c.text, randomTable(b, c.n, c.d, cell))
			if _, dim := p.Size(); c.d > 1 {
				start = randomPoint(rand.New(rand.NewPCG(3, 4)), dim, 0.1)
			}
			for _, method := range []langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD} {
				b.Run(method.String(), func(b *testing.B) {
					// With no Workers given, -cpu 1,2 shows how a long gradient scales.
					chain, err := langevin.NewChain(p, langevin.ChainOptions{Method: method, StepSize: 1e-9, Beta: 1e4, Batch: c.batch, Epoch: c.n / c.batch, Start: start})
					if err == nil {
						b.ResetTimer()
						err = chain.Run(context.Background(), b.N)
					}
					if err != nil {
						b.Fatal(err)
					}
				})
			}
		})
	}
}

// race times a formula's gradient beside a plain loop, once it has seen that they agree.
func race(b *testing.B, p langevin.Objective, x []float64, plain func(grad, x []float64) float64) {
	e, grad, want := p.NewEvaluator(), make([]float64, len(x)), make([]float64, len(x))
	got, _ := e.Eval(grad, x)
	if f := plain(want, x); !near(got, f, 1e-10) || !slices.EqualFunc(grad, want, func(a, b float64) bool { return near(a, b, 1e-7) }) {
		b.Fatalf("the formula gives %g, the loop %g, or their gradients differ", got, f)
	}
	b.Run("formula", func(b *testing.B) {
		for b.Loop() {
			e.Eval(grad, x)
		}
	})
	b.Run("loop", func(b *testing.B) {
		for b.Loop() {
			plain(grad, x)
		}
	})
}

func BenchmarkLennardJones(b *testing.B) {
	const atoms = 38
	p := bind(b, `r2(i, j) = (x[i] - x[j])^2 + (y[i] - y[j])^2 + (z[i] - z[j])^2
		sum(i=1..37, sum(j=i+1..38, 4*(r2(i, j)^-6 - r2(i, j)^-3)))`, nil)
	race(b, p, randomPoint(rand.New(rand.NewPCG(1, 2)), 3*atoms, 3), func(grad, at []float64) (energy float64) {
		clear(grad)
		x, y, z := at[:atoms], at[atoms:][:atoms], at[2*atoms:][:atoms]
		gx, gy, gz := grad[:atoms], grad[atoms:][:atoms], grad[2*atoms:][:atoms]
		for i := range atoms {
			var fx, fy, fz float64
			for j := i + 1; j < atoms; j++ {
				dx, dy, dz := x[i]-x[j], y[i]-y[j], z[i]-z[j]
				inverse := 1 / (dx*dx + dy*dy + dz*dz)
				sixth := inverse * inverse * inverse
				energy += 4 * (sixth*sixth - sixth)
				force := (24 - 48*sixth) * sixth * inverse
				fx, fy, fz = fx+force*dx, fy+force*dy, fz+force*dz
				gx[j], gy[j], gz[j] = gx[j]-force*dx, gy[j]-force*dy, gz[j]-force*dz
			}
			gx[i], gy[i], gz[i] = gx[i]+fx, gy[i]+fy, gz[i]+fz
		}
		return energy
	})
}

func BenchmarkFactorisation(b *testing.B) {
	const n, users, items, rank = 73421, 2972, 1128, 4
	random := rand.New(rand.NewPCG(1, 2))
	user, item := make([]int32, n), make([]int32, n)
	y, s, d := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		user[i], item[i] = int32(i*users/n), int32(random.IntN(items))
		y[i], s[i], d[i] = math.Floor(1+5*random.Float64()), float64(user[i]), float64(item[i])
	}
	p := bind(b, "y ~ mu + sum(k=1..4, u[s,k]*v[d,k]); 1e-4*(sum(u^2) + sum(v^2))",
		newTable(b, table.Column{Name: "y", Numbers: y}, table.Column{Name: "s", Numbers: s}, table.Column{Name: "d", Numbers: d}))
	race(b, p, randomPoint(random, 1+rank*(users+items), 1), func(grad, x []float64) (f float64) {
		var sum, squares float64
		for i, value := range x[1:] {
			f, grad[1+i] = f+1e-4*value*value, 2e-4*value
		}
		for i := range n {
			ui, vi := 1+rank*int(user[i]), 1+rank*(users+int(item[i]))
			u, v, gu, gv := x[ui:ui+rank], x[vi:vi+rank], grad[ui:ui+rank], grad[vi:vi+rank]
			r := x[0] - y[i]
			for k := range rank {
				r += u[k] * v[k]
			}
			sum, squares, r = sum+r, squares+r*r, r*(2.0/n)
			for k := range rank {
				gu[k], gv[k] = gu[k]+r*v[k], gv[k]+r*u[k]
			}
		}
		grad[0] = 2 * sum / n
		return f + squares/n
	})
}
