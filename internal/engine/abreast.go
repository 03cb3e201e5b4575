package engine

import (
	"iter"
	"math"
	"slices"

	"github.com/langevin/langevin/objective"
)

// InStep runs some tasks by turns. Each is given the whole of a streamed sum as a problem of one term, and one pass serves an evaluation for each.
func (p *Problem) InStep(tasks, workers int, task func(i int, whole Problem)) {
	var turns []func() (*sharedPass, bool)
	for i := range tasks {
		next, stop := iter.Pull(func(yield func(*sharedPass) bool) {
			whole, err := Resolve(&sharedPass{grad: make([]float64, p.Dim), wait: yield}, &p.Bounds.Bounds)
			Must(err)
			task(i, whole)
		})
		defer stop()
		turns = append(turns, next)
	}
	for {
		var waiting []*sharedPass
		var points, grads [][]float64
		for _, next := range turns {
			if s, waits := next(); waits {
				waiting, points, grads = append(waiting, s), append(points, s.x), append(grads, s.grad)
			}
		}
		if waiting == nil {
			return
		}
		for i, f := range p.PassOver(points, grads, workers) {
			waiting[i].f = f
		}
	}
}

// A sharedPass is an objective that waits for the next pass, unless it is asked about its last point again.
type sharedPass struct {
	x, grad []float64
	f       float64
	wait    func(*sharedPass) bool
}

func (s *sharedPass) Size() (n, dim int)                { return 1, len(s.grad) }
func (s *sharedPass) NewEvaluator() objective.Evaluator { return s }
func (s *sharedPass) Select(Rows)                       {}

func (s *sharedPass) Eval(grad, x []float64) (float64, error) {
	if !slices.Equal(x, s.x) {
		s.x = slices.Clone(x)
		if !s.wait(s) { // a pass has failed, so the task need only end
			s.f = math.NaN()
		}
	}
	copy(grad, s.grad)
	return s.f, nil
}
