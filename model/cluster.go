package model

import (
	"context"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/wire"
	"github.com/langevin/langevin/objective"
	"github.com/langevin/langevin/table"
)

// A question is one for the parts of a cluster. It says all that they need, so that any process can answer it.
type question struct {
	Text    string
	Options Options
	// These are nil in the first pass, which wants notes.
	Like  *likeness
	Tally objective.Tally
}

type answer struct {
	Notes notes
	Tally objective.Tally
}

// BindCluster is BindStream for a table whose parts lie in other processes, which must answer with [Respond].
// Only the sample and sums travel, and those are added in the order of the parts.
func (m *Model) BindCluster(ctx context.Context, rows *table.Cluster) (*Problem, error) {
	if err := m.checkStreamable(); err != nil {
		return nil, err
	}
	s := &stream{source: cluster{rows}, ctx: ctx}
	sample, firsts, answers, err := rows.Sample(ctx, wire.Encode(question{Text: m.text, Options: m.options}))
	if err == nil {
		err = eachAnswer(answers, func(a answer) { s.join(a.Notes) })
	}
	if err != nil {
		return nil, err
	}
	return m.bindSample(s, sample, firsts)
}

type cluster struct{ *table.Cluster }

func (c cluster) count(p *Problem, t objective.Tally, keep []int) (*table.Table, error) {
	answers, kept, err := c.Ask(p.stream.ctx, p.stream.head, keep, wire.Encode(question{p.model.text, p.model.options, p.likeness(), t}))
	if err == nil {
		err = eachAnswer(answers, func(a answer) { t.Join(a.Tally) })
	}
	if err != nil {
		return nil, err
	}
	return kept, nil
}

func eachAnswer(answers [][]byte, visit func(answer)) error {
	for _, encoded := range answers {
		a, err := wire.Decode[answer](encoded)
		if err != nil {
			return err
		}
		visit(a)
	}
	return nil
}

// Respond is the [table.Responder] for the questions of [Model.BindCluster], and of the problem that it returns. It uses one thread.
func Respond(encoded []byte, rows *table.Table) (_ []byte, choice table.Choice, err error) {
	defer engine.Guard(&err)
	q, err := wire.Decode[question](encoded)
	if err != nil {
		return nil, choice, err
	}
	m, err := Compile(q.Text, &q.Options)
	if err != nil {
		return nil, choice, err
	}
	a := answer{Tally: q.Tally}
	if q.Tally == nil {
		choice, a.Notes, err = m.survey(rows)
	} else {
		choice, err = q.Like.count(m, rows, a.Tally)
	}
	return wire.Encode(a), choice, err
}
