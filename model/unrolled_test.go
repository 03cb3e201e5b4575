package model

import "github.com/langevin/langevin/internal/formula/vm"

// EvalUnrolled evaluates the form without loops that the search reads, or reports that it is too long.
func (p *Problem) EvalUnrolled(grad, x []float64) (value float64, ok bool) {
	m := p.binding.Unroll(20_000)
	if m == nil {
		return 0, false
	}
	var all vm.Batch
	all.Range(0, m.Module.Data.Len)
	return m.Module.NewFunction(m.F).NewEvaluator().Eval(&all, grad, x), true
}
