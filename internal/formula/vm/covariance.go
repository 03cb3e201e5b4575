package vm

import (
	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/noise"
)

// pairsAtOnce keeps the slopes of their covariances in the cache.
const pairsAtOnce = 1 << 10

// CompileKernel takes over a graph whose columns are distances, and whose parameters are arguments. It also returns the nanoseconds of one covariance.
func CompileKernel(g *graph.Graph, covariance graph.ID, axes, arguments int) (newKernel func() noise.Kernel, cost float64) {
	m := &Module{Graph: g, Data: &Data{Len: pairsAtOnce, Columns: make([][]float64, axes)}, Dim: arguments}
	var distances []graph.ID
	for axis := range axes {
		distances = append(distances, g.Column(axis))
	}
	values := m.Compile(Spec{Given: distances, Lanes: []graph.ID{covariance}, Hot: true})
	slopes := m.Compile(Spec{Given: distances, Lanes: g.Jacobian(covariance, arguments, graph.Fast), Hot: true})
	return func() noise.Kernel {
		return &pairKernel{values: values.NewMachine(), slopes: slopes.NewMachine()}
	}, values.Cost(pairsAtOnce) / pairsAtOnce
}

type pairKernel struct {
	values, slopes *Machine
	batch          Batch
	given, results [][]float64
}

// each visits the results of a machine for some pairs at a time.
func (k *pairKernel) each(m *Machine, distances [][]float64, arguments []float64, visit func(first int, results [][]float64)) {
	for first, pairs := 0, len(distances[0]); first < pairs; first += pairsAtOnce {
		count := min(pairsAtOnce, pairs-first)
		k.given = k.given[:0]
		for _, column := range distances {
			k.given = append(k.given, column[first:][:count])
		}
		k.batch.Range(0, count)
		m.Give(k.given)
		results := columns(&k.results, m.program.Lanes(), count)
		m.Run(&k.batch, arguments, results)
		visit(first, results)
	}
}

func (k *pairKernel) Values(dst []float64, distances [][]float64, arguments []float64) {
	k.each(k.values, distances, arguments, func(first int, results [][]float64) { copy(dst[first:], results[0]) })
}

func (k *pairKernel) Slopes(dst []float64, distances [][]float64, arguments, direction []float64) {
	clear(dst)
	k.each(k.slopes, distances, arguments, func(first int, results [][]float64) {
		sum := dst[first:][:len(results[0])]
		for i, slopes := range results {
			kernel.AddScaled(sum, slopes, direction[i], sum)
		}
	})
}

func (k *pairKernel) Gradient(dst []float64, distances [][]float64, arguments, weights []float64) {
	clear(dst)
	k.each(k.slopes, distances, arguments, func(first int, results [][]float64) {
		for i, slopes := range results {
			dst[i] += kernel.Dot(slopes, weights[first:][:len(slopes)])
		}
	})
}
