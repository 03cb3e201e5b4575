package fit

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/langevin/langevin/model"
)

// draws are chains of one length. Both parts are by chain, then by draw.
type draws struct{ parameters, definitions [][][]float64 }

// withDefinitions adds so many definitions to draws of the parameters.
func withDefinitions(p *model.Problem, chains [][][]float64, count int) draws {
	d := draws{parameters: chains}
	for _, chain := range chains {
		values, cells := make([][]float64, len(chain)), make([]float64, 0, count*len(chain))
		for i := 0; i < len(chain) && count > 0; i++ {
			for _, definition := range p.Definitions(chain[i]) {
				cells = append(cells, definition.Value)
			}
			values[i] = cells[i*count:][:count]
		}
		d.definitions = append(d.definitions, values)
	}
	return d
}

// keepSome stores an evenly thinned part of the draws in the result.
func (r *Result) keepSome(d draws) {
	const mostDraws, mostNumbers, fewestDraws = 1000, 100_000, 40 // the last for a model that is only good for its predictions
	s, dim := &r.Sampling, len(r.Parameters)
	s.Draws, r.Search.Chains = [][][]float64{}, len(d.parameters)
	kept := min(mostDraws, mostNumbers/dim)
	if s.OnPredictions {
		kept = max(kept, fewestDraws)
	}
	for _, chain := range d.parameters {
		s.Length = len(chain)
		thinned := make([][]float64, min(max(kept/len(d.parameters), 1), s.Length))
		for i := range thinned {
			thinned[i] = slices.Clone(chain[i*s.Length/len(thinned)]) // so that the rest can be freed
		}
		s.Draws = append(s.Draws, thinned)
	}
}

// saveDraws writes them as CSV, unless there are none, or there is nowhere to write to.
func (r *Result) saveDraws(to io.Writer, d draws) error {
	const worthwhile = 1 << 16
	if to == nil || d.parameters == nil {
		return nil
	}
	names := []string{".chain", ".iteration", ".draw"}
	for _, p := range slices.Concat(r.Parameters, r.Definitions) {
		names = append(names, p.Name)
	}
	text, length := heading(names...), r.Sampling.Length
	for draw, last := 0, len(d.parameters)*length-1; draw <= last; draw++ {
		chain, i := draw/length, draw%length
		text = strconv.AppendInt(text, int64(chain+1), 10)
		text = strconv.AppendInt(append(text, ','), int64(i+1), 10)
		text = strconv.AppendInt(append(text, ','), int64(draw+1), 10)
		text = appendCells(appendCells(text, d.parameters[chain][i]...), d.definitions[chain][i]...)
		if text = append(text, '\n'); len(text) < worthwhile && draw < last {
			continue
		}
		if _, err := to.Write(text); err != nil {
			return fmt.Errorf("writing the draws: %w", err)
		}
		text = text[:0]
	}
	return nil
}

// A drawSheet is a CSV file with a line for each stored draw, to which columns are added one by one.
type drawSheet struct {
	names []string
	lines [][]byte
}

func (r *Result) newDrawSheet() *drawSheet {
	s := &drawSheet{names: []string{".chain", ".iteration"}}
	for chain, draws := range r.Sampling.Draws {
		for i := range draws {
			s.lines = append(s.lines, fmt.Appendf(nil, "%d,%d", chain+1, i+1))
		}
	}
	return s
}

// add appends the column of one of the table's rows.
func (s *drawSheet) add(name string, row int, values []float64) {
	s.names = append(s.names, fmt.Sprintf("%s[%d]", name, row+1))
	for i, v := range values {
		s.lines[i] = appendCells(s.lines[i], v)
	}
}

func (s *drawSheet) write(to io.Writer) error {
	_, err := to.Write(heading(s.names...))
	for i := 0; i < len(s.lines) && err == nil; i++ {
		_, err = to.Write(append(s.lines[i], '\n'))
	}
	return err
}
