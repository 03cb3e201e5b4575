package table

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/wire"
)

// A message is a [Cluster]'s to its parts, and a reply is one part's.
type message struct {
	Outline  outline
	Head     *packedRows
	Question []byte
	// It may ask for a sample at some Level, or for the rows to Keep.
	Samples bool
	Level   int
	Keep    []int
	// Totals counts the rows of each combination of labels, for a sample.
	Totals   map[string]int
	Together string
}

type reply struct {
	Digest partDigest
	Spans  map[string]packedSpan
	Fault  string
	Answer []byte

	// Counted is the number of rows that count. Kept has some; for a sample, with their Indices among all that do.
	Counted int
	Kept    *packedRows
	Indices []int
	Choice  Choice         // without its rows
	Totals  map[string]int // of the part

	// FirstRows has that of each label in the column that is kept together.
	FirstRows  map[string]int
	Unlabelled int
}

// A Partition is the cells of one part of a [Cluster].
type Partition struct {
	// Index is its place among the parts.
	Index   int
	Columns []Column
	// Rows has the number of each in the whole table, and is needed only if they have been moved.
	Rows []float64
}

// A Responder answers a question about some rows, of which the first few may be a head.
type Responder func(question []byte, rows *Table) (answer []byte, choice Choice, err error)

// Serve returns a part's reply to the bytes of a [Request]. A fault in the part, or in answering, is in the reply.
func Serve(request []byte, part Partition, respond Responder) ([]byte, error) {
	m, err := wire.Decode[message](request)
	if err != nil {
		return nil, err
	}
	var r reply
	if err := r.fill(&m, part, respond); err != nil {
		r.Fault = err.Error()
	}
	return wire.Encode(r), nil
}

func (r *reply) fill(m *message, part Partition, respond Responder) error {
	for _, c := range part.Columns {
		r.Digest.Rows = max(len(c.Numbers), len(c.Labels), len(c.Times))
	}
	if r.Digest.Rows == 0 {
		return nil
	}
	t, err := m.Outline.tableOf(part)
	if err != nil {
		return err
	}
	r.describe(t, m.Together)
	if m.Question == nil {
		return nil
	}
	var head *Table
	if m.Head != nil {
		head = m.Head.unpack(&m.Outline)
		if t, err = concat(head, t); err != nil {
			return err
		}
	}
	var choice Choice
	if r.Answer, choice, err = respond(m.Question, t); err != nil {
		return err
	}
	r.Counted, r.Choice = choice.counted(t), Choice{Labelled: choice.Labelled, Spread: choice.Spread, Responses: choice.Responses}
	switch {
	case m.Samples && m.Outline.Counted == nil:
		return r.countStrata(t, choice)
	case part.Index >= len(m.Outline.Counted):
	case m.Samples:
		return r.sample(t, choice, m.Outline.Counted[part.Index], m)
	case m.Keep != nil:
		r.Kept = pack(choice.rowsAt(t, lengthOf(head), m.Keep, m.Outline.Counted[part.Index]))
	}
	return nil
}

func (r *reply) countStrata(t *Table, choice Choice) error {
	own := newReservoir()
	_, err := own.strata.keep(t, Choice{Labelled: choice.Labelled}, choice.offer(t, 0))
	r.Totals = own.strata.counts()
	return err
}

// sample takes the part's share, given how many rows count before it.
func (r *reply) sample(t *Table, choice Choice, before int, m *message) error {
	own := newReservoir()
	own.seen, own.level, own.strata.totals = before, m.Level, m.Totals
	if err := own.add(t, choice); err != nil {
		return err
	}
	r.Kept, r.Totals = pack(own.tables[0]), own.strata.counts()
	for _, kept := range own.rows {
		r.Indices = append(r.Indices, kept.index)
	}
	return nil
}

