package model

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// A stream is the rows that a problem's table is a sample of, and what one pass told of them.
type stream struct {
	source
	ctx context.Context
	// head has a row of each combination of labels, so that every block lays the parameters out alike. It is nil if none is needed.
	head *table.Table
	notes
}

// A source of rows is files that are read here, or a cluster.
type source interface {
	Passes() int
	// count has a tally count all the rows, of which p has a sample. It returns the head and those to keep, or nil if there are none.
	count(p *Problem, t objective.Tally, keep []int) (*table.Table, error)
}

// notes are what the first pass learns of some rows.
type notes struct {
	Rows, Dropped int
	Lines         []table.Place // the first of those dropped
	Summaries     map[int]Summary
	// WhyEmpty says why some block had no row that counts.
	WhyEmpty string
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
	if err := m.checkStreamable(); err != nil {
		return nil, err
	}
	s := &stream{source: files{rows}, ctx: ctx}
	sample, firsts, err := rows.Sample(ctx, func(block *table.Table) (table.Choice, error) {
		choice, own, err := m.survey(block)
		s.join(own)
		return choice, err
	})
	if err != nil {
		return nil, err
	}
	return m.bindSample(s, sample, firsts)
}

func (m *Model) checkStreamable() error {
	if m.source.JoinsRows() {
		return engine.NeedsAllRows("a model whose rows depend on one another")
	}
	return nil
}

// survey finds the rows of a block that count, and takes notes on them.
func (m *Model) survey(block *table.Table) (choice table.Choice, n notes, err error) {
	p, err := m.chooseIn(block)
	if p != nil {
		n.Dropped, n.Lines = len(p.dropped), p.dropped[:min(len(p.dropped), mostLines)]
	}
	switch {
	case errors.Is(err, ErrNoRows):
		n.WhyEmpty = err.Error()
		return table.Choice{Rows: []int{}}, n, nil
	case err != nil:
		return choice, n, err
	case p.seen != nil:
		return choice, n, engine.NeedsAllRows("a model with doses or jumps")
	}
	n.Rows, n.Summaries = p.table.Len(), map[int]Summary{}
	for _, place := range p.needs.Numbers {
		values, _ := p.table.Numbers(place) // choosing the rows has read them
		n.Summaries[place] = summarise(values)
	}
	responses := p.numericResponses()
	predictors := slices.DeleteFunc(slices.Clone(p.needs.Numbers), func(place int) bool {
		return slices.Contains(responses, place) || place >= len(block.Names())
	})
	return table.Choice{Rows: p.origins, Labelled: p.needs.Labels, Spread: predictors, Responses: responses}, n, nil
}

// numericResponses returns their places.
func (p *Problem) numericResponses() []int {
	responses := lower.BlanksIn(p.header, p.model.source).Responses
	var places []int
	for _, place := range p.needs.Numbers {
		if slices.Contains(responses, place) && p.header.Names[place] != syntax.RowNumber {
			places = append(places, place)
		}
	}
	return places
}

// mostLines limits those that are kept of the rows dropped.
const mostLines = 100

func (n *notes) join(next notes) {
	n.Rows, n.Dropped, n.WhyEmpty = n.Rows+next.Rows, n.Dropped+next.Dropped, cmp.Or(next.WhyEmpty, n.WhyEmpty)
	n.Lines = append(n.Lines, next.Lines[:min(len(next.Lines), mostLines-len(n.Lines))]...)
	if n.Summaries == nil {
		n.Summaries = next.Summaries
		return
	}
	for place, summary := range next.Summaries {
		n.Summaries[place] = n.Summaries[place].join(summary)
	}
}

