package fit

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/diagnose"
	"github.com/langevin/langevin/model"
)

// Marginal summarises the draws of one parameter or definition.
// The Parameter that holds it has their median, standard deviation, and 2.5% and 97.5% quantiles.
type Marginal struct {
	Mean Number `json:"mean"`
	SD   Number `json:"sd"`
	// Q5 and Q95 are the 5% and 95% quantiles.
	Q5      Number `json:"q5"`
	Q95     Number `json:"q95"`
	RHat    Number `json:"rhat"`
	BulkESS Number `json:"ess_bulk"`
	TailESS Number `json:"ess_tail"`
	MCSE    Number `json:"mcse"`
}

// Sampling describes a set of draws.
type Sampling struct {
	// Reason says why the status is not confirmed.
	Reason string `json:"reason,omitempty"`
	// Length is the number of draws in each chain, before thinning. It is 0 if the posterior is improper.
	Length      int `json:"length"`
	Divergences int `json:"divergences"`
	// Adjusted says that the chains had a Metropolis step, which accepted a share Acceptance of their moves.
	Adjusted   bool   `json:"adjusted"`
	Acceptance Number `json:"acceptance"`
	// Aligned says that the model has interchangeable terms, which each draw has in order.
	Aligned bool `json:"aligned,omitempty"`
	// Modes lists those with real mass, if there is more than one.
	Modes []Mode `json:"modes,omitempty"`
	// Draws is an evenly thinned part of them, by chain, then by draw, then in the order of the parameters.
	Draws [][][]float64 `json:"draws"`
}

// Mode is a peak of the posterior, and the share of the draws that lie around it.
type Mode struct {
	Weight float64 `json:"weight"`
	// Values are in the order of the result's parameters.
	Values []float64 `json:"values"`
}

// The codes that only Sample gives.
const (
	Improper    Code = "improper"    // the posterior has infinite mass
	Divergences Code = "divergences" // some moves were too unstable to follow
)

// SampleOptions are all optional.
type SampleOptions struct {
	// Sampler steers langevin.Sample.
	Sampler langevin.SampleOptions
	// Save, if set, gets all the draws as CSV: .chain, .iteration, .draw, the parameters and the definitions.
	Save io.Writer
}

// Sample draws from the posterior of a problem, whose model must be compiled with the option Posterior,
// or from exp(−βF) if Beta is set. Nil options work. If ctx ends first, it returns ctx's error with the draws so far, if any.
func Sample(ctx context.Context, p *model.Problem, opts *SampleOptions) (*Result, error) {
	if opts == nil {
		opts = &SampleOptions{}
	}
	switch setup := p.Model().Options(); {
	case opts.Sampler.Beta == 0 && setup.Loss != model.Squares:
		return nil, errors.New("a robust loss has no posterior; for heavy tails, write y ~ student_t(4, …, sigma)")
	case opts.Sampler.Beta == 0 && p.Kind() == model.LeastSquares:
		return nil, errors.New("a sum of squares has no posterior; compile the model with the option Posterior, or set Beta")
	case setup.Loss != model.Squares && setup.Scale == 0:
		return nil, errors.New("to be sampled, a robust loss needs its scale")
	}
	posterior, err := langevin.Sample(ctx, p, &opts.Sampler)
	if posterior == nil {
		return nil, err
	}
	r := newResult("sample", p, posterior.Best)
	r.Status, r.Sampling = posterior.Status, newSampling(posterior)
	r.Search = Search{Method: posterior.Method, Batch: posterior.Batch, Epoch: posterior.Epoch, StepSize: posterior.StepSize, Beta: Number(posterior.Beta),
		Seed: opts.Sampler.Seed, Chains: len(posterior.Draws), Steps: posterior.Steps, GradientEvaluations: posterior.GradientEvaluations, Seconds: posterior.Elapsed.Seconds()}
	r.warnOfDraws(posterior)
	derived := derive(p, posterior.Draws, len(r.Definitions))
	r.summarize(posterior, derived)
	if opts.Save != nil && posterior.Draws != nil {
		if err := r.writeDraws(opts.Save, posterior.Draws, derived); err != nil {
			return nil, fmt.Errorf("writing the draws: %w", err)
		}
	}
	return r, err
}

