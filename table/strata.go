package table

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/langevin/langevin/internal/rank"
)

// An even sample misses what is rare: a label, a flag, or an event among the rows that have one. So it has these rows too.

const (
	// mostCombinations limits those of the labels in a stream.
	mostCombinations = 1 << 13
	// The combinations share so many rows, of which each has up to mostInStratum.
	mostInStrata  = 1 << 16
	mostInStratum = 1 << 10
)

// strata have one for each combination of labels.
type strata struct {
	byName map[string]*stratum
	// totals, if known, counts the rows of each in the whole table, so that a part of it can keep just its share.
	totals map[string]int
}

// A stratum keeps the rows with the lowest tickets. Those are a random choice, which does not depend on how the table is cut.
type stratum struct {
	rows    int
	tickets []uint64
	limit   uint64 // on the tickets that may be among them
	// extremes has the least and the greatest of each response.
	extremes []extreme
}

// ticketOf is the mixing function of SplitMix64, which gives each index another.
func ticketOf(index int) uint64 {
	z := uint64(index) + 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// quota is the rows that each may keep.
func (all *strata) quota() int {
	return min(mostInStrata/max(len(all.byName), len(all.totals), 1), mostInStratum)
}

// counts returns the rows that each has met.
func (all *strata) counts() map[string]int {
	counts := map[string]int{}
	for name, s := range all.byName {
		counts[name] = s.rows
	}
	return counts
}

func (s *stratum) trim(quota int) {
	slices.Sort(s.tickets)
	if len(s.tickets) >= quota {
		s.tickets, s.limit = s.tickets[:quota], s.tickets[quota-1]
	}
}

// named returns the stratum of a row, which may be new.
func (all *strata) named(columns []Labels, row int) (*stratum, error) {
	const surely = 32 // tickets beyond twice those expected
	var name []byte
	for _, c := range columns {
		if code := c.Codes[row]; code != missingCode {
			name = append(name, c.Levels[code]...)
		}
		name = append(name, 0)
	}
	s := all.byName[string(name)]
	if s != nil {
		return s, nil
	}
	s = &stratum{limit: math.MaxUint64}
	if total, enough := all.totals[string(name)], 2*all.quota()+surely; total > enough {
		s.limit = math.MaxUint64 / uint64(total) * uint64(enough)
	}
	all.byName[string(name)] = s
	if len(all.byName) > mostCombinations {
		return nil, fmt.Errorf("a table that is streamed may have %d combinations of the labels that a model uses", mostCombinations)
	}
	return s, nil
}

// keep returns the rows on offer that may belong to the sample of their stratum.
func (all *strata) keep(block *Table, choice Choice, o offer) (kept []keptRow, err error) {
	var columns []Labels
	for _, col := range choice.Labelled {
		labels, err := block.Labels(col)
		if err != nil {
			return nil, err
		}
		columns = append(columns, labels)
	}
	var codes []byte
	var s *stratum
	met := map[string]*stratum{} // by the block's own codes
	for i := range o.count {
		row, index := o.rowAt(i), o.indexAt(i)
		if s == nil || columns != nil {
			codes = codes[:0]
			for _, c := range columns {
				codes = binary.LittleEndian.AppendUint32(codes, uint32(c.Codes[row]))
			}
			s = met[string(codes)]
		}
		if s == nil {
			if s, err = all.named(columns, row); err != nil {
				return nil, err
			}
			met[string(codes)] = s
		}
		s.rows++
		s.noteResponses(block, choice.Responses, row, index)
		if ticket := ticketOf(index); columns != nil && ticket <= s.limit {
			kept, s.tickets = append(kept, keptRow{index, s}), append(s.tickets, ticket)
			if len(s.tickets) >= 2*all.quota() {
				s.trim(all.quota())
			}
		}
	}
	for _, s := range met {
		for _, e := range s.extremes {
			if e.index >= o.indexAt(0) {
				kept = append(kept, keptRow{index: e.index})
			}
		}
	}
	return kept, nil
}

func (s *stratum) noteResponses(block *Table, responses []int, row, index int) {
	for k, col := range responses {
		v := block.columns[col].numbers[row]
		switch {
		case len(s.extremes) == 2*k:
			s.extremes = append(s.extremes, extreme{reach: -v, index: index}, extreme{reach: v, index: index})
		case -v > s.extremes[2*k].reach:
			s.extremes[2*k] = extreme{reach: -v, index: index}
		case v > s.extremes[2*k+1].reach:
			s.extremes[2*k+1] = extreme{reach: v, index: index}
		}
	}
}

// A side is one end of a column's range, with the way in which the first response breaks ties. An extreme is one of the rows furthest that way.
type (
	side struct {
		col           int
		sign, tieSign float64
	}
	extreme struct {
		reach, tie float64
		index      int
	}
)

func (e extreme) isBeyond(other extreme) bool {
	return e.reach > other.reach || e.reach == other.reach && e.tie > other.tie
}

// keepExtremes returns the rows on offer that are now among those.
func (r *reservoir) keepExtremes(block *Table, choice Choice, o offer) (kept []keptRow) {
	const most, fewest, inAll = 16, 8, 512
	if o.count == 0 {
		return nil
	}
	each := min(max(inAll/max(2*len(choice.Spread), 1), fewest), most)
	for _, col := range choice.Spread {
		values := block.columns[col].numbers
		ties := values
		if choice.Responses != nil {
			ties = block.columns[choice.Responses[0]].numbers
		}
		low, high := rank.Extremes(values)
		for _, s := range [...]side{{col, -1, -1}, {col, -1, 1}, {col, 1, -1}, {col, 1, 1}} {
			if furthest := r.extremes[s]; len(furthest) == each && max(s.sign*low, s.sign*high) < furthest[each-1].reach {
				continue
			}
			r.extremes[s] = s.furthest(r.extremes[s], each, values, ties, o)
			for _, e := range r.extremes[s] {
				if e.index >= r.seen {
					kept = append(kept, keptRow{index: e.index})
				}
			}
		}
	}
	return kept
}

// furthest returns so many, from among some that were, and the rows on offer.
func (s side) furthest(were []extreme, count int, values, ties []float64, o offer) []extreme {
	i, step := 0, 1
	if s.sign*values[o.rowAt(o.count-1)] > s.sign*values[o.rowAt(0)] { // so that sorted rows are no slower
		i, step = o.count-1, -1
	}
	for ; 0 <= i && i < o.count; i += step {
		row := o.rowAt(i)
		if e := (extreme{reach: s.sign * values[row], tie: s.tieSign * ties[row]}); len(were) < count || e.isBeyond(were[count-1]) {
			e.index = o.indexAt(i)
			at := sort.Search(len(were), func(k int) bool { return e.isBeyond(were[k]) })
			were = slices.Insert(were, at, e)[:min(len(were)+1, count)]
		}
	}
	return were
}
