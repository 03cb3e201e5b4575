package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Part is one file of a [Stream].
type Part struct {
	// Name is what messages call it.
	Name string
	// Constants are more columns, each with one value in all its rows.
	Constants []Constant
	// Read reads it with the given options, as often as it is called.
	Read func(context.Context, *Options) (*Table, error)
}

// A Constant is the name of a column, and the text of its cells.
type Constant struct{ Name, Value string }

// A Stream is a table in parts, which need not fit in memory. It serves one goroutine at a time.
type Stream struct {
	// Separate says that the parts are tables in their own right. Each then numbers its own rows and may
	// have other columns besides those that are kept, and the first alone decides how dates become numbers.
	Separate bool
	// Progress, if set, is told the number of each pass, from 1, and the share of it that is done.
	Progress func(pass int, share float64)

	parts   []Part
	options Options
	// These are settled by the first block: its columns, without their rows, and how each constant is kept.
	first     *Table
	selected  Selection
	constants []use
	// digests has one for each part that has been read by blocks, and passes counts those readings.
	digests   []partDigest
	passes    int
	blockSize int64
}

// defaultBlockSize is the bytes of text, or of columns, that are read at a time.
const defaultBlockSize = 8 << 20

// NewStream returns the table that some parts make, one after another. Options.Select is called once, with the names of the first part and its constants.
func NewStream(parts []Part, opts Options) (*Stream, error) {
	if len(parts) == 0 || opts.Select == nil {
		return nil, errors.New("a stream needs parts, and Options.Select")
	}
	for _, p := range parts {
		if !slices.EqualFunc(p.Constants, parts[0].Constants, func(a, b Constant) bool { return a.Name == b.Name }) {
			return nil, fmt.Errorf("%s lies in other kinds of key=value folder than %s does", p.Name, parts[0].Name)
		}
	}
	opts.Axes = maps.Clone(opts.Axes)
	if opts.Axes == nil {
		opts.Axes = map[string]TimeAxis{}
	}
	return &Stream{parts: parts, options: opts, blockSize: defaultBlockSize}, nil
}

// blocking has a reader hand over all but the last of a file's rows in blocks of about some size.
type blocking struct {
	size  int64
	visit func(*Table) error
}

func (r *reader) hand(block *Table) error {
	r.hasHanded = true
	err := r.blocks.visit(block)
	r.declined = err != nil
	return err
}

// Passes counts the times that the parts have been read.
func (s *Stream) Passes() int { return s.passes }

