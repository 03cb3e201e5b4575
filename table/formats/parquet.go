package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/langevin/langevin/table/internal/decoded"
)

// openParquet reads the footer, and leaves the columns until they are asked for.
func openParquet(file *io.SectionReader) (_ io.Reader, err error) {
	defer survive("Parquet file", &err)
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return nil, errDamaged("Parquet file", err)
	}
	p := &parquetFile{File: f, limit: max(decoded.FreeExpansion, decoded.MaxRatio*file.Size())}
	if f.NumRows() < 0 || f.NumRows() > p.limit/8 {
		return nil, fmt.Errorf("the file claims %d rows, and the limit for its size is %d", f.NumRows(), p.limit/8)
	}
	for i, element := range f.Metadata().Schema {
		if i > 0 && element.Type.Valid {
			p.leaves = append(p.leaves, element)
		}
	}
	return &decoded.Columnar{Reader: file, Rows: int(f.NumRows()), Columns: p.appendColumns(nil, f.Root())}, nil
}

type parquetFile struct {
	*parquet.File
	leaves []format.SchemaElement
	limit  int64 // on the bytes of a column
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
	l := leaf{p, column.Name, c.Index()}
	for _, group := range p.Metadata().RowGroups {
		column.Size += group.Columns[l.index].MetaData.TotalCompressedSize
	}
	m := meaningOf(c.Type(), p.leaves[l.index].LogicalType.Value)
	column.IsClock = m.isClock
	if m.number != nil {
		column.Numbers = func(ctx context.Context, into []float64) error { return l.readNumbers(ctx, into, m.number) }
	}
	if m.time != nil {
		column.Times = func(ctx context.Context, visit func(int, time.Time)) error {
			return l.eachValue(ctx, func(row int, v parquet.Value) { visit(row, m.time(v)) })
		}
	}
	if m.text != nil {
		column.Texts = func(ctx context.Context, visit func(int, []byte)) error {
			var text []byte
			return l.eachValue(ctx, func(row int, v parquet.Value) {
				text = m.text(text[:0], v)
				visit(row, text)
			})
		}
	}
}

// A leaf is a column with one value, or none, in each row.
type leaf struct {
	file  *parquetFile
	name  string
	index int
}

const batchSize = 512

func (l leaf) readNumbers(ctx context.Context, into []float64, number func(parquet.Value) float64) error {
	batch := make([]parquet.Value, batchSize)
	return l.eachPage(ctx, func(row int, page parquet.Page) error {
		if page.Type().Kind() == parquet.Double && page.Dictionary() == nil && page.NumNulls() == 0 {
			data := page.Data()
			copy(into[row:], data.Double()[:page.NumValues()])
			return nil
		}
		return eachBatch(page, batch, func(values []parquet.Value) {
			for _, v := range values {
				if v.IsNull() {
					into[row] = math.NaN()
				} else {
					into[row] = number(v)
				}
				row++
			}
		})
	})
}

// eachValue visits the values that are not null.
func (l leaf) eachValue(ctx context.Context, visit func(row int, v parquet.Value)) error {
	batch := make([]parquet.Value, batchSize)
	return l.eachPage(ctx, func(row int, page parquet.Page) error {
		return eachBatch(page, batch, func(values []parquet.Value) {
			for _, v := range values {
				if !v.IsNull() {
					visit(row, v)
				}
				row++
			}
		})
	})
}

func eachBatch(page parquet.Page, batch []parquet.Value, visit func([]parquet.Value)) error {
	for values, left := page.Values(), int(page.NumValues()); left > 0; {
		n, err := values.ReadValues(batch[:min(left, len(batch))])
		if err != nil && err != io.EOF {
			return err
		} else if n == 0 {
			return io.ErrUnexpectedEOF
		}
		visit(batch[:n])
		left -= n
	}
	return nil
}

var errRowCount = errors.New("its pages do not hold one value for each row")

// eachPage visits the pages in order, each with the row at which it starts.
func (l leaf) eachPage(ctx context.Context, visit func(row int, page parquet.Page) error) (err error) {
	what := fmt.Sprintf("Parquet column %q", l.name)
	defer survive(what, &err)
	var size int64
	for _, group := range l.file.Metadata().RowGroups {
		if size += group.Columns[l.index].MetaData.TotalUncompressedSize; size > l.file.limit {
			return fmt.Errorf("the %s expands to more than %d times the file's size, which is the limit", what, decoded.MaxRatio)
		}
	}
	var row int64
	readChunk := func(pages parquet.Pages) error {
		defer pages.Close()
		for ctx.Err() == nil {
			page, err := pages.ReadPage()
			if err != nil {
				return err
			} else if row+page.NumValues() > l.file.NumRows() {
				return errRowCount
			} else if err := visit(int(row), page); err != nil {
				return err
			}
			row += page.NumValues()
			parquet.Release(page)
		}
		return ctx.Err()
	}
	for _, group := range l.file.RowGroups() {
		if err := readChunk(group.ColumnChunks()[l.index].Pages()); ctx.Err() != nil {
			return ctx.Err()
		} else if err != io.EOF {
			return errDamaged(what, err)
		}
	}
	if row != l.file.NumRows() {
		return errDamaged(what, errRowCount)
	}
	return nil
}