func (r *reply) describe(t *Table, together string) {
	r.Digest, r.Spans = partDigest{}, map[string]packedSpan{}
	r.Digest.add(t)
	for col, c := range t.columns {
		if c.span != nil && c.numbers != nil {
			r.Spans[t.names[col]] = c.span.pack()
		}
		if together == "" || t.names[col] != together {
			continue
		}
		r.FirstRows = map[string]int{}
		isMet := make([]bool, len(c.labels.Levels))
		for row, code := range c.labels.Codes {
			if code == missingCode {
				r.Unlabelled++
			} else if !isMet[code] {
				isMet[code], r.FirstRows[c.labels.Levels[code]] = true, t.origin(row)
			}
		}
	}
}

// tableOf keeps each column of a part as the selection says, whatever its type there.
func (o *outline) tableOf(part Partition) (given *Table, err error) {
	opts := &Options{Dates: o.Dates, TimeUnit: o.TimeUnit, Axes: o.Axes}
	switch {
	case part.Rows != nil:
		given, err = opts.NewPart(part.Rows, part.Columns...)
	case part.Index < len(o.Starts):
		given, err = opts.newAt(lineIndex{{0, o.Starts[part.Index], 1}}, part.Columns)
	default:
		given, err = opts.New(part.Columns...)
	}
	if err != nil {
		return nil, err
	}
	t := *given
	t.names, t.columns, t.isBlock = o.Names, make([]column, len(o.Names)), true
	for col, name := range o.Names {
		wanted := o.blank(col)
		if wanted.numbers == nil && wanted.labels == nil {
			continue
		}
		own, isGiven := given.Index(name)
		if !isGiven {
			return nil, fmt.Errorf("partition %d lacks the column %q", part.Index, name)
		}
		wanted.axis = cmp.Or(wanted.axis, given.columns[own].axis)
		if t.columns[col], err = given.keptAs(own, wanted); err != nil {
			return nil, err
		}
	}
	return &t, nil
}

// blank returns a column without rows, which is kept as it is in every part.
func (o *outline) blank(col int) (c column) {
	if slices.Contains(o.Selected.Numbers, col) {
		c.numbers, c.axis = []float64{}, o.Axes[o.Names[col]]
	}
	if slices.Contains(o.Selected.Labels, col) {
		c.labels = new(Labels)
	}
	return c
}

// packedRows are a few rows of a cluster, on their way between processes.
type packedRows struct {
	Origins []int
	Columns []packedColumn
}

type packedColumn struct {
	Numbers []float64
	Labels  Labels
	Levels  []string
}

func pack(t *Table) *packedRows {
	if t == nil {
		return nil
	}
	p := &packedRows{Columns: make([]packedColumn, len(t.columns))}
	for row := range t.rows {
		p.Origins = append(p.Origins, t.origin(row))
	}
	for col, c := range t.columns {
		p.Columns[col] = packedColumn{c.numbers, *cmp.Or(c.labels, new(Labels)), c.levels}
	}
	return p
}

func (p *packedRows) unpack(o *outline) *Table {
	t := &Table{names: o.Names, rows: len(p.Origins), isBlock: true}
	for row, origin := range p.Origins {
		t.origins.add(row, origin)
	}
	t.lines.extend(t.origins, 0, 1)
	for col, packed := range p.Columns {
		c := o.blank(col)
		if c.numbers != nil {
			c.numbers = append(c.numbers, packed.Numbers...)
		}
		if c.labels != nil {
			c.labels, c.levels = &packed.Labels, packed.Levels
		}
		t.columns = append(t.columns, c)
	}
	return t
}

type packedSpan struct {
	Earliest, Latest      time.Time
	WholeDays, IsDuration bool
}

func (s *span) pack() packedSpan {
	return packedSpan{s.earliest.time(), s.latest.time(), s.wholeDays, s.isDuration}
}

func (p packedSpan) unpack() *span {
	earliest := stampOf(p.Earliest)
	_, offset := p.Earliest.Zone()
	earliest.offset = int32(offset)
	return &span{earliest, stampOf(p.Latest), p.WholeDays, p.IsDuration}
}