// ReadAll returns the whole table.
func (s *Stream) ReadAll(ctx context.Context) (*Table, error) {
	var tables []*Table
	err := s.pass(ctx, false, func(t *Table) error {
		t.isBlock, tables = false, append(tables, t)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(tables) == 1 {
		return tables[0], nil
	}
	return concat(tables...)
}

// Each visits all the rows in order, a block at a time. Head, unless nil, is some rows of the sample, which are put before those of each block.
// A part that has changed since the last time is an error.
func (s *Stream) Each(ctx context.Context, head *Table, visit func(block *Table) error) error {
	return s.pass(ctx, true, func(block *Table) (err error) {
		if head != nil {
			if block, err = concat(head, block); err != nil {
				return err
			}
		}
		return visit(block)
	})
}

// errUnsettledDates ends a pass that meets dates before their span is known.
var errUnsettledDates = errors.New("the span of the dates is not known")

func (s *Stream) pass(ctx context.Context, byBlocks bool, visit func(*Table) error) error {
	err := s.read(ctx, s.parts, byBlocks, func(part int, t *Table) error {
		isFirstWhole := !byBlocks && (s.Separate || len(s.parts) == 1)
		for col, name := range t.names {
			_, isSettled := s.options.Axes[name]
			if axis, isDated := t.Axis(col); isDated && !isSettled && isFirstWhole {
				s.options.Axes[name] = axis
			} else if isDated && !isSettled {
				return errUnsettledDates
			}
		}
		return s.deliver(part, t, visit)
	})
	if !errors.Is(err, errUnsettledDates) {
		return err
	}
	if s.first != nil {
		return errors.New("a column has no dates at first, and then some; give it a date in its first rows, or leave those out")
	}
	if err := s.settleDates(ctx); err != nil {
		return err
	}
	return s.pass(ctx, byBlocks, visit)
}

// settleDates finds the axes that the dates would have in one file.
func (s *Stream) settleDates(ctx context.Context) error {
	parts, all := s.parts, spans{}
	if s.Separate {
		parts = parts[:1]
	}
	err := s.read(ctx, parts, true, func(_ int, t *Table) error {
		for col, c := range t.columns {
			if c.span != nil {
				all.join(t.names[col], c.span)
			}
		}
		return nil
	})
	all.settle(s.options.Axes, s.options.TimeUnit)
	s.digests = nil
	return err
}

// spans has that of each column of dates, by name.
type spans map[string]*span

func (all spans) join(name string, next *span) {
	if known := all[name]; known != nil {
		known.join(next)
	} else {
		all[name] = next
	}
}

// settle adds the axes that are not given. A unit of 0 is chosen to suit.
func (all spans) settle(axes map[string]TimeAxis, unit time.Duration) {
	for name, s := range all {
		if _, isGiven := axes[name]; !isGiven {
			axes[name] = TimeAxis{s.axis().Origin, cmp.Or(unit, s.axis().Unit)}
		}
	}
}

// read visits the tables that some parts give, with their rows numbered.
func (s *Stream) read(ctx context.Context, parts []Part, byBlocks bool, visit func(part int, t *Table) error) error {
	s.passes++
	row, hasRows := 0, false
	for i, part := range parts {
		if s.Separate {
			row = 0
		}
		var digest partDigest
		take := func(t *Table) error {
			if t.rows == 0 {
				return nil
			}
			if t.sparse != nil {
				return fmt.Errorf("%s is a LIBSVM file, which can be read only whole and by itself", part.Name)
			}
			t.origins, t.isBlock, hasRows = lineIndex{{0, row, 1}}, true, true
			row += t.rows
			digest.add(t)
			return visit(i, t)
		}
		opts := s.optionsFor(i)
		if byBlocks {
			opts.blocks = &blocking{s.blockSize, take}
		}
		last, err := part.Read(ctx, &opts)
		switch {
		case (errors.Is(err, errEmpty) || errors.Is(err, errOnlyHeader)) && !s.Separate && (hasRows || i < len(parts)-1): // as Spark writes
			err = nil
		case err == nil:
			err = take(last)
		}
		if err != nil {
			return err
		}
		if byBlocks {
			if err := s.checkUnchanged(i, digest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Stream) optionsFor(part int) Options {
	opts := s.options
	opts.Select = func(names []string) (Selection, error) { return s.selectIn(part, names) }
	if s.Progress != nil {
		opts.Progress = func(done, total int64) {
			s.Progress(s.passes, (float64(part)+min(float64(done)/float64(max(total, done, 1)), 1))/float64(len(s.parts)))
		}
	}
	return opts
}

// selectIn asks the caller until there is a first block, and then finds the same columns by name.
func (s *Stream) selectIn(part int, names []string) (Selection, error) {
	if s.first != nil {
		return matching(s.selected, s.first.names, names), nil
	}
	all := slices.Clip(names)
	for _, c := range s.parts[part].Constants {
		if slices.Contains(all, c.Name) {
			return Selection{}, fmt.Errorf("%s has a column %q already, so its name cannot give it one", s.parts[part].Name, c.Name)
		}
		all = append(all, c.Name)
	}
	selected, err := s.options.Select(all)
	s.selected, s.constants = selected, nil
	for col := len(names); col < len(all); col++ {
		s.constants = append(s.constants, use{slices.Contains(selected.Numbers, col), slices.Contains(selected.Labels, col)})
	}
	return matching(selected, names, names), err
}

// matching returns the columns of one header that have the names of a selection from another.
func matching(s Selection, from, to []string) Selection {
	places := func(selected []int) (found []int) {
		for _, place := range selected {
			switch {
			case place >= len(from):
			case place < len(to) && to[place] == from[place]:
				found = append(found, place)
			case slices.Contains(to, from[place]):
				found = append(found, slices.Index(to, from[place]))
			}
		}
		return slices.Sorted(slices.Values(found))
	}
	return Selection{Numbers: places(s.Numbers), Labels: places(s.Labels)}
}

// deliver visits a part's table with the columns of the first, and its constants.
func (s *Stream) deliver(i int, t *Table, visit func(*Table) error) error {
	part := s.parts[i]
	if s.first == nil {
		s.first = t.Subset(nil)
		for col := range s.first.columns {
			s.first.columns[col].levels = nil
		}
	}
	if !s.Separate {
		if err := checkSameNames(part.Name, t.names, s.first.names); err != nil {
			return err
		}
	}
	t = t.arranged(s.first, part.Name)
	if len(s.parts) > 1 {
		t.files = []fileRun{{0, part.Name}}
	}
	for _, c := range t.columns {
		if c.absent != nil {
			return c.absent
		}
	}
	for k, constant := range part.Constants {
		if err := t.addConstant(constant, s.constants[k]); err != nil {
			return fmt.Errorf("%s: %w", part.Name, err)
		}
	}
	err := visit(t)
	if err != nil && len(s.parts) > 1 && !strings.Contains(err.Error(), part.Name) {
		return fmt.Errorf("%s: %w", part.Name, err)
	}
	return err
}

func checkSameNames(title string, names, first []string) error {
	if slices.Equal(names, first) {
		return nil
	}
	if i := slices.IndexFunc(first, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		return fmt.Errorf("%s lacks the column %q, which the first part has", title, first[i])
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(first, name) }); i >= 0 {
		return fmt.Errorf("%s has a column %q, which the first part lacks", title, names[i])
	}
	return nil
}
