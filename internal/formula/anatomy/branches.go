package anatomy

import (
	"slices"
	"sync"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/vm"
	"github.com/langevin/langevin/objective"
)

// branched returns a form's Branched, or nil unless it has a few kinks.
func (b *body) branched() func() *objective.Form {
	const mostKinks = 16
	if !b.form.Kinked || b.hasProcedures {
		return nil
	}
	residuals, switches := b.g.Branch(b.residuals...)
	if switches = slices.Compact(slices.Sorted(slices.Values(switches))); switches == nil || len(switches) > mostKinks {
		return nil
	}
	return sync.OnceValue(func() *objective.Form {
		held := &body{analysis: b.analysis, roots: roots{residuals: residuals}, extras: b.extras, given: switches}
		held.form = &objective.Form{Statements: b.form.Statements, Extras: b.form.Extras, Fitted: b.form.Fitted, Size: b.form.Size, Magnitudes: b.form.Magnitudes}
		b.Module.Inspect(func(*graph.Graph) {
			held.findLinear()
			held.full, held.linear = held.newSystem(held.form.Fitted), held.newSystem(held.form.Linear)
		})
		program := b.Module.Lazy(func() vm.Spec { return vm.Spec{Lanes: switches} })
		held.form.NewProbe = func() objective.Probe {
			return objective.Probe{Residuals: &branches{held.startProbe(), vm.Runner{Program: program}}}
		}
		return held.form
	})
}

type branches struct {
	*probe
	switches vm.Runner
}

func (p *branches) Switches(x []float64) [][]float64 {
	for i := range p.given {
		p.buffer(&p.inputs, i)
	}
	p.switches.Machine().Run(&p.batch, x, p.inputs)
	return p.inputs
}
