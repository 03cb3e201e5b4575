package formats

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/table/internal/decoded"
)

// openParquet reads the footer, and leaves the columns until they are asked for.
func openParquet(file *io.SectionReader) (none decoded.File, err error) {
	defer survive("Parquet file", &err)
	if err := checkFooter(file); err != nil {
		return none, err
	}
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return none, errDamaged("Parquet file", err)
	}
	p := &parquetFile{File: f, limit: decoded.Limit(file.Size())}
	if f.NumRows() < 0 || f.NumRows() > p.limit/8 {
		return none, fmt.Errorf("the file claims %d rows, and the limit for its size is %d", f.NumRows(), p.limit/8)
	}
	if p.durations, err = durationUnits(f); err != nil {
		return none, errDamaged("Parquet file", err)
	}
	for i, element := range f.Metadata().Schema {
		if i > 0 && element.Type.Valid {
			p.leaves = append(p.leaves, element)
		}
	}
	return decoded.File{Columnar: &decoded.Columnar{Rows: int(f.NumRows()), Columns: p.appendColumns(nil, f.Root()), Close: p.close}}, nil
}

type parquetFile struct {
	*parquet.File
	leaves    []format.SchemaElement
	durations map[string]time.Duration // the unit of each such column
	cursors   []*cursor
	limit     int64 // on the bytes of a column
}

// appendColumns appends the fields of a struct, and theirs under names such as "a.b".
func (p *parquetFile) appendColumns(columns []decoded.Column, parent *parquet.Column) []decoded.Column {
	for _, c := range parent.Columns() {
		column := decoded.Column{Name: strings.Join(c.Path(), "."), Type: c.Type().String()}
		switch {
		case c.Repeated() || !c.Leaf() && len(c.Columns()) == 1 && c.Columns()[0].Repeated():
			if column.Type != "MAP" {
				column.Type = "LIST"
			}
		case !c.Leaf():
			columns = p.appendColumns(columns, c)
			continue
		default:
			p.connect(&column, c)
		}
		columns = append(columns, column)
	}
	return columns
}

// connect gives a column the readers that its type allows.
func (p *parquetFile) connect(column *decoded.Column, c *parquet.Column) {
	l := leaf{p, column.Name, c.Index(), c.MaxDefinitionLevel()}
	for _, group := range p.Metadata().RowGroups {
		column.Size += group.Columns[l.index].MetaData.TotalCompressedSize
	}
	m := meaningOf(c.Type(), p.leaves[l.index].LogicalType.Value)
	if unit := p.durations[column.Name]; unit != 0 && c.Type().Kind() == parquet.Int64 {
		m, column.IsDuration = elapsed(parquet.Value.Int64, unit), true
	}
	column.IsClock = m.isClock
	if m.number != nil {
		at := p.newCursor(l)
		column.Numbers = func(ctx context.Context, into []float64) error { return at.readNumbers(ctx, into, m) }
	}
	if m.time != nil {
		at := p.newCursor(l)
		column.Times = func(ctx context.Context, rows int, visit func(int, time.Time)) error {
			return at.readTimes(ctx, rows, visit, m)
		}
	}
	if m.text != nil {
		at := p.newCursor(l)
		column.Texts = func(ctx context.Context, rows int, visit func(int, []byte) error) error {
			return at.readTexts(ctx, rows, visit, m.text)
		}
	}
}

// A leaf is a column with one value, or none, in each row.
type leaf struct {
	file  *parquetFile
	name  string
	index int
	depth int // how many of it and the structs around it may be null
}

func (l leaf) String() string { return fmt.Sprintf("Parquet column %q", l.name) }

const batchSize = 512

func (c *cursor) readNumbers(ctx context.Context, into []float64, m meaning) error {
	batch := make([]parquet.Value, batchSize)
	next := 0
	nullsUpTo := func(row int) { kernel.Fill(into[next:row], math.NaN()) }
	defer nullsUpTo(len(into))
	return c.eachPage(ctx, len(into), func(row int, page parquet.Page) error {
		nullsUpTo(row)
		next = row + int(page.NumValues())
		if m.isPlain {
			convertPage(into[row:next], page)
			c.spreadOut(into[row:next], page)
			return nil
		}
		return eachBatch(page, batch, func(values []parquet.Value) error {
			for _, v := range values {
				if v.IsNull() {
					into[row] = math.NaN()
				} else {
					into[row] = m.number(v)
				}
				row++
			}
			return nil
		})
	})
}

func (c *cursor) readTimes(ctx context.Context, rows int, visit func(int, time.Time), m meaning) error {
	if m.ofInteger == nil {
		return c.eachValue(ctx, rows, func(row int, v parquet.Value) error {
			visit(row, m.time(v))
			return nil
		})
	}
	var counts []int64
	return c.eachPage(ctx, rows, func(first int, page parquet.Page) error {
		length := int(page.NumValues())
		counts = slices.Grow(counts[:0], length)[:length]
		convertPage(counts, page)
		left, levels := counts, page.DefinitionLevels()
		for i := range length {
			if levels == nil || int(levels[i]) == c.depth {
				visit(first+i, m.ofInteger(left[0]))
				left = left[1:]
			}
		}
		return nil
	})
}

func (c *cursor) readTexts(ctx context.Context, rows int, visit func(int, []byte) error, appendText func([]byte, parquet.Value) []byte) error {
	const label = 256 // bytes; a dictionary may repeat this much in every row, for free
	var text []byte
	var excess int64
	return c.eachValue(ctx, rows, func(row int, v parquet.Value) error {
		text = appendText(text[:0], v)
		excess += int64(max(len(text)-label, 0))
		if excess > c.file.limit {
			return c.errExpansion()
		}
		return visit(row, text)
	})
}

// eachValue visits the values that are not null.
func (c *cursor) eachValue(ctx context.Context, rows int, visit func(row int, v parquet.Value) error) error {
	batch := make([]parquet.Value, batchSize)
	return c.eachPage(ctx, rows, func(row int, page parquet.Page) error {
		return eachBatch(page, batch, func(values []parquet.Value) error {
			for _, v := range values {
				if !v.IsNull() {
					if err := visit(row, v); err != nil {
						return refusal{err}
					}
				}
				row++
			}
			return nil
		})
	})
}

func eachBatch(page parquet.Page, batch []parquet.Value, visit func([]parquet.Value) error) error {
	for values, left := page.Values(), int(page.NumValues()); left > 0; {
		n, err := values.ReadValues(batch[:min(left, len(batch))])
		if err != nil && err != io.EOF {
			return err
		} else if n == 0 {
			return io.ErrUnexpectedEOF
		}
		if err := visit(batch[:n]); err != nil {
			return err
		}
		left -= n
	}
	return nil
}
