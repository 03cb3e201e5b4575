package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/wire"
)

// A Cluster is a table whose parts lie in other processes. It has no network code: a [Sender] carries its
// requests to them, and each calls [Serve]. They keep nothing between requests. It serves one goroutine at a time.
type Cluster struct {
	send    Sender
	outline outline
	// digests has one for each part, once a round has been complete.
	digests []partDigest
	passes  int
}

// A Sender hands a request to the process of every part, and returns their replies in order.
type Sender func(context.Context, Request) (replies [][]byte, err error)

// A Request is one for all the parts.
type Request struct {
	Bytes []byte
	// A part need only have these columns. One may be in both lists.
	Numbers, Labels []string
	// Together, if set, names a column. The rows must first be moved, so that all with one value there lie in one part.
	Together string
}

// An outline is what a part must know of the whole table.
type outline struct {
	Names    []string
	Selected Selection
	Dates    DateOrder
	TimeUnit time.Duration
	// The first round finds these. Starts has the number of each part's first row, and then that of all the rows.
	Axes   map[string]TimeAxis
	Starts []int
	// Counted is the same for the rows that count, and is found by sampling.
	Counted []int
}

// NewCluster returns the table with some columns, of which Options.Select chooses.
func NewCluster(names []string, opts Options, send Sender) (*Cluster, error) {
	if opts.Select == nil {
		return nil, errors.New("a cluster needs Options.Select")
	}
	r := newReader(&opts)
	selected, err := r.selection(names)
	if err != nil {
		return nil, err
	}
	o := outline{Names: names, Selected: selected, Dates: opts.Dates, TimeUnit: opts.TimeUnit, Axes: map[string]TimeAxis{}}
	maps.Copy(o.Axes, opts.Axes)
	return &Cluster{send: send, outline: o}, nil
}

// Names returns those of all its columns.
func (c *Cluster) Names() []string { return slices.Clip(c.outline.Names) }

// Passes counts the requests that have been sent.
func (c *Cluster) Passes() int { return c.passes }

// Digest sums up all that was kept of the parts, once they have been sampled.
func (c *Cluster) Digest() string { return digestOfParts(c.digests) }

// Ask puts a question to each part that has rows, and returns the answers in order. The rest is as in [Stream.Keep],
// for which the parts must have been sampled. A part that has changed since the last time is an error.
func (c *Cluster) Ask(ctx context.Context, head *Table, indices []int, question []byte) (answers [][]byte, rows *Table, err error) {
	replies, err := c.round(ctx, message{Head: pack(head), Question: question, Keep: indices})
	if err != nil {
		return nil, nil, err
	}
	var kept []*Table
	for _, part := range replies {
		if part.Kept != nil {
			kept = append(kept, part.Kept.unpack(&c.outline))
		}
	}
	rows, err = afterHead(head, kept)
	return answersOf(replies), rows, err
}

// Sample is as [Stream.Sample], with each part's Choice made as it answers a question. It takes two rounds, or
// three if the rows that count depend on dates or on their numbers.
func (c *Cluster) Sample(ctx context.Context, question []byte) (sample *Table, firsts []int, answers [][]byte, err error) {
	m := message{Question: question, Samples: true}
	for {
		replies, err := c.round(ctx, m)
		if err != nil {
			return nil, nil, nil, err
		}
		counted := startsOf(replies, func(r reply) int { return r.Counted })
		totals := map[string]int{}
		for _, part := range replies {
			for name, rows := range part.Totals {
				totals[name] += rows
			}
		}
		if slices.Equal(counted, c.outline.Counted) && maps.Equal(totals, m.Totals) {
			sample, firsts, err = c.merge(replies, m.Level)
			return sample, firsts, answersOf(replies), err
		}
		width := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.outline.Selected.Numbers, c.outline.Selected.Labels)))))
		c.outline.Counted, m.Totals, m.Level = counted, totals, levelFor(counted[len(replies)], width)
	}
}

