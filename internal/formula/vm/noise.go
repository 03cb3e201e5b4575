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

// A noiseTask is one result of an errand. It has places among the errand's arguments, or -1 for none.
type noiseTask struct {
	graph.Node
	result    int
	residuals int
	turn      graph.ID
	slopes    []int
}

// A noisePlan has the tasks in an order in which those that share a turn, or scores, come together.
type noisePlan struct {
	*noise.Process
	inputs int
	tasks  []noiseTask
	until  context.Context
}

func (m *Module) planNoise(e *errand, _ bool) {
	g := m.Graph
	process, inputs := g.Noise(g.At(e.results[0]).Args[0])
	plan := &noisePlan{Process: process, inputs: len(inputs), until: m.Data.Until}
	for i, id := range e.results {
		residuals, turn := residualsAndTurn(g.At(id))
		t := noiseTask{Node: *g.At(id), result: i, residuals: slices.Index(e.arguments, residuals), turn: turn}
		if turn != graph.None {
			for _, slope := range g.Items(turn) {
				t.slopes = append(t.slopes, slices.Index(e.arguments, slope))
				if g.Is(slope, 0) {
					t.slopes[len(t.slopes)-1] = -1
				}
			}
		}
		plan.tasks = append(plan.tasks, t)
	}
	slices.SortStableFunc(plan.tasks, func(a, b noiseTask) int {
		return slices.Compare([]int{int(a.turn), int(a.Op), a.residuals}, []int{int(b.turn), int(b.Op), b.residuals})
	})
	e.cost = (process.Factorise + plan.costOfTasks()) / float64(m.Data.All())
	e.start = func() performer { return (&noiseWorker{noisePlan: plan, known: math.NaN()}).perform }
}

// startsTurn and startsScores report whether a task is the first that needs those.
func (p *noisePlan) startsTurn(i int) bool {
	return p.tasks[i].turn != graph.None && (i == 0 || p.tasks[i-1].turn != p.tasks[i].turn)
}

func (p *noisePlan) startsScores(i int) bool {
	t := p.tasks[i]
	return t.Op == graph.Score && (i == 0 || p.tasks[i-1].Op != graph.Score || p.tasks[i-1].residuals != t.residuals)
}

func (p *noisePlan) costOfTasks() (cost float64) {
	for i, t := range p.tasks {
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
	for i, t := range w.tasks {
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
		return w.costOfTasks()
	}
	return w.Factorise + w.costOfTasks()
}

func (w *noiseWorker) remembers(inputs [][]float64) bool {
	last := w.known
	w.known = 0
	for k := 0; k < len(inputs) && w.Remembers; k++ {
		w.known += math.Sqrt(float64(1+k)) * kernel.Sum(inputs[k])
	}
	return w.Remembers && w.known == last
}

func (w *noiseWorker) pickSlopes(t noiseTask, arguments [][]float64) [][]float64 {
	w.slopes = w.slopes[:0]
	for _, place := range t.slopes {
		w.slopes = append(w.slopes, nil)
		if place >= 0 {
			w.slopes[len(w.slopes)-1] = arguments[place]
		}
	}
	return w.slopes
}

// scoresFrom returns where to put all the scores of the residuals of a task, which is the first to want any.
func (w *noiseWorker) scoresFrom(first int, results [][]float64) [][]float64 {
	w.scores = w.scores[:0]
	for range 1 + w.inputs {
		w.scores = append(w.scores, w.spares[0][:len(results[0])])
	}
	for _, t := range w.tasks[first:] {
		if t.Op == graph.Score && t.residuals == w.tasks[first].residuals {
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
