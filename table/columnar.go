package table

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// readColumnar reads the selected columns of a typed file, several at once.
func (r *reader) readColumnar(ctx context.Context, file *decoded.Columnar) (*Table, error) {
	defer file.Close()
	if file.Rows == 0 || len(file.Columns) == 0 {
		return nil, fmt.Errorf("%w: it has no rows of data", errEmpty)
	}
	var names []string
	uses := make([]use, len(file.Columns))
	for col, c := range file.Columns {
		names = append(names, cmp.Or(tidy(c.Name), positionalName(col)))
		isText := c.Numbers == nil && c.Times == nil
		uses[col] = use{asNumbers: !isText, asLabels: isText || c.Times != nil}
	}
	if r.Select != nil {
		var err error
		if uses, err = r.uses(names); err != nil {
			return nil, err
		}
	}
	if err := checkNames(names, uses); err != nil {
		return nil, err
	}
	var rowSize int64
	for _, u := range uses {
		if u.kept() {
			rowSize += u.rowSize()
		}
	}
	length := file.Rows
	if r.blocks != nil {
		length = int(r.blocks.size/max(rowSize, 8)) + 1
	}
	for first := 0; ; first += length {
		t := &Table{names: names, rows: min(length, file.Rows-first), columns: make([]column, len(names))}
		t.place = func(line, _ int) string { return fmt.Sprint("row ", line) }
		t.lines.add(0, first+1)
		if err := memory.Require(rowSize * int64(t.rows)); err != nil {
			return nil, err
		}
		if err := r.loadColumns(ctx, t, file, uses, first); err != nil || first+length >= file.Rows {
			return t, err
		}
		if err := r.hand(t); err != nil {
			return nil, err
		}
	}
}

// loadColumns fills a table with the rows of a file from first on.
func (r *reader) loadColumns(ctx context.Context, t *Table, file *decoded.Columnar, uses []use, first int) error {
	var progress sync.Mutex
	var done, total int64
	for col, c := range file.Columns {
		if uses[col].kept() {
			total += c.Size
		}
	}
	var group errgroup.Group
	group.SetLimit(r.Workers)
	for col, c := range file.Columns {
		if !uses[col].kept() {
			continue
		}
		group.Go(func() error {
			t.columns[col].absent = t.load(ctx, col, c, uses[col], &r.Options)
			progress.Lock()
			defer progress.Unlock()
			done += c.Size
			if r.Progress != nil {
				r.Progress(int64((float64(first)*float64(total)+float64(t.rows)*float64(done))/float64(file.Rows)+0.5), total)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, c := range t.columns {
		if c.absent != nil && r.Select != nil { // in column order, whatever the workers did
			return c.absent
		}
	}
	return nil
}

func (t *Table) load(ctx context.Context, col int, from decoded.Column, u use, opts *Options) (err error) {
	c := &t.columns[col]
	c.notation = notationFor(opts.Decimal)
	switch {
	case from.Times != nil:
		return t.loadTimes(ctx, col, from, u, opts)
	case from.Numbers == nil && from.Texts == nil:
		return fmt.Errorf("column %q has the type %s, which is not supported", t.names[col], from.Type)
	case from.Numbers == nil:
		if c.labels, err = t.loadLabels(ctx, from, c.notation); err != nil {
			return err
		}
		t.timesOfLabels(col, opts)
		if u.asNumbers {
			c.numbers, err = t.Numbers(col)
		}
		return err
	case u.asLabels && from.Texts != nil:
		if c.labels, err = t.loadLabels(ctx, from, decimalPoint); err != nil || !u.asNumbers {
			return err
		}
	}
	if c.numbers, err = memory.Make[float64](t.rows); err != nil {
		return err
	}
	if err := from.Numbers(ctx, c.numbers); err != nil {
		return err
	}
	if !u.asNumbers || kernel.IsFinite(kernel.Sum(c.numbers)) {
		return nil
	}
	if row := slices.IndexFunc(c.numbers, func(v float64) bool { return math.IsInf(v, 0) }); row >= 0 {
		return t.errAt(row, col, fmt.Errorf("%v is not a finite number", c.numbers[row]))
	}
	return nil
}

func (t *Table) loadLabels(ctx context.Context, from decoded.Column, n notation) (*Labels, error) {
	var cells, levels dictionary
	var levelOf []int32
	codes, err := filled[int32](t.rows, missingCode)
	if err != nil {
		return nil, err
	}
	err = from.Texts(ctx, t.rows, func(row int, text []byte) (err error) {
		cell := cells.codeBytes(text)
		if int(cell) == len(levelOf) {
			levelOf = append(levelOf, levels.level(cells.texts[cell]))
			err = cmp.Or(cells.checkRoom(), levels.checkRoom())
		}
		codes[row] = levelOf[cell]
		return err
	})
	if err != nil {
		return nil, err
	}
	return newLabels(levels.texts, codes, n)
}

func (t *Table) loadTimes(ctx context.Context, col int, from decoded.Column, u use, opts *Options) error {
	c := &t.columns[col]
	room, err := memory.Make[stamp](t.rows)
	if err != nil {
		return err
	}
	tc := timeColumn{isDuration: from.IsDuration, stamps: room[:0]}
	err = from.Times(ctx, t.rows, func(row int, at time.Time) {
		s := stampOf(at)
		s.row = int32(row)
		tc.stamps = append(tc.stamps, s)
	})
	if err != nil {
		return err
	}
	first, _ := midnight(firstYear, 1, 1, 0)
	last, _ := midnight(lastYear, 12, 31, 0)
	for _, s := range tc.stamps {
		if !from.IsClock && (s.seconds < first.seconds || s.seconds >= last.seconds+secondsPerDay) {
			return t.errAt(int(s.row), col, fmt.Errorf("the year %d is not between %d and %d", s.time().Year(), firstYear, lastYear))
		}
	}
	if u.asLabels {
		var levels dictionary
		codes, err := filled[int32](t.rows, missingCode)
		if err != nil {
			return err
		}
		for _, s := range tc.stamps {
			codes[s.row] = levels.code(formatTime(s.time()))
			if err := levels.checkRoom(); err != nil {
				return err
			}
		}
		c.labels = &Labels{levels.texts, codes}
	}
	if len(tc.stamps) == 0 {
		c.numbers, err = filled(t.rows, math.NaN())
		return err
	}
	if err := t.setTimes(col, &tc, opts); u.asNumbers {
		return err
	}
	return nil
}

// filled returns n copies of a value, if there is room.
func filled[T float64 | int32](n int, value T) ([]T, error) {
	values, err := memory.Make[T](n)
	for i := range values {
		values[i] = value
	}
	return values, err
}
