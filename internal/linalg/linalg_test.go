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

// crossed returns rows that each join a member of one grouping to some of another, which lie within a reach of each other.
func crossed(random *rand.Rand, first, second, reach int) (members [][]int32, rows []int) {
	members = make([][]int32, 3)
	for row := range 3 * first {
		home := row / 3 * second / first
		members[0] = append(members[0], int32(row/3))
		for k := 1; k <= 2; k++ {
			members[k] = append(members[k], int32(first+(home+random.IntN(reach))%second))
		}
		rows = append(rows, row)
	}
	return members, rows
}

func TestSupernodalAgreesWithADenseFactor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][3]int{{20, 5, 5}, {200, 90, 90}, {300, 260, 4}, {400, 330, 25}} {
		members, rows := crossed(random, shape[0], shape[1], shape[2])
		c := linalg.Components(members, rows, shape[0]+shape[1])[0]
		cells, dense := make([]float64, c.Cells), mat.NewSymDense(c.Size, nil)
		var pairs [][2]int
		for _, row := range c.Rows {
			v := mat.NewVecDense(c.Size, nil)
			var own []int
			for _, column := range members {
				own = append(own, slices.Index(c.Slots, int(column[row])))
				v.SetVec(own[len(own)-1], random.NormFloat64())
			}
			dense.SymRankOne(dense, 1, v)
			pairs = append(pairs, [2]int{own[0], own[1]}, [2]int{own[0], own[2]}, [2]int{own[1], own[2]})
		}
		v := make([]float64, c.Size)
		for i := range v {
			dense.SetSym(i, i, dense.At(i, i)+1)
			v[i], pairs = random.NormFloat64(), append(pairs, [2]int{i, i})
		}
		for _, pair := range pairs {
			cells[c.Cell(pair[0], pair[1])] = dense.At(pair[0], pair[1])
		}
		var whole mat.Cholesky
		var solved mat.VecDense
		var inverse mat.SymDense
		if !whole.Factorize(dense) || whole.SolveVecTo(&solved, mat.NewVecDense(c.Size, v)) != nil || whole.InverseTo(&inverse) != nil {
			t.Fatal("the dense matrix has no factor")
		}
		if got := 2 * c.Factor(cells); !(math.Abs(got-whole.LogDet()) < 1e-9) {
			t.Errorf("%v: the log determinant is %v, want %v", shape, got, whole.LogDet())
		}
		c.Solve(cells, v)
		if !floats.EqualApprox(v, solved.RawVector().Data, 1e-10) {
			t.Errorf("%v: the solution differs", shape)
		}
		selected := make([]float64, c.Cells)
		c.Invert(selected, cells, new([]float64))
		for _, pair := range pairs {
			if got, want := selected[c.Cell(pair[0], pair[1])], inverse.At(pair[0], pair[1]); !(math.Abs(got-want) < 1e-10) {
				t.Fatalf("%v: the inverse has %v at %v, want %v", shape, got, pair, want)
			}
		}
		if isLocal := shape[2] < 10 && shape[1] > 100; isLocal && c.Cells > shape[1]*shape[1]/4 {
			t.Errorf("%v: the factor has %d cells", shape, c.Cells)
		}
	}
}

func TestAbreastAgreesWithGonum(t *testing.T) {
	const size, count, indefinite = 3, 19, 5
	random := rand.New(rand.NewPCG(1, 2))
	var matrices, v []float64
	for k := range count {
		for i := range size * size {
			matrices = append(matrices, random.Float64())
			if i%(size+1) == 0 && k != indefinite {
				matrices[len(matrices)-1] += size
			} else if i%(size+1) == 0 {
				matrices[len(matrices)-1] -= size
			}
		}
		v = append(v, random.Float64(), random.Float64(), random.Float64())
	}
	var a linalg.Abreast
	factors, inverses, logRoots, solved := slices.Clone(matrices), slices.Clone(matrices), make([]float64, count), slices.Clone(v)
	a.Resize(size, count)
	a.Factor(factors, logRoots, matrices)
	a.Solve(solved, v)
	a.Invert(inverses)
	for k := range count {
		own := mat.NewDense(size, size, matrices[k*size*size:][:size*size])
		var whole mat.Cholesky
		if !whole.Factorize(mat.NewSymDense(size, mat.DenseCopyOf(own.T()).RawMatrix().Data)) {
			if !math.IsNaN(logRoots[k]) {
				t.Errorf("matrix %d has no factor, but a log root of %v", k, logRoots[k])
			}
			continue
		}
		var want mat.VecDense
		var inverse mat.SymDense
		if whole.SolveVecTo(&want, mat.NewVecDense(size, v[k*size:][:size])) != nil || whole.InverseTo(&inverse) != nil {
			t.Fatal("the matrix is singular")
		}
		got := slices.Concat(solved[k*size:][:size], []float64{2 * logRoots[k], inverses[k*size*size+2*size], inverses[k*size*size+size+1]})
		if !floats.EqualApprox(got, append(want.RawVector().Data, whole.LogDet(), inverse.At(2, 0), inverse.At(1, 1)), 1e-12) {
			t.Errorf("matrix %d gives %v", k, got)
		}
	}
}
