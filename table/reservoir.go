package table

import (
	"context"
	"math/rand/v2"
	"slices"
)

// A Choice is the rows of a block that count, in order, and the columns whose labels must all be in a sample.
type Choice struct {
	// Rows is nil if all do.
	Rows     []int
	Labelled []int
	// Spread lists the columns whose least and greatest numbers must be, as those of a rare flag are.
	Spread []int
	// Responses lists columns whose least and greatest must be too, for each combination of labels and at each end of a spread, as a rare event is.
	Responses []int
}

// Sample reads the stream once, and returns rows from all over it, with some of each combination of labels.
// Firsts lists one of those for each combination. The sample is nil if no row counts.
func (s *Stream) Sample(ctx context.Context, choose func(block *Table) (Choice, error)) (sample *Table, firsts []int, err error) {
	r := newReservoir()
	err = s.Each(ctx, nil, func(block *Table) error {
		choice, err := choose(block)
		if err != nil {
			return err
		}
		return r.add(block, choice)
	})
	if err != nil {
		return nil, nil, err
	}
	return r.sample()
}

// A reservoir keeps one random row from each stretch of 2^level, and doubles the stretches when it has too many.
type reservoir struct {
	tables   []*Table
	rows     []keptRow
	level    int
	seen     int
	strata   strata
	extremes map[side][]extreme
}

func newReservoir() *reservoir {
	return &reservoir{strata: strata{byName: map[string]*stratum{}}, extremes: map[side][]extreme{}}
}

func (r *reservoir) sample() (sample *Table, firsts []int, err error) {
	if r.seen == 0 {
		return nil, nil, nil
	}
	if err := r.thin(); err != nil {
		return nil, nil, err
	}
	for i, kept := range r.rows {
		if kept.stratum != nil && ticketOf(kept.index) == kept.stratum.tickets[0] {
			firsts = append(firsts, i)
		}
	}
	sample = r.tables[0]
	sample.isBlock = false
	sample.orderLabels()
	return sample, firsts, nil
}

type keptRow struct {
	index int // among all that count
	// stratum is nil unless it was kept for its labels.
	stratum *stratum
}

// pick returns the row that stands for a stretch. It is one of the two that stand for its halves.
func pick(stretch, level int) int {
	for ; level > 0; level-- {
		stretch = 2*stretch + int(rand.NewPCG(uint64(stretch), uint64(level)).Uint64()&1)
	}
	return stretch
}

// A sample has about so many cells, within these limits on its rows.
const (
	mostSampledCells  = 1 << 22
	mostSampledRows   = 1 << 18
	fewestSampledRows = 1 << 16
)

// levelFor returns the level that suits so many rows, with so many columns kept.
func levelFor(rows, width int) (level int) {
	for rows>>level > min(max(mostSampledCells/max(width, 1), fewestSampledRows), mostSampledRows) {
		level++
	}
	return level
}

// An offer is some rows of a table that count. It says where the i'th of them lies there, and among all that count.
type offer struct {
	count          int
	rowAt, indexAt func(i int) int
}

// counted returns the number of a block's rows that count.
func (c Choice) counted(block *Table) int {
	if c.Rows == nil {
		return block.rows
	}
	return len(c.Rows)
}

// offer returns a block's rows that count, which come after so many others.
func (c Choice) offer(block *Table, before int) offer {
	o := offer{c.counted(block), func(i int) int { return i }, func(i int) int { return before + i }}
	if c.Rows != nil {
		o.rowAt = func(i int) int { return c.Rows[i] }
	}
	return o
}

func (r *reservoir) add(block *Table, choice Choice) error {
	seen, o := r.seen, choice.offer(block, r.seen)
	width := 0
	for _, c := range block.columns {
		if c.numbers != nil || c.labels != nil {
			width++
		}
	}
	r.level = max(r.level, levelFor(seen+o.count, width))
	kept, err := r.strata.keep(block, choice, o)
	if err != nil {
		return err
	}
	kept = append(kept, r.keepExtremes(block, choice, o)...)
	for stretch := seen >> r.level; stretch<<r.level < seen+o.count; stretch++ {
		if index := pick(stretch, r.level); seen <= index && index < seen+o.count {
			kept = append(kept, keptRow{index: index})
		}
	}
	kept = inOrder(kept)
	rows := make([]int, len(kept))
	for i, k := range kept {
		rows[i] = o.rowAt(k.index - seen)
	}
	return r.hold(block.Subset(rows), kept, o.count)
}

// merge takes the rows that another reservoir of the same level has kept, with their indices, of the next so many.
func (r *reservoir) merge(rows *Table, indices []int, choice Choice, count int) error {
	o := offer{rows.rows, func(i int) int { return i }, func(i int) int { return indices[i] }}
	kept, err := r.strata.keep(rows, choice, o)
	if err != nil {
		return err
	}
	r.keepExtremes(rows, choice, o)
	for _, index := range indices {
		kept = append(kept, keptRow{index: index})
	}
	return r.hold(rows, inOrder(kept), count)
}

// inOrder keeps the first mention of each row.
func inOrder(kept []keptRow) []keptRow {
	slices.SortStableFunc(kept, func(a, b keptRow) int { return a.index - b.index })
	return slices.CompactFunc(kept, func(a, b keptRow) bool { return a.index == b.index })
}

// hold takes the rows that were kept of the next so many.
func (r *reservoir) hold(rows *Table, kept []keptRow, count int) error {
	const mostTables = 64
	r.tables, r.rows = append(r.tables, rows), append(r.rows, kept...)
	r.seen += count
	if len(r.rows) > 3*(r.seen>>r.level)/2+fewestSampledRows+2*mostInStrata || len(r.tables) > mostTables {
		return r.thin()
	}
	return nil
}

// thin makes one table of the rows that the present level keeps.
func (r *reservoir) thin() error {
	all, err := concat(r.tables...)
	if err != nil {
		return err
	}
	var rows []int
	var kept []keptRow
	isExtreme := map[int]bool{}
	for _, furthest := range r.extremes {
		for _, e := range furthest {
			isExtreme[e.index] = true
		}
	}
	for _, s := range r.strata.byName {
		s.trim(r.strata.quota())
		for _, e := range s.extremes {
			isExtreme[e.index] = true
		}
	}
	for i, k := range r.rows {
		if k.stratum != nil && ticketOf(k.index) <= k.stratum.limit || isExtreme[k.index] || pick(k.index>>r.level, r.level) == k.index {
			rows, kept = append(rows, i), append(kept, k)
		}
	}
	r.tables, r.rows = []*Table{all.Subset(rows)}, kept
	return nil
}

// orderLabels lists those of text as they first appeared, in rows that count or not.
func (t *Table) orderLabels() {
	for _, c := range t.columns {
		if c.labels == nil {
			continue
		}
		if _, isNumber := c.labels.values(c.notation); !slices.Contains(isNumber, false) {
			continue
		}
		var own dictionary
		for _, level := range c.labels.Levels {
			own.code(level)
		}
		var order []int
		for _, level := range c.levels {
			if code, occurs := own.codes[level]; occurs {
				order = append(order, int(code))
			}
		}
		if len(order) == len(own.texts) {
			c.labels.keep(order)
		}
	}
}
