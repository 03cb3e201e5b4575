package vm

import (
	"context"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/noise"
)

// residualsAndTurn returns what a procedure of some noise reads beside that. Either may be None.
func residualsAndTurn(n *graph.Node) (residuals, turn graph.ID) {
	if n.Op == graph.SpreadSlope {
		return graph.None, n.Args[1]
	}
	return n.Args[1], n.Args[2]
}

// noiseArguments are the inputs, and then any residuals, and any slopes of the inputs that are not 0.
func noiseArguments(g *graph.Graph, ids []graph.ID) []graph.ID {
	_, arguments := g.Noise(g.At(ids[0]).Args[0])
	for _, id := range ids {
		residuals, turn := residualsAndTurn(g.At(id))
		others := []graph.ID{residuals}
		if turn != graph.None {
			others = append(others, g.Items(turn)...)
		}
		for _, other := range others {
			if other != graph.None && !slices.Contains(arguments, other) && (other == residuals || !g.Is(other, 0)) {
				arguments = append(arguments, other)
			}
		}
	}
	return arguments
}

// A noiseResult is one that a task must find. It has places among the task's arguments, or -1 for none.
type noiseResult struct {
	graph.Node
	result    int
	residuals int
	turn      graph.ID
	slopes    []int
}

// A noisePlan has the results in an order in which those that share a turn, or scores, come together.
type noisePlan struct {
	*noise.Process
	inputs int
	wanted []noiseResult
	until  context.Context
}

func (m *Module) planNoise(e *task, _ bool) {
	g := m.Graph
	process, inputs := g.Noise(g.At(e.results[0]).Args[0])
	plan := &noisePlan{Process: process, inputs: len(inputs), until: m.Data.Until}
	for i, id := range e.results {
		residuals, turn := residualsAndTurn(g.At(id))
		t := noiseResult{Node: *g.At(id), result: i, residuals: slices.Index(e.arguments, residuals), turn: turn}
		if turn != graph.None {
			for _, slope := range g.Items(turn) {
				t.slopes = append(t.slopes, slices.Index(e.arguments, slope))
				if g.Is(slope, 0) {
					t.slopes[len(t.slopes)-1] = -1
				}
			}
		}
		plan.wanted = append(plan.wanted, t)
	}
	slices.SortStableFunc(plan.wanted, func(a, b noiseResult) int {
		return slices.Compare([]int{int(a.turn), int(a.Op), a.residuals}, []int{int(b.turn), int(b.Op), b.residuals})
	})
	e.cost = (process.Factorise + plan.costOfResults()) / float64(m.Data.All())
	e.start = func() worker { return (&noiseWorker{noisePlan: plan, known: math.NaN()}).perform }
}

// startsTurn and startsScores report whether a result is the first that needs those.
func (p *noisePlan) startsTurn(i int) bool {
	return p.wanted[i].turn != graph.None && (i == 0 || p.wanted[i-1].turn != p.wanted[i].turn)
}

func (p *noisePlan) startsScores(i int) bool {
	t := p.wanted[i]
	return t.Op == graph.Score && (i == 0 || p.wanted[i-1].Op != graph.Score || p.wanted[i-1].residuals != t.residuals)
}

func (p *noisePlan) costOfResults() (cost float64) {
	for i, t := range p.wanted {
		switch {
		case p.startsTurn(i):
			cost += p.Turn + p.Column
		case p.startsScores(i):
			cost += p.Scores
		case t.residuals >= 0 && t.Op != graph.Score:
			cost += p.Column
		}
	}
	return cost
}

// A noiseWorker carries a plan out for one machine.
type noiseWorker struct {
	*noisePlan
	// known sums up the last inputs. A factor that remembers them may be another's, so the work is counted by this, which no other goroutine sways.
	known                  float64
	slopes, scores, spares [][]float64
}

func (w *noiseWorker) perform(results, arguments [][]float64, _ setting) (work float64) {
	f, inputs := w.Borrow(), arguments[:w.inputs]
	defer w.Return(f)
	f.Factorise(w.until, inputs)
	spare := columns(&w.spares, 1, len(results[0]))[0]
	for i, t := range w.wanted {
		dst := results[t.result]
		if w.startsTurn(i) {
			f.Turn(spare, w.pickSlopes(t, arguments))
		}
		switch t.Op {
		case graph.Spread:
			f.Spreads(dst)
		case graph.Innovation:
			f.Innovations(dst, arguments[t.residuals])
		case graph.Surprisal:
			f.Innovations(dst, arguments[t.residuals])
			f.Spreads(spare)
			surprisals(dst, spare)
		case graph.SpreadSlope:
			copy(dst, spare)
		case graph.InnovationSlope:
			f.InnovationSlopes(dst, arguments[t.residuals])
		case graph.Score:
			if w.startsScores(i) {
				f.Scores(w.scoresFrom(i, results), arguments[t.residuals])
			}
		}
	}
	if w.remembers(inputs) {
		return w.costOfResults()
	}
	return w.Factorise + w.costOfResults()
}

func (w *noiseWorker) remembers(inputs [][]float64) bool {
	last := w.known
	w.known = 0
	for k := 0; k < len(inputs) && w.Remembers; k++ {
		w.known += math.Sqrt(float64(1+k)) * kernel.Sum(inputs[k])
	}
	return w.Remembers && w.known == last
}

func (w *noiseWorker) pickSlopes(t noiseResult, arguments [][]float64) [][]float64 {
	w.slopes = w.slopes[:0]
	for _, place := range t.slopes {
		w.slopes = append(w.slopes, nil)
		if place >= 0 {
			w.slopes[len(w.slopes)-1] = arguments[place]
		}
	}
	return w.slopes
}

// scoresFrom returns where to put all the scores of the residuals of a result, which is the first to want any.
func (w *noiseWorker) scoresFrom(first int, results [][]float64) [][]float64 {
	w.scores = w.scores[:0]
	for range 1 + w.inputs {
		w.scores = append(w.scores, w.spares[0][:len(results[0])])
	}
	for _, t := range w.wanted[first:] {
		if t.Op == graph.Score && t.residuals == w.wanted[first].residuals {
			w.scores[t.Ref] = results[t.result]
		}
	}
	return w.scores
}

// surprisals overwrites some innovations with their negative log densities, and spoils their spreads.
func surprisals(innovations, spreads []float64) {
	kernel.Div(innovations, innovations, spreads)
	kernel.SquareAffine(innovations, innovations, 0.5, math.Log(2*math.Pi)/2)
	kernel.Log(spreads, spreads)
	kernel.Add(innovations, innovations, spreads)
}
