package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/parallel"
)

// A timeColumn gathers the dates and times of a column. They become numbers
// only at the end, since any cell may settle the order of day and month, or be
// the earliest.
type timeColumn struct {
	isDuration bool         // by its type, so that it counts from 0
	chunks     []stampChunk // that extend has taken over; none is empty
	spare      []stamp      // from which it replaces them
	stamps     []stamp      // that were added here
	seen       traits
	first      [traitCount]witness // the first cell with each trait
}

// A stampChunk counts its rows from first, until the column is arranged.
type stampChunk struct {
	stamps []stamp
	first  int32
}

// arrange puts all the stamps in chunks, with their rows in the whole column and their dates in some order, and returns their span.
func (tc *timeColumn) arrange(order DateOrder, workers int) *span {
	const chunkLength = 1 << 16
	for stamps := range slices.Chunk(tc.stamps, chunkLength) {
		tc.chunks = append(tc.chunks, stampChunk{stamps, 0})
	}
	spans := make([]*span, len(tc.chunks))
	parallel.For(len(tc.chunks), workers, func(_, i int) {
		chunk := tc.chunks[i]
		for k := range chunk.stamps {
			s := &chunk.stamps[k]
			s.row += chunk.first
			if order == MonthFirst {
				s.seconds += int64(s.swap) * secondsPerDay
			}
			if k == 0 {
				spans[i] = &span{*s, *s, true, tc.isDuration}
			}
			spans[i].add(s)
		}
	})
	for _, next := range spans[1:] {
		spans[0].join(next)
	}
	return spans[0]
}

// all yields every stamp of a column that is arranged, in order of row.
func (tc *timeColumn) all(yield func(*stamp) bool) {
	for _, chunk := range tc.chunks {
		for i := range chunk.stamps {
			if !yield(&chunk.stamps[i]) {
				return
			}
		}
	}
}

// top returns the first of those.
func (tc *timeColumn) top() stamp { return tc.chunks[0].stamps[0] }

// A witness is a cell that an error may quote.
type witness struct {
	row  int
	text string
}

// add reports whether the cell is a date or time, and keeps it if so.
func (tc *timeColumn) add(row int, cell []byte) bool {
	s, ok := parseStamp(cell)
	if ok {
		tc.keep(row, s, cell)
	}
	return ok
}

func (tc *timeColumn) keep(row int, s stamp, cell []byte) {
	s.row = int32(row)
	tc.stamps = append(tc.stamps, s)
	for fresh := s.traits &^ tc.seen; fresh != 0; fresh &= fresh - 1 {
		*tc.witness(fresh) = witness{row, excerpt(cell)}
	}
	tc.seen |= s.traits
}

// witness returns the first cell with the lowest of the given traits.
func (tc *timeColumn) witness(of traits) *witness { return &tc.first[bits.TrailingZeros16(uint16(of))] }

// extend takes over the times in the whole rows of a chunk that starts at the given row.
func (tc *timeColumn) extend(chunk *timeColumn, rows, row int) (err error) {
	taken := chunk.stamps
	for len(taken) > 0 && int(taken[len(taken)-1].row) >= rows {
		taken = taken[:len(taken)-1]
	}
	if len(taken) > 0 {
		tc.chunks = append(tc.chunks, stampChunk{taken, int32(row)})
	}
	for fresh := chunk.seen &^ tc.seen; fresh != 0; fresh &= fresh - 1 {
		w := chunk.witness(fresh)
		*tc.witness(fresh) = witness{row + w.row, w.text}
	}
	tc.seen |= chunk.seen
	// Room for the next comes from slabs that double, since only long ones get large pages.
	const mostChunksInSlab = 128
	room := len(taken) + len(taken)/32
	if len(tc.spare) < room {
		if tc.spare, err = memory.Make[stamp](room * min(len(tc.chunks), mostChunksInSlab)); err != nil {
			return err
		}
	}
	chunk.stamps, tc.spare = tc.spare[:0:room], tc.spare[room:]
	return nil
}

// order checks that one layout fits every cell, and returns its order of day
// and month. With an error it returns the row at fault.
func (tc *timeColumn) order(given DateOrder) (_ DateOrder, row int, err error) {
	for _, rivals := range [...]traits{clockOnly | yearFirst | yearLast | namedMonth, zoned | local, onlyDayFirst | onlyMonthFirst} {
		var found []witness
		for rest := tc.seen & rivals; rest != 0; rest &= rest - 1 {
			found = append(found, *tc.witness(rest))
		}
		if len(found) > 1 {
			slices.SortFunc(found, func(a, b witness) int { return a.row - b.row })
			return 0, found[1].row, fmt.Errorf("%s is not written like %s above it; a column of times needs one layout", found[1].text, found[0].text)
		}
	}
	refuse := func(trait traits, cause string) (DateOrder, int, error) {
		w := tc.witness(trait)
		return 0, w.row, errors.New(w.text + " " + cause)
	}
	switch {
	case tc.seen&(ratioLike|surelyClock) == ratioLike:
		return refuse(ratioLike, "could be a ratio or a time; write a ratio as a number, and a time with its seconds")
	case given == DayFirst && tc.seen&onlyMonthFirst != 0:
		return refuse(onlyMonthFirst, "does not have the day first, as Options.Dates = DayFirst says")
	case given == MonthFirst && tc.seen&onlyDayFirst != 0:
		return refuse(onlyDayFirst, "does not have the month first, as Options.Dates = MonthFirst says")
	case given != 0:
		return given, 0, nil
	case tc.seen&unsureYear != 0:
		return refuse(unsureYear, "could have the year first or last; if it is last, say Options.Dates = DayFirst or Options.Dates = MonthFirst, and otherwise write it in full")
	case tc.seen&onlyMonthFirst != 0:
		return MonthFirst, 0, nil
	case tc.seen&(onlyDayFirst|eitherOrder) == eitherOrder:
		return refuse(eitherOrder, "could have the day or the month first; say which with Options.Dates = DayFirst or Options.Dates = MonthFirst")
	}
	return DayFirst, 0, nil
}