// bindSample takes a sample that is nil if no row counts. Firsts lists the rows of the head.
func (m *Model) bindSample(s *stream, sample *table.Table, firsts []int) (*Problem, error) {
	if sample == nil {
		return nil, emptyError{errors.New(s.WhyEmpty)}
	}
	p, err := m.choose(sample)
	if err != nil {
		return nil, err
	}
	p.whole, p.stream = s.Rows, s
	if err := p.lower(); err != nil {
		return nil, err
	}
	if p.binding.IsBoundedByRows() {
		return nil, engine.NeedsAllRows("a distribution whose limits are fitted")
	}
	if p.binding.CountsClasses() { // which the greatest response does
		for _, place := range p.numericResponses() {
			values, _ := sample.Numbers(place) // choosing the rows has read them
			firsts = append(firsts, slices.Index(values, s.Summaries[place].Greatest))
		}
	}
	if firsts != nil {
		s.head = sample.Subset(firsts)
	}
	return p.prepare(), nil
}

// IsStreamed reports whether the problem came from BindStream or BindCluster.
func (p *Problem) IsStreamed() bool { return p.stream != nil }

// OfSample returns the problem of the rows that a streamed one holds, by themselves.
func (p *Problem) OfSample() (*Problem, error) {
	sample := *p
	sample.whole, sample.stream = 0, nil
	return sample.lowerAgain()
}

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
		return p.stream.Dropped
	}
	return len(p.dropped)
}

// Summary returns that of a column which the model reads as numbers, over all the rows that count.
func (p *Problem) Summary(place int) Summary {
	if p.stream != nil {
		return p.stream.Summaries[place]
	}
	values, _ := p.table.Numbers(place) // binding has read them
	return summarise(values)
}

// Pass has a tally count all the rows that count, as some rows of one *Problem after another. A table in memory is one part, which is p itself.
func (p *Problem) Pass(t objective.Tally) error {
	if p.stream == nil {
		t.Add(p, langevin.Rows{Count: p.Rows()})
		return nil
	}
	_, err := p.stream.count(p, t, nil)
	return err
}

func (p *Problem) describeWhole() *objective.Whole {
	if p.stream == nil {
		return nil
	}
	return &objective.Whole{N: p.whole, Pass: func(t objective.Tally, keep []int) (objective.Objective, error) {
		rows, err := p.stream.count(p, t, keep)
		if rows == nil {
			return nil, err
		}
		kept, err := p.model.chooseIn(rows)
		if err != nil {
			return nil, err
		}
		return kept, p.likeness().bind(kept)
	}}
}

// files are a source that this process reads.
type files struct{ *table.Stream }

func (f files) count(p *Problem, t objective.Tally, keep []int) (*table.Table, error) {
	like := p.likeness()
	return f.Keep(p.stream.ctx, p.stream.head, keep, func(block *table.Table) (table.Choice, error) { return like.count(p.model, block, t) })
}

// A likeness is what a block must know of the sample's problem, to be bound as that is.
type likeness struct {
	Whole, Head   int // rows
	RelativeSigma bool
	Treatment     lower.Treatment
	Parameters    []string

	template *lower.Template // from the last block
}

func (p *Problem) likeness() *likeness {
	like := &likeness{Whole: p.whole, RelativeSigma: p.relativeSigma, Treatment: p.treatment, Parameters: p.Parameters()}
	if p.stream.head != nil {
		like.Head = p.stream.head.Len()
	}
	return like
}

// count has a tally count a block, but for its head, and returns the rows that count.
func (like *likeness) count(m *Model, block *table.Table, t objective.Tally) (table.Choice, error) {
	part, err := m.chooseIn(block)
	if errors.Is(err, ErrNoRows) {
		return table.Choice{Rows: []int{}}, nil
	} else if err != nil {
		return table.Choice{}, err
	}
	if rows := part.table.Len() - like.Head; rows > 0 {
		if err = like.bind(part); err == nil {
			t.Add(part, langevin.Rows{First: like.Head, Count: rows})
		}
	}
	return table.Choice{Rows: part.origins}, err
}

// bind completes a problem whose rows have been chosen.
func (like *likeness) bind(part *Problem) (err error) {
	part.whole, part.relativeSigma, part.treatment = like.Whole, like.RelativeSigma, like.Treatment
	if like.template, err = part.lowerBy(like.template); err != nil {
		return err
	}
	if !slices.Equal(part.Parameters(), like.Parameters) {
		return engine.NeedsAllRows("a model whose parameters depend on the values in the rows")
	}
	part.prepare()
	return nil
}
