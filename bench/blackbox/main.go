// Command blackbox measures how often Minimize reaches the minimum of a function without a gradient, within so many calls a dimension.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin"
)

// A function is least, at 0, at the origin. It is searched in a box of some half-width, which is moved at random.
type function struct {
	name  string
	reach float64
	at    func(x []float64) float64
}

// sum adds a term for each coordinate, which is also told its place from 0 to 1, and the next coordinate.
func sum(term func(v, place, next float64) float64) func([]float64) float64 {
	return func(x []float64) (total float64) {
		for i, v := range x {
			total += term(v, float64(i)/float64(len(x)-1), x[(i+1)%len(x)])
		}
		return total
	}
}

var (
	sphere  = sum(func(v, _, _ float64) float64 { return v * v })
	ripples = sum(func(v, _, _ float64) float64 { return math.Cos(2 * math.Pi * v) })
)

var functions = []function{
	{"sphere", 5, sphere},
	{"ellipsoid", 5, sum(func(v, place, _ float64) float64 { return math.Pow(1e4, place) * v * v })},
	{"powers", 1, sum(func(v, place, _ float64) float64 { return math.Pow(math.Abs(v), 2+4*place) })},
	{"rosenbrock", 3, sum(func(v, place, next float64) float64 { return v*v + 100*(1-math.Floor(place))*math.Pow(next-v*v-2*v, 2) })},
	{"absolute", 10, sum(func(v, _, _ float64) float64 { return math.Abs(v) })},
	{"steps", 100, sum(func(v, _, _ float64) float64 { return math.Pow(math.Round(v), 2) })},
	{"levy", 10, sum(func(v, _, next float64) float64 {
		return v*v/16*(1+10*math.Pow(math.Sin(math.Pi*next/4), 2)) + math.Pow(math.Sin(math.Pi*v/4), 2)
	})},
	{"styblinski", 8, sum(func(v, _, _ float64) float64 { return v * v * (v*v - 11.614136*v + 34.583058) / 2 })},
	{"rastrigin", 5.12, func(x []float64) float64 { return sphere(x) + 10*(float64(len(x))-ripples(x)) }},
	{"ackley", 32, func(x []float64) float64 {
		return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(sphere(x)/float64(len(x)))) - math.Exp(ripples(x)/float64(len(x)))
	}},
	{"griewank", 100, func(x []float64) float64 {
		product := 1.0
		for i, v := range x {
			product *= math.Cos(v / math.Sqrt(float64(i+1)))
		}
		return 1 + sphere(x)/4000 - product
	}},
}

// callsToReach returns how many a run takes, over the dimension, or +Inf.
func callsToReach(f function, dim int, seed uint64, rotates bool) float64 {
	const gap = 1e-6
	random, bounds, turn := rand.New(rand.NewPCG(seed, uint64(dim))), new(langevin.Bounds), mat.NewDense(dim, dim, nil)
	for range dim {
		shift := f.reach * (random.Float64() - 0.5)
		bounds.Lower, bounds.Upper = append(bounds.Lower, shift-f.reach), append(bounds.Upper, shift+f.reach)
	}
	at := f.at
	if rotates {
		var qr mat.QR
		turn.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, turn)
		qr.Factorize(turn)
		qr.QTo(turn)
		at = func(x []float64) float64 {
			var turned mat.VecDense
			turned.MulVec(turn, mat.NewVecDense(dim, x))
			return f.at(turned.RawVector().Data)
		}
	}
	r, err := langevin.Minimize(context.Background(), langevin.BlackBox(dim, at), &langevin.Options{Seed: seed, Workers: 1, Bounds: bounds, Target: new(gap)})
	switch {
	case err != nil:
		log.Fatal(err)
	case r.F <= gap:
		return float64(r.Calls) / float64(dim)
	case r.Status == langevin.Confirmed:
		log.Printf("%s in %d dimensions, seed %d, was confirmed at %g", f.name, dim, seed, r.F)
	}
	return math.Inf(1)
}

func main() {
	seeds, rotates := flag.Uint64("seeds", 3, "the runs of each function in each dimension"), flag.Bool("rotate", false, "rotate the functions as well")
	flag.Parse()
	var all []float64
	for _, f := range functions {
		first := len(all)
		for _, dim := range []int{2, 5, 10} {
			for seed := range *seeds {
				all = append(all, callsToReach(f, dim, seed, *rotates))
			}
		}
		fmt.Printf("%-11s %.0f\n", f.name, all[first:])
	}
	slices.Sort(all)
	for _, calls := range []float64{30, 100, 1000, 10000} {
		within, _ := slices.BinarySearch(all, math.Nextafter(calls, math.Inf(1)))
		fmt.Printf("within %5.0f calls a dimension: %d%%\n", calls, 100*within/len(all))
	}
}
