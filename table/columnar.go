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

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// readColumnar reads the selected columns of a typed file, several at once.
func (r *reader) readColumnar(ctx context.Context, file *decoded.Columnar) (*Table, error) {
	if file.Rows == 0 || len(file.Columns) == 0 {
		return nil, errNoRows
	}
	t := &Table{rows: file.Rows, columns: make([]column, len(file.Columns))}
	t.place = func(line, _ int) string { return fmt.Sprint("row ", line) }
	t.lines.add(0, 1)
	uses := make([]use, len(file.Columns))
	for col, c := range file.Columns {
		t.names = append(t.names, cmp.Or(tidy(c.Name), positionalName(col)))
		isText := c.Numbers == nil && c.Times == nil
		uses[col] = use{asNumbers: !isText, asLabels: isText || c.Times != nil}
	}
	if r.Select != nil {
		var err error
		if uses, err = r.uses(t.names); err != nil {
			return nil, err
		}
	}
	if err := checkNames(t.names, uses); err != nil {
		return nil, err
	}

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
			if done += c.Size; r.Progress != nil {
				r.Progress(done, total)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		if c.absent != nil && r.Select != nil { // in column order, whatever the workers did
			return nil, c.absent
		}
	}
	return t, nil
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
		if t.timesOfLabels(col, opts); u.asNumbers {
			c.numbers, err = t.Numbers(col)
		}
		return err
	case u.asLabels && from.Texts != nil:
		if c.labels, err = t.loadLabels(ctx, from, decimalPoint); err != nil || !u.asNumbers {
			return err
		}
	}
	c.numbers = memory.Of[float64](t.rows)
	if err := from.Numbers(ctx, c.numbers); err != nil {
		return err
	}
	if row := slices.IndexFunc(c.numbers, func(v float64) bool { return math.IsInf(v, 0) }); row >= 0 && u.asNumbers {
		return t.errAt(row, col, fmt.Errorf("%v is not a finite number", c.numbers[row]))
	}
	return nil
}

func (t *Table) loadLabels(ctx context.Context, from decoded.Column, n notation) (*Labels, error) {
	var cells, levels dictionary
	var levelOf []int32
	codes := slices.Repeat([]int32{missingCode}, t.rows)
	err := from.Texts(ctx, func(row int, text []byte) {
		cell := cells.codeBytes(text)
		if int(cell) == len(levelOf) {
			levelOf = append(levelOf, levels.level(cells.texts[cell]))
		}
		codes[row] = levelOf[cell]
	})
	return newLabels(levels.texts, codes, n), err
}

func (t *Table) loadTimes(ctx context.Context, col int, from decoded.Column, u use, opts *Options) error {
	c := &t.columns[col]
	tc := timeColumn{stamps: make([]rowStamp, 0, t.rows)}
	err := from.Times(ctx, func(row int, at time.Time) { tc.stamps = append(tc.stamps, rowStamp{stampOf(at), row}) })
	if err != nil {
		return err
	}
	first, _ := midnight(firstYear, 1, 1, 0)
	last, _ := midnight(lastYear, 12, 31, 0)
	for _, s := range tc.stamps {
		if !from.IsClock && (s.seconds < first.seconds || s.seconds >= last.seconds+secondsPerDay) {
			return t.errAt(s.row, col, fmt.Errorf("the year %d is not between %d and %d", s.time().Year(), firstYear, lastYear))
		}
	}
	if u.asLabels {
		var levels dictionary
		codes := slices.Repeat([]int32{missingCode}, t.rows)
		for _, s := range tc.stamps {
			codes[s.row] = levels.code(formatTime(s.time()))
		}
		c.labels = &Labels{levels.texts, codes}
	}
	if len(tc.stamps) == 0 {
		c.numbers = slices.Repeat([]float64{math.NaN()}, t.rows)
		return nil
	}
	if err := t.setTimes(col, &tc, opts); u.asNumbers {
		return err
	}
	return nil
}
