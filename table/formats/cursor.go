package formats

import (
	"context"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// A cursor goes through a column's pages, some rows at a time.
type cursor struct {
	leaf
	nullPages map[int64]int64 // nil until the pages have been checked
	group     int             // the next to open
	pages     parquet.Pages   // nil between groups
	// page, unless nil, starts at pageRow. Otherwise the next one does.
	page         parquet.Page
	pageRow, row int64
}

func (p *parquetFile) newCursor(l leaf) *cursor {
	p.cursors = append(p.cursors, &cursor{leaf: l})
	return p.cursors[len(p.cursors)-1]
}

func (p *parquetFile) close() {
	for _, c := range p.cursors {
		if c.pages != nil {
			c.pages.Close()
		}
	}
}

var errRowCount = errors.New("its pages do not hold one value for each row")

// eachPage visits the pages of the next rows in order, each with the row among those at which it starts. It may pass over one of nulls.
func (c *cursor) eachPage(ctx context.Context, rows int, visit func(row int, page parquet.Page) error) (err error) {
	defer survive(c.String(), &err)
	if c.nullPages == nil {
		if c.nullPages, err = c.checkPages(); err != nil {
			return err
		}
	}
	err = c.visitUpTo(ctx, c.row+int64(rows), visit)
	c.row += int64(rows)
	refused, isRefusal := err.(refusal)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case isRefusal:
		return refused.error
	case err != nil:
		return errDamaged(c.String(), err)
	}
	return nil
}

func (c *cursor) visitUpTo(ctx context.Context, end int64, visit func(row int, page parquet.Page) error) error {
	all := c.file.NumRows()
	for ctx.Err() == nil && (c.pageRow < end || end == all) {
		if c.page == nil {
			if err := c.turn(); err == io.EOF && c.pageRow == all {
				return nil
			} else if err == io.EOF {
				return errRowCount
			} else if err != nil {
				return err
			}
			continue
		}
		length := c.page.NumValues()
		from, to := max(c.row-c.pageRow, 0), min(end-c.pageRow, length)
		if c.pageRow+length > all {
			return errRowCount
		}
		part := c.page
		if to-from < length {
			part = c.page.Slice(from, to)
			defer parquet.Release(part) // there are two of these at most
		}
		if err := visit(int(c.pageRow+from-c.row), part); err != nil || to < length {
			return err
		}
		parquet.Release(c.page)
		c.page, c.pageRow = nil, c.pageRow+length
	}
	return nil
}

// turn reads the next page, or moves on to where that may be.
func (c *cursor) turn() error {
	if c.pages == nil {
		groups := c.file.RowGroups()
		if c.group == len(groups) {
			return io.EOF
		}
		c.pages = groups[c.group].ColumnChunks()[c.index].Pages()
		c.group++
	}
	page, err := c.pages.ReadPage()
	switch {
	case err == nil:
		c.page = page
	case err == io.EOF:
		c.pages.Close()
		c.pages = nil
	case c.nullPages[c.pageRow] > 0: // the decoder fails to decompress no bytes
		c.pageRow += c.nullPages[c.pageRow]
	default:
		return err
	}
	return nil
}
