package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// A stream is the rows that a problem's table is a sample of, and what one pass told of them.
type stream struct {
	*table.Stream
	ctx context.Context
	// head has a row of each combination of labels, so that every block lays the parameters out alike. It is nil if there are no labels.
	head      *table.Table
	rows      int
	dropped   int
	lines     []int // the first of those
	summaries map[int]Summary
}

// A Summary sums up a column of numbers.
type Summary struct{ Sum, Squares, Least, Greatest float64 }

func summarise(values []float64) Summary {
	least, greatest := rank.Extremes(values)
	return Summary{kernel.Sum(values), kernel.Dot(values, values), least, greatest}
}

func (s Summary) join(other Summary) Summary {
	return Summary{s.Sum + other.Sum, s.Squares + other.Squares, min(s.Least, other.Least), max(s.Greatest, other.Greatest)}
}

// BindStream is Bind for a table that need not fit in memory, and must have been opened with the model's Select. It reads that once.
// The problem holds a sample, which is what its evaluators and its Table have. A search or a fit explores that, and then finishes on all
// the rows, by a few more passes, which ctx can end too.
func (m *Model) BindStream(ctx context.Context, rows *table.Stream) (*Problem, error) {
	if m.source.JoinsRows() {
		return nil, engine.NeedsAllRows("a model whose rows depend on one another")
	}
	s := &stream{Stream: rows, ctx: ctx, summaries: map[int]Summary{}}
	var noRows error
	sample, firsts, err := rows.Sample(ctx, func(block *table.Table) (table.Choice, error) {
		p, err := m.chooseIn(block)
		if errors.Is(err, ErrNoRows) {
			noRows = err
			s.noteDropped(p)
			return table.Choice{Rows: []int{}}, nil
		} else if err != nil {
			return table.Choice{}, err
		}
		if p.seen != nil {
			return table.Choice{}, engine.NeedsAllRows("a model with doses or jumps")
		}
		s.note(p)
		responses := lower.BlanksIn(p.header, m.source).Responses
		predictors := slices.DeleteFunc(slices.Clone(p.needs.Numbers), func(place int) bool {
			return slices.Contains(responses, place) || place >= len(block.Names())
		})
		return table.Choice{Rows: p.origins, Labelled: p.needs.Labels, Spread: predictors}, nil
	})
	if sample == nil {
		return nil, cmp.Or(err, noRows)
	}
	if firsts != nil {
		s.head = sample.Subset(firsts)
	}
	p, err := m.choose(sample)
	if err != nil {
		return nil, err
	}
	p.whole, p.stream = s.rows, s
	if err := p.lower(); err != nil {
		return nil, err
	}
	if p.binding.IsBoundedByRows() {
		return nil, engine.NeedsAllRows("a distribution whose limits are fitted")
	}
	return p.prepare(), nil
}

func (s *stream) noteDropped(block *Problem) {
	const mostLines = 100
	s.dropped += len(block.dropped)
	s.lines = append(s.lines, block.dropped[:min(len(block.dropped), mostLines-len(s.lines))]...)
}

func (s *stream) note(block *Problem) {
	s.noteDropped(block)
	s.rows += block.table.Len()
	for _, place := range block.needs.Numbers {
		values, _ := block.table.Numbers(place) // choosing the rows has read them
		known, isKnown := s.summaries[place]
		if !isKnown {
			known = Summary{Least: math.Inf(1), Greatest: math.Inf(-1)}
		}
		s.summaries[place] = known.join(summarise(values))
	}
}

// IsStreamed reports whether the problem came from BindStream.
func (p *Problem) IsStreamed() bool { return p.stream != nil }

// Passes counts the times that its stream has been read, or is 0.
func (p *Problem) Passes() int {
	if p.stream == nil {
		return 0
	}
	return p.stream.Passes()
}

// Rows counts those that have a term. It is the problem's Size, unless that is streamed.
func (p *Problem) Rows() int { return p.binding.Looped.Module.Data.Terms() }

// DroppedCount counts the rows that were left out for a missing value. Of a stream, Dropped has only the first.
func (p *Problem) DroppedCount() int {
	if p.stream != nil {
		return p.stream.dropped
	}
	return len(p.dropped)
}

// Summary returns that of a column which the model reads as numbers, over all the rows that count.
func (p *Problem) Summary(place int) Summary {
	if p.stream != nil {
		return p.stream.summaries[place]
	}
	values, _ := p.table.Numbers(place) // binding has read them
	return summarise(values)
}

// EachPart visits all the rows that count, as some rows of one problem after another. A table in memory is one part, which is p itself.
func (p *Problem) EachPart(visit func(part *Problem, rows langevin.Rows)) error {
	if p.stream == nil {
		visit(p, langevin.Rows{Count: p.Rows()})
		return nil
	}
	var template *lower.Template
	head := 0
	if p.stream.head != nil {
		head = p.stream.head.Len()
	}
	return p.stream.Each(p.stream.ctx, p.stream.head, func(block *table.Table) error {
		part, err := p.model.chooseIn(block)
		if errors.Is(err, ErrNoRows) || err == nil && part.table.Len() == head {
			return nil
		} else if err != nil {
			return err
		}
		part.whole, part.relativeSigma, part.treatment = p.whole, p.relativeSigma, p.treatment
		if template, err = part.lowerBy(template); err != nil {
			return err
		}
		if !slices.Equal(part.Parameters(), p.Parameters()) {
			return engine.NeedsAllRows("a model whose parameters depend on the values in the rows")
		}
		visit(part.prepare(), langevin.Rows{First: head, Count: part.table.Len() - head})
		return nil
	})
}

func (p *Problem) describeWhole() *objective.Whole {
	if p.stream == nil {
		return nil
	}
	pass := func(visit func(objective.Objective, objective.Rows)) error {
		return p.EachPart(func(part *Problem, rows langevin.Rows) { visit(part, rows) })
	}
	return &objective.Whole{N: p.whole, Pass: pass}
}
