package fit

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/langevin/langevin/model"
)

// draws are chains of one length. Each is one draw after another, and each of those is the parameters and then the definitions.
type draws struct {
	chains [][]float64
	width  int
}

// withDefinitions adds the definitions to draws of the parameters.
func withDefinitions(p *model.Problem, chains [][][]float64, width int) draws {
	d := draws{width: width}
	for _, chain := range chains {
		cells := make([]float64, 0, len(chain)*width)
		for _, x := range chain {
			if cells = append(cells, x...); len(x) < width {
				for _, definition := range p.Definitions(x) {
					cells = append(cells, definition.Value)
				}
			}
		}
		d.chains = append(d.chains, cells)
	}
	return d
}

// keepSome stores an evenly thinned part of the draws in the result.
func (r *Result) keepSome(d draws) {
	const mostDraws, mostNumbers = 1000, 100_000
	s, dim := r.Sampling, len(r.Parameters)
	s.Draws, r.Search.Chains = [][][]float64{}, len(d.chains)
	for _, chain := range d.chains {
		s.Length = len(chain) / d.width
		thinned := make([][]float64, min(max(min(mostDraws, mostNumbers/dim)/len(d.chains), 1), s.Length))
		for i := range thinned {
			thinned[i] = slices.Clone(chain[i*s.Length/len(thinned)*d.width:][:dim])
		}
		s.Draws = append(s.Draws, thinned)
	}
}

// saveDraws writes them as CSV, unless there are none, or there is nowhere to write to.
func (r *Result) saveDraws(to io.Writer, d draws) error {
	const worthwhile = 1 << 16
	if to == nil || d.chains == nil {
		return nil
	}
	names := []string{".chain", ".iteration", ".draw"}
	for _, p := range slices.Concat(r.Parameters, r.Definitions) {
		names = append(names, p.Name)
	}
	text, length := heading(names...), r.Sampling.Length
	for draw, last := 0, len(d.chains)*length-1; draw <= last; draw++ {
		chain, i := draw/length, draw%length
		text = strconv.AppendInt(text, int64(chain+1), 10)
		text = strconv.AppendInt(append(text, ','), int64(i+1), 10)
		text = strconv.AppendInt(append(text, ','), int64(draw+1), 10)
		if text = append(appendCells(text, d.chains[chain][i*d.width:][:d.width]...), '\n'); len(text) < worthwhile && draw < last {
			continue
		}
		if _, err := to.Write(text); err != nil {
			return fmt.Errorf("writing the draws: %w", err)
		}
		text = text[:0]
	}
	return nil
}