func newSampling(posterior *langevin.Posterior) *Sampling {
	const mostDraws, mostNumbers = 1000, 100_000
	s := &Sampling{Reason: posterior.Reason, Divergences: posterior.Divergences, Adjusted: posterior.Method == 0,
		Acceptance: Number(posterior.Acceptance), Aligned: posterior.Aligned, Draws: [][][]float64{}}
	for _, chain := range posterior.Draws {
		s.Length = len(chain)
		thinned := make([][]float64, min(max(min(mostDraws, mostNumbers/len(chain[0]))/len(posterior.Draws), 1), s.Length))
		for i := range thinned {
			thinned[i] = chain[i*s.Length/len(thinned)]
		}
		s.Draws = append(s.Draws, thinned)
	}
	if len(posterior.Modes) > 1 {
		for _, m := range posterior.Modes {
			s.Modes = append(s.Modes, Mode{m.Weight, m.X})
		}
	}
	return s
}

func (r *Result) warnOfDraws(posterior *langevin.Posterior) {
	var names []string
	for _, slot := range posterior.Improper {
		names = append(names, r.Parameters[slot].Name)
	}
	if names != nil {
		r.warn(Improper, names, "the posterior is improper, so it has no summary; a prior or bounds on %s would give it one", list(names))
	}
	if count := posterior.Divergences; count > 0 {
		r.warn(Divergences, nil, "%d %s; if the model has a hierarchy, write each effect as a mean plus a scale times z, with z ~ normal(0, 1)",
			count, pick(count, "move diverged", "moves diverged"))
	}
}

// derive returns each definition at every draw, with the chains end to end.
func derive(p *model.Problem, draws [][][]float64, count int) [][]float64 {
	derived := make([][]float64, count)
	if count == 0 {
		return nil
	}
	for _, chain := range draws {
		for _, x := range chain {
			for k, d := range p.Definitions(x) {
				derived[k] = append(derived[k], d.Value)
			}
		}
	}
	return derived
}

func (r *Result) summarize(posterior *langevin.Posterior, derived [][]float64) {
	if posterior.Draws == nil {
		for _, group := range [...][]Parameter{r.Parameters, r.Definitions} {
			for i := range group {
				group[i].describe(diagnose.Unknown())
			}
		}
		return
	}
	for i, m := range posterior.Marginals {
		r.Parameters[i].describe(diagnose.Marginal(m))
	}
	if derived != nil {
		summarizer := diagnose.NewSummarizer(len(posterior.Draws), r.Sampling.Length)
		for k, column := range derived {
			r.Definitions[k].describe(summarizer.Summarize(column))
		}
	}
}

func (p *Parameter) describe(m diagnose.Marginal) {
	p.Value, p.Stderr, p.Lower, p.Upper = Number(m.Median), Number(m.SD), Number(m.Q025), Number(m.Q975)
	p.Marginal = &Marginal{Mean: Number(m.Mean), SD: Number(m.SD), Q5: Number(m.Q05), Q95: Number(m.Q95),
		RHat: Number(m.RHat), BulkESS: Number(m.BulkESS), TailESS: Number(m.TailESS), MCSE: Number(m.MCSE)}
}

func (r *Result) writeDraws(to io.Writer, draws [][][]float64, derived [][]float64) error {
	w, record := csv.NewWriter(to), []string{".chain", ".iteration", ".draw"}
	for _, group := range [...][]Parameter{r.Parameters, r.Definitions} {
		for _, p := range group {
			record = append(record, p.Name)
		}
	}
	add := func(v float64) { record = append(record, strconv.FormatFloat(v, 'g', -1, 64)) }
	w.Write(record) // an error stays with w
	for c, chain := range draws {
		for i, x := range chain {
			draw := c*len(chain) + i
			record = append(record[:0], strconv.Itoa(c+1), strconv.Itoa(i+1), strconv.Itoa(draw+1))
			for _, v := range x {
				add(v)
			}
			for _, column := range derived {
				add(column[draw])
			}
			if err := w.Write(record); err != nil {
				return err
			}
		}
	}
	w.Flush()
	return w.Error()
}
