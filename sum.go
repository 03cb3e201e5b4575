package langevin

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
)

// A fullSum evaluates all the terms of an objective. It cuts a long sum into pieces
// that depend only on its size, and adds them in order, so that the result is the
// same on any number of workers.
type fullSum struct {
	n          int
	evaluators []Evaluator
	pieces     []piece
	helpers    []func() // made once, so that starting one allocates nothing

	x        []float64
	wantGrad bool
	next     atomic.Int32
	running  sync.WaitGroup
}

type piece struct {
	rows  Rows
	value float64
	grad  []float64
	err   error
}

func workersOr(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}

// pieceCount is 1 unless the pieces are worth waking a thread for, and long beside their gradients.
func pieceCount(n, dim int) int {
	const longSum, shortestPiece, mostPieces = 1 << 16, 1 << 13, 64
	if n < longSum {
		return 1
	}
	return max(1, min(n/max(shortestPiece, 2*dim), mostPieces)&^1)
}

func newFullSum(newEvaluator func() Evaluator, n, dim, workers int) *fullSum {
	count := pieceCount(n, dim)
	s := &fullSum{n: n}
	for range min(workersOr(workers), count) {
		e := newEvaluator()
		s.evaluators = append(s.evaluators, e)
		s.helpers = append(s.helpers, func() { s.work(e); s.running.Done() })
	}
	length := (n/count + 7) &^ 7 // keeps each piece's columns aligned
	for first := 0; count > 1 && first < n; first += length {
		if len(s.pieces) == count-1 {
			length = n - first
		}
		s.pieces = append(s.pieces, piece{rows: Rows{First: first, Count: length}, grad: memory.Aligned(dim)})
	}
	return s
}

func (s *fullSum) eval(grad, x []float64) (float64, error) {
	if s.pieces == nil {
		s.evaluators[0].Select(Rows{Count: s.n})
		return s.evaluators[0].Eval(grad, x)
	}
	s.x, s.wantGrad = x, grad != nil
	s.next.Store(0)
	for _, helper := range s.helpers[1:] {
		s.running.Add(1)
		go helper()
	}
	s.work(s.evaluators[0])
	s.running.Wait()

	clear(grad)
	var value float64
	var err error
	for i := range s.pieces {
		p := &s.pieces[i]
		share := float64(p.rows.Count) / float64(s.n)
		value += share * p.value
		kernel.AddScaled(grad, p.grad, share, grad)
		err = cmp.Or(err, p.err)
	}
	return value, err
}

func (s *fullSum) work(e Evaluator) {
	for i := s.next.Add(1) - 1; int(i) < len(s.pieces); i = s.next.Add(1) - 1 {
		s.pieces[i].err = s.evalPiece(e, &s.pieces[i])
	}
}

func (s *fullSum) evalPiece(e Evaluator, p *piece) (err error) {
	defer guard(&err)
	var grad []float64
	if s.wantGrad {
		grad = p.grad
	}
	e.Select(p.rows)
	p.value, err = e.Eval(grad, s.x)
	return err
}