func (c *Cluster) merge(replies []reply, level int) (sample *Table, firsts []int, err error) {
	r := newReservoir()
	r.level = level
	for _, part := range replies {
		if part.Kept == nil {
			continue
		}
		if err := r.merge(part.Kept.unpack(&c.outline), part.Indices, part.Choice, part.Counted); err != nil {
			return nil, nil, err
		}
	}
	return r.sample()
}

// Groups describes the labels of a column.
type Groups struct {
	// Names are in the order of [Labels.Levels], and Unlabelled counts the rows that have none.
	Names      []string
	Unlabelled int
}

// AskGroups is Ask for parts that each hold the whole of some groups. A group is the rows with one label in a column.
func (c *Cluster) AskGroups(ctx context.Context, col int, question []byte) (g Groups, answers [][]byte, err error) {
	if _, err := c.round(ctx, message{}); err != nil {
		return g, nil, err
	}
	replies, err := c.round(ctx, message{Question: question, Together: c.outline.Names[col]})
	if err != nil {
		return g, nil, err
	}
	firstRows := map[string]int{}
	if starts := startsOf(replies, func(r reply) int { return r.Digest.Rows }); starts[len(replies)] != slices.Max(c.outline.Starts) {
		return g, nil, errChanged("the table")
	}
	for _, part := range replies {
		g.Unlabelled += part.Unlabelled
		for label, row := range part.FirstRows {
			if _, isSplit := firstRows[label]; isSplit {
				return g, nil, errChanged(fmt.Sprintf("the group %q lies in two partitions, so the table", label))
			}
			firstRows[label] = row
		}
	}
	byAppearance := slices.SortedFunc(maps.Keys(firstRows), func(a, b string) int { return firstRows[a] - firstRows[b] })
	labels, err := newLabels(byAppearance, nil, assumedPoint)
	if err != nil {
		return g, nil, err
	}
	g.Names = labels.Levels
	return g, answersOf(replies), nil
}

// round sends one message. The first learns the outline, so its answers are guesses, and its faults are left for the next to place.
func (c *Cluster) round(ctx context.Context, m message) ([]reply, error) {
	m.Outline = c.outline
	request := Request{Bytes: wire.Encode(m), Together: m.Together}
	request.Numbers, request.Labels = gather(c.outline.Names, c.outline.Selected.Numbers), gather(c.outline.Names, c.outline.Selected.Labels)
	c.passes++
	encoded, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	replies := make([]reply, len(encoded))
	for i := range replies {
		if replies[i], err = wire.Decode[reply](encoded[i]); err != nil {
			return nil, err
		}
	}
	if c.outline.Starts == nil {
		return replies, c.learn(replies)
	}
	for i, r := range replies {
		if r.Fault != "" {
			return nil, errors.New(r.Fault)
		}
		if m.Together != "" { // these are other parts
			continue
		}
		if i == len(c.digests) {
			c.digests = append(c.digests, r.Digest)
		}
		if len(replies)+1 != len(c.outline.Starts) || r.Digest != c.digests[i] || r.Digest.Rows != c.outline.Starts[i+1]-c.outline.Starts[i] {
			return nil, errChanged(fmt.Sprint("partition ", i))
		}
	}
	return replies, nil
}

func errChanged(what string) error {
	return fmt.Errorf("%s changed between two readings; if the table is random or shuffled, persist it first", what)
}

func (c *Cluster) learn(replies []reply) error {
	c.outline.Starts = startsOf(replies, func(r reply) int { return r.Digest.Rows })
	if c.outline.Starts[len(replies)] == 0 {
		return errors.New("the table has no rows")
	}
	all := spans{}
	for _, r := range replies {
		for name, s := range r.Spans {
			all.join(name, s.unpack())
		}
	}
	all.settle(c.outline.Axes, c.outline.TimeUnit)
	return nil
}

// startsOf returns the sum of some count over the parts before each, and then over all.
func startsOf(replies []reply, count func(reply) int) []int {
	starts := make([]int, len(replies)+1)
	for i, r := range replies {
		starts[i+1] = starts[i] + count(r)
	}
	return starts
}

func answersOf(replies []reply) (answers [][]byte) {
	for _, r := range replies {
		if r.Answer != nil {
			answers = append(answers, r.Answer)
		}
	}
	return answers
}
