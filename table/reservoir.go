package table

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/langevin/langevin/internal/rank"
)

// A Choice is the rows of a block that count, in order, and the columns whose labels must all be in a sample.
type Choice struct {
	// Rows is nil if all do.
	Rows     []int
	Labelled []int
	// Spread lists the columns whose least and greatest numbers must be, as those of a rare flag are.
	Spread []int
}

// mostCombinations limits those of the labels in a stream.
const mostCombinations = 1 << 13

// Sample reads the stream once, and returns rows from all over it, with a few of each combination of labels.
// Firsts lists the first of those for each combination. The sample is nil if no row counts.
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
	met      map[string]int // the rows that were kept for each combination of labels
	extremes map[side][]extreme
}

func newReservoir() *reservoir {
	return &reservoir{met: map[string]int{}, extremes: map[side][]extreme{}}
}

func (r *reservoir) sample() (sample *Table, firsts []int, err error) {
	if r.seen == 0 {
		return nil, nil, nil
	}
	if err := r.thin(); err != nil {
		return nil, nil, err
	}
	for i, kept := range r.rows {
		if kept.rank == 1 {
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
	rank  int // from 1 among those that were kept for their labels, or 0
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

func (r *reservoir) add(block *Table, choice Choice) error {
	seen := r.seen
	o := offer{choice.counted(block), func(i int) int { return i }, func(i int) int { return seen + i }}
	if choice.Rows != nil {
		o.rowAt = func(i int) int { return choice.Rows[i] }
	}
	width := 0
	for _, c := range block.columns {
		if c.numbers != nil || c.labels != nil {
			width++
		}
	}
	r.level = max(r.level, levelFor(seen+o.count, width))
	kept, err := r.keepLabels(block, choice.Labelled, o)
	if err != nil {
		return err
	}
	kept = append(kept, r.keepExtremes(block, choice.Spread, o)...)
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
	kept, err := r.keepLabels(rows, choice.Labelled, o)
	if err != nil {
		return err
	}
	r.keepExtremes(rows, choice.Spread, o)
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
	if len(r.rows) > 3*(r.seen>>r.level)/2+fewestSampledRows || len(r.tables) > mostTables {
		return r.thin()
	}
	return nil
}

// keepLabels returns the first few rows of each combination.
func (r *reservoir) keepLabels(block *Table, labelled []int, o offer) (kept []keptRow, err error) {
	const each = 8
	var columns []Labels
	for _, col := range labelled {
		labels, err := block.Labels(col)
		if err != nil {
			return nil, err
		}
		columns = append(columns, labels)
	}
	var codes, name []byte
	isFull := map[string]bool{} // by the block's own codes
	for i := 0; i < o.count && columns != nil; i++ {
		codes = codes[:0]
		for _, c := range columns {
			codes = binary.LittleEndian.AppendUint32(codes, uint32(c.Codes[o.rowAt(i)]))
		}
		if isFull[string(codes)] {
			continue
		}
		name = name[:0]
		for _, c := range columns {
			if code := c.Codes[o.rowAt(i)]; code != missingCode {
				name = append(name, c.Levels[code]...)
			}
			name = append(name, 0)
		}
		if r.met[string(name)] == each {
			isFull[string(codes)] = true
			continue
		}
		if r.met[string(name)]++; len(r.met) > mostCombinations {
			return nil, fmt.Errorf("a table that is streamed may have %d combinations of the labels that a model uses", mostCombinations)
		}
		kept = append(kept, keptRow{o.indexAt(i), r.met[string(name)]})
	}
	return kept, nil
}

// A side is one end of a column's range, and an extreme one of the rows furthest that way.
type (
	side struct {
		col  int
		sign float64
	}
	extreme struct {
		reach float64
		index int
	}
)

// keepExtremes returns the rows of a block that are now among those.
func (r *reservoir) keepExtremes(block *Table, spread []int, o offer) (kept []keptRow) {
	const most, fewest, inAll = 16, 8, 512
	each := min(max(inAll/max(2*len(spread), 1), fewest), most)
	for _, col := range spread {
		values := block.columns[col].numbers
		low, high := rank.Extremes(values)
		for _, sign := range [...]float64{-1, 1} {
			furthest := r.extremes[side{col, sign}]
			if o.count == 0 || len(furthest) == each && max(sign*low, sign*high) <= furthest[each-1].reach {
				continue
			}
			i, step := 0, 1
			if sign*values[o.rowAt(o.count-1)] > sign*values[o.rowAt(0)] { // so that sorted rows are no slower
				i, step = o.count-1, -1
			}
			for ; 0 <= i && i < o.count; i += step {
				if reach := sign * values[o.rowAt(i)]; len(furthest) < each || reach > furthest[each-1].reach {
					at := sort.Search(len(furthest), func(k int) bool { return furthest[k].reach < reach })
					furthest = slices.Insert(furthest, at, extreme{reach, o.indexAt(i)})[:min(len(furthest)+1, each)]
				}
			}
			r.extremes[side{col, sign}] = furthest
			for _, e := range furthest {
				if e.index >= r.seen {
					kept = append(kept, keptRow{index: e.index})
				}
			}
		}
	}
	return kept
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
	for i, k := range r.rows {
		if k.rank > 0 || isExtreme[k.index] || pick(k.index>>r.level, r.level) == k.index {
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
