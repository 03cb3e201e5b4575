package local

import (
	"sync"

	"github.com/langevin/langevin/objective"
)

// A Pool hands the Jacobians of one problem on from chain to chain, so that a worker makes its machines and columns once. It is safe to share.
type Pool struct {
	mutex sync.Mutex
	idle  map[*objective.Form][]*Jacobian
}

// A restarter is a probe that may be able to forget all that it has done, its work included.
// Without that, a chain's way would depend on which chains its worker had run.
type restarter interface {
	Restart() (isAsNew bool)
}

// Take returns one with no rows selected.
func (p *Pool) Take(form *objective.Form, dim int) *Jacobian {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	idle := p.idle[form]
	if len(idle) == 0 {
		return NewJacobian(form, form.NewProbe(), dim)
	}
	p.idle[form] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// Return takes over some that are no longer used.
func (p *Pool) Return(jacobians ...*Jacobian) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.idle == nil {
		p.idle = map[*objective.Form][]*Jacobian{}
	}
	for _, j := range jacobians {
		if r, ok := j.Probe.Residuals.(restarter); ok && r.Restart() {
			p.idle[j.form] = append(p.idle[j.form], j)
		}
	}
}
