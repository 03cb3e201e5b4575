package formats

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// A sheet is a worksheet on its way to being text, so that it gets the same
// search for titles, header and units as any other table.
type sheet struct {
	book         *excelize.File
	name         string
	decimalComma bool // in the cells that hold numbers as text
	lacksResults bool // of some formulas

	rows        [][]string // raw values, up to the last row that has any
	left, right int        // the columns that have any
	size        int        // of the cells' text
	calendar    calendar
}

// About how many bytes a cell takes in a sheet's rows, and in excelize once it is asked about one.
const heldCell, parsedCell = 64, 800

func (s *sheet) load(ctx context.Context) error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return errDamaged("workbook", err)
	}
	defer rows.Close()
	s.left = excelize.MaxColumns
	for row := 0; rows.Next() && ctx.Err() == nil; row++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return errDamaged("workbook", err)
		}
		first := slices.IndexFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
		if first < 0 {
			continue
		}
		s.left, s.right = min(s.left, first), max(s.right, len(cells))
		if (row+1)*s.right > maxCells {
			return errManyCells
		}
		size := 0
		for _, cell := range cells {
			size += len(cell)
		}
		s.size += size
		if s.size > maxUnzipped { // many cells can share one long text
			return fmt.Errorf("sheet %q has more text than the limit of %d MiB", s.name, maxUnzipped>>20)
		}
		if err := memory.Require(int64(size + heldCell*len(cells))); err != nil {
			return err
		}
		s.rows = append(append(s.rows, make([][]string, row-len(s.rows))...), cells)
	}
	if err := rows.Error(); err != nil {
		return errDamaged("workbook", err)
	}
	return ctx.Err()
}

func (s *sheet) text(ctx context.Context) (none decoded.File, err error) {
	if s.calendar, err = newCalendar(s.book); err != nil {
		return none, errDamaged("workbook", err)
	}
	cells := len(s.rows) * s.right
	if s.calendar.hasTimes || s.decimalComma {
		if err := memory.Require(parsedCell * int64(cells)); err != nil {
			return none, err
		}
	}
	var text []byte
	if err := memory.Grow(&text, s.size+len(`"",`)*cells); err != nil {
		return none, err
	}
	for row, cells := range s.rows {
		if err := ctx.Err(); err != nil {
			return none, err
		}
		if len(cells) > s.left && strings.HasPrefix(cells[s.left], "# ") { // a comment, or a commented header
			text, cells[s.left] = append(text, "# "...), cells[s.left][len("# "):]
		}
		for col := s.left; col < s.right; col++ {
			if col < len(cells) && cells[col] != "" {
				if text, err = s.appendCell(text, cells[col], row, col); err != nil {
					return none, errDamaged("workbook", err)
				}
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	name, left := s.name, s.left // the table must not keep the workbook alive
	place := func(line, col int) string {
		if col < 0 {
			return fmt.Sprintf("sheet %q, row %d", name, line)
		}
		return fmt.Sprintf("sheet %q, cell %s", name, cellName(line-1, left+col))
	}
	others := slices.DeleteFunc(s.book.GetSheetList(), func(other string) bool { return other == name })
	return decoded.File{Text: bytes.NewReader(text), Sheet: &decoded.Sheet{Name: name, Place: place, Others: others, LacksResults: s.lacksResults}}, nil
}

func cellName(row, col int) string {
	name, _ := excelize.CoordinatesToCellName(col+1, row+1) // the cell exists
	return name
}

func (s *sheet) appendCell(text []byte, raw string, row, col int) ([]byte, error) {
	v, err := strconv.ParseFloat(raw, 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) {
		return appendQuoted(text, raw), nil
	}
	// Asking about a cell loads the whole sheet again, so ask only if it matters.
	kind := plainNumber
	if s.calendar.hasTimes {
		style, err := s.book.GetCellStyle(s.name, cellName(row, col))
		if err != nil {
			return nil, err
		}
		kind = s.calendar.kind(style)
	}
	if kind != plainNumber || s.decimalComma {
		switch cellType, err := s.book.GetCellType(s.name, cellName(row, col)); {
		case err != nil:
			return nil, err
		case cellType == excelize.CellTypeSharedString, cellType == excelize.CellTypeInlineString:
			return appendQuoted(text, raw), nil
		case kind != plainNumber:
			return s.calendar.appendTime(text, v, kind), nil
		}
	}
	// Excel stores 5.1 as 5.0999999999999996, which would make a poor label.
	if len(raw) > 16 && strings.Contains(raw, ".") {
		raw = strconv.FormatFloat(v, 'g', -1, 64)
	}
	if s.decimalComma {
		raw = strings.Replace(raw, ".", ",", 1)
	}
	return append(text, raw...), nil
}

// appendQuoted keeps a cell on one line, so that lines and rows correspond.
func appendQuoted(text []byte, cell string) []byte {
	text = append(text, '"')
	for _, c := range []byte(cell) {
		if c == '"' {
			text = append(text, c)
		}
		text = append(text, max(c, ' '))
	}
	return append(text, '"')
}
