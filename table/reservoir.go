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
	r := reservoir{met: map[string]int{}, extremes: map[side][]extreme{}}
	err = s.Each(ctx, nil, func(block *Table) error {
		choice, err := choose(block)
		if err != nil {
			return err
		}
		return r.add(block, choice)
	})
	if err != nil || r.seen == 0 {
		return nil, nil, err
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

// A reservoir keeps one random row from each stretch of 2^level, and doubles the stretches when it has too many.
type reservoir struct {
	tables   []*Table
	rows     []keptRow
	level    int
	seen     int
	met      map[string]int // the rows that were kept for each combination of labels
	extremes map[side][]extreme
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

func (r *reservoir) add(block *Table, choice Choice) error {
	const mostRows, fewestRows, mostCells, mostTables = 1 << 18, 1 << 16, 1 << 22, 64
	count, rowAt := block.rows, func(i int) int { return i }
	if choice.Rows != nil {
		count, rowAt = len(choice.Rows), func(i int) int { return choice.Rows[i] }
	}
	width := 0
	for _, c := range block.columns {
		if c.numbers != nil || c.labels != nil {
			width++
		}
	}
	for (r.seen+count)>>r.level > min(max(mostCells/max(width, 1), fewestRows), mostRows) {
		r.level++
	}
	kept, err := r.keepLabels(block, choice.Labelled, count, rowAt)
	if err != nil {
		return err
	}
	kept = append(kept, r.keepExtremes(block, choice.Spread, count, rowAt)...)
	for stretch := r.seen >> r.level; stretch<<r.level < r.seen+count; stretch++ {
		if index := pick(stretch, r.level); r.seen <= index && index < r.seen+count {
			kept = append(kept, keptRow{index: index})
		}
	}
	slices.SortStableFunc(kept, func(a, b keptRow) int { return a.index - b.index })
	kept = slices.CompactFunc(kept, func(a, b keptRow) bool { return a.index == b.index })
	rows := make([]int, len(kept))
	for i, k := range kept {
		rows[i] = rowAt(k.index - r.seen)
	}
	r.tables, r.rows = append(r.tables, block.Subset(rows)), append(r.rows, kept...)
	r.seen += count
	if len(r.rows) > 3*(r.seen>>r.level)/2+fewestRows || len(r.tables) > mostTables {
		return r.thin()
	}
	return nil
}

// keepLabels returns the first few rows of each combination.
func (r *reservoir) keepLabels(block *Table, labelled []int, count int, rowAt func(int) int) (kept []keptRow, err error) {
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
	for i := 0; i < count && columns != nil; i++ {
		codes = codes[:0]
		for _, c := range columns {
			codes = binary.LittleEndian.AppendUint32(codes, uint32(c.Codes[rowAt(i)]))
		}
		if isFull[string(codes)] {
			continue
		}
		name = name[:0]
		for _, c := range columns {
			if code := c.Codes[rowAt(i)]; code != missingCode {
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
		kept = append(kept, keptRow{r.seen + i, r.met[string(name)]})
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
func (r *reservoir) keepExtremes(block *Table, spread []int, count int, rowAt func(int) int) (kept []keptRow) {
	const most, fewest, inAll = 16, 8, 512
	each := min(max(inAll/max(2*len(spread), 1), fewest), most)
	for _, col := range spread {
		values := block.columns[col].numbers
		low, high := rank.Extremes(values)
		for _, sign := range [...]float64{-1, 1} {
			furthest := r.extremes[side{col, sign}]
			if count == 0 || len(furthest) == each && max(sign*low, sign*high) <= furthest[each-1].reach {
				continue
			}
			i, step := 0, 1
			if sign*values[rowAt(count-1)] > sign*values[rowAt(0)] { // so that sorted rows are no slower
				i, step = count-1, -1
			}
			for ; 0 <= i && i < count; i += step {
				if reach := sign * values[rowAt(i)]; len(furthest) < each || reach > furthest[each-1].reach {
					at := sort.Search(len(furthest), func(k int) bool { return furthest[k].reach < reach })
					furthest = slices.Insert(furthest, at, extreme{reach, r.seen + i})[:min(len(furthest)+1, each)]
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