// A span is what some times say of the axis that suits them.
type span struct {
	earliest, latest      stamp
	wholeDays, isDuration bool
}

func (all *span) add(s *stamp) {
	all.wholeDays = all.wholeDays && s.seconds%secondsPerDay == 0 && s.nanos == 0
	if s.before(all.earliest) {
		all.earliest = *s
	} else if all.latest.before(*s) {
		all.latest = *s
	}
}

func (all *span) join(other *span) {
	all.add(&other.earliest)
	all.add(&other.latest)
	all.wholeDays = all.wholeDays && other.wholeDays
}

// axis starts at the earliest time, or at 0 if the times seem to have elapsed since then.
func (all *span) axis() TimeAxis {
	earliest, latest := all.earliest, all.latest
	origin := earliest.time()
	if all.isDuration || isClock(origin) && earliest.since(stampOf(time.Time{})) <= latest.since(earliest) {
		origin = time.Time{}
	}
	const enoughUnits = 3
	for _, unit := range timeUnits {
		if all.wholeDays || latest.since(earliest) >= enoughUnits*unit.size.Seconds() {
			return TimeAxis{origin, unit.size}
		}
	}
	return TimeAxis{origin, time.Second}
}

// midnight returns the row at which times of day first start again, if they look like a log that runs on; or -1.
func (tc *timeColumn) midnight() int {
	const ofLongestStep, longestOfLog = 2, 3 * time.Hour
	first := tc.top()
	if tc.isDuration || !isClock(first.time()) {
		return -1
	}
	var restarts []int
	last, longest, across := first, 0.0, 0.0
	for s := range tc.all {
		switch step := s.since(last); {
		case step >= 0:
			longest = max(longest, step)
		case step <= -day.Seconds():
			return -1
		default:
			restarts, across = append(restarts, int(s.row)), max(across, step+day.Seconds())
		}
		last = *s
	}
	// Over more than a day, long steps are rather those of elapsed times that begin again for each subject.
	isWithinADay := len(restarts) == 1 && last.before(first)
	if restarts == nil || across > ofLongestStep*longest || !isWithinADay && longest > longestOfLog.Seconds() {
		return -1
	}
	return restarts[0]
}

// setTimes makes the times, of which there is at least one, the numbers of a column.
func (t *Table) setTimes(col int, tc *timeColumn, opts *Options) error {
	c, workers := &t.columns[col], max(opts.Workers, 1)
	order, row, err := tc.order(opts.Dates)
	all := tc.arrange(order, workers)
	if row := slices.IndexFunc(c.numbers, func(v float64) bool { return !math.IsNaN(v) }); row >= 0 {
		first := int(tc.top().row)
		example := tc.witness(tc.top().traits).text
		if row < first {
			return t.errAt(first, col, fmt.Errorf("%s is a date or time, but the cells above it are numbers", example))
		}
		return t.errAt(row, col, fmt.Errorf("%v is a number, but the cells above it are dates or times such as %s", c.numbers[row], example))
	}
	if err != nil {
		return t.errAt(row, col, err)
	}
	if row := tc.midnight(); row >= 0 {
		return t.errAt(row, col, errors.New("the times pass midnight here; add their dates, or count the hours on, as in 25:30"))
	}
	c.span = all
	axis := c.span.axis()
	axis.Unit = cmp.Or(opts.TimeUnit, axis.Unit)
	if fixed, ok := opts.Axes[t.names[col]]; ok {
		if isClock(fixed.Origin) != isClock(axis.Origin) {
			first := tc.top()
			return t.errAt(int(first.row), col, fmt.Errorf("%s cannot be counted in %v", formatTime(first.time()), fixed))
		}
		axis = fixed
	}
	if axis.Unit <= 0 {
		return fmt.Errorf("column %q: the unit of time must be positive, not %v", t.names[col], axis.Unit)
	}
	if c.numbers == nil {
		if c.numbers, err = filled(t.rows, math.NaN()); err != nil {
			return err
		}
	}
	origin, unit := stampOf(axis.Origin), axis.Unit.Seconds()
	parallel.For(len(tc.chunks), workers, func(_, i int) {
		for _, s := range tc.chunks[i].stamps {
			c.numbers[s.row] = s.since(origin) / unit
		}
	})
	c.axis = axis
	return nil
}

// timesOfLabels gives numbers to a column of labels that are all dates or times.
// A fault matters only to whoever asks for the numbers, so it is kept until then.
func (t *Table) timesOfLabels(col int, opts *Options) {
	c := &t.columns[col]
	if c.numbers != nil || c.labels == nil {
		return
	}
	var tc timeColumn
	var cell []byte
	for row, code := range c.labels.Codes {
		if code == missingCode {
			continue
		}
		if c.badTimes = memory.Grow(&tc.stamps, 1); c.badTimes != nil {
			return
		}
		cell = append(cell[:0], c.labels.Levels[code]...)
		if v, ok := parseWord(cell); ok && math.IsNaN(v) || tc.add(row, cell) {
			continue
		}
		if len(tc.stamps) > 0 {
			c.badTimes = t.errAt(row, col, errNotTime(cell))
		}
		return
	}
	if len(tc.stamps) > 0 {
		c.badTimes = t.setTimes(col, &tc, opts)
	}
}

func errNotTime(cell []byte) error { return fmt.Errorf("%s is not a date or time", excerpt(cell)) }
