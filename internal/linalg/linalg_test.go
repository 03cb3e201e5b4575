package linalg_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/linalg"
	"github.com/langevin/langevin/objective"
)

func TestOrthogonalise(t *testing.T) {
	v, along := []float64{3, 1, 5}, []float64{0, 0}
	linalg.Orthogonalise(v, [][]float64{{1, 1, 0}, {1, -1, 0}}, 2, along)
	if !slices.Equal(v, []float64{0, 0, 5}) || !slices.Equal(along, []float64{2, 1}) {
		t.Errorf("left %v, with multiples %v", v, along)
	}
}

func TestArrowSolvesLeastSquaresAsGonumDoes(t *testing.T) {
	const border, rows = 14, 200
	blocks, firsts := []int{1, 3, 2}, []int{border, border + 1, border + 4}
	a, random := linalg.NewArrow(border, blocks), rand.New(rand.NewPCG(1, 2))
	full := mat.NewDense(rows, a.Size(), nil)
	for row := range rows {
		var indices []int32
		var values []float64
		add := func(p int) {
			indices, values = append(indices, int32(p)), append(values, random.NormFloat64())
			full.Set(row, p, full.At(row, p)+values[len(values)-1])
		}
		for p := range border {
			add(p)
		}
		for range 2 { // the same index may come twice
			add(firsts[row%3] + random.IntN(blocks[row%3]))
		}
		if row%2 == 0 {
			gram, v := mat.NewDense(len(values), len(values), nil), mat.NewVecDense(len(values), values)
			gram.Outer(1, v, v)
			a.AddGram(indices, kernel.Matrix{Data: gram.RawMatrix().Data, Stride: len(values)})
			continue
		}
		a.AddSquares(indices, values)
		for shift := 1; shift < len(indices); shift++ {
			a.AddProducts(indices[shift:], indices, values[shift:], values)
		}
	}
	var want mat.VecDense
	if err := want.SolveVec(full.Slice(0, rows, 1, a.Size()), full.ColView(0)); err != nil {
		t.Fatal(err)
	}
	factor, x := a.NewFactor(), make([]float64, a.Size())
	factor.Factorise(a, make([]float64, a.Size()))
	factor.Solve(x)
	if !floats.EqualApprox(x[1:], want.RawVector().Data, 1e-12) {
		t.Errorf("got %v, want %v", x[1:], want.RawVector().Data)
	}
	a.SubtractProduct(x)
	for p := 1; p < a.Size(); p++ {
		if slope := *a.At(p, 0); !(math.Abs(slope) < 1e-11) {
			t.Errorf("the gradient in %d is %v at the solution", p, slope)
		}
	}
}

func TestPartition(t *testing.T) {
	var subjects, items []int32
	fitted := []int{0, 1, 2}
	for subject := range int32(70) {
		subjects, items = append(subjects, 3+subject, 3+subject), append(items, 1, 2)
		fitted = append(fitted, int(3+subject))
	}
	crossed := linalg.NewPartition(&objective.Sparsity{Dense: []int{0}, Indexed: [][]int32{items, subjects}}, fitted, len(fitted))
	if !slices.Equal(crossed.Shared, []int{0, 1, 2}) || len(crossed.Groups) != 70 {
		t.Errorf("crossed groupings gave %v", crossed)
	}
	nested := linalg.NewPartition(&objective.Sparsity{Dense: []int{0}, Indexed: [][]int32{{1, 1, 2, -1}, {3, 4, 5, 6}}}, fitted[:7], 7)
	if want := (linalg.Partition{Shared: []int{0}, Groups: [][]int{{1, 3, 4}, {2, 5}, {6}}}); !reflect.DeepEqual(nested, want) {
		t.Errorf("nested groupings gave %v, want %v", nested, want)
	}
}
