package table

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/table/internal/decoded"
)

// placeOf is nil unless the file is a sheet.
func placeOf(file decoded.File) placer {
	if file.Sheet == nil {
		return nil
	}
	return file.Sheet.Place
}

// checkFormulas refuses a column without a number, if formulas are the likely cause.
func (t *Table) checkFormulas(sheet *decoded.Sheet) error {
	for col, c := range t.columns {
		if sheet.LacksResults && c.numbers != nil && !slices.ContainsFunc(c.numbers, func(v float64) bool { return !math.IsNaN(v) }) {
			return t.errAt(0, col, errors.New("it is empty, and the workbook has formulas without saved results; open it in a spreadsheet program, and save it"))
		}
	}
	return nil
}

// withOtherSheets adds that the table may be on one of those. The sheet may be nil.
func withOtherSheets(err error, sheet *decoded.Sheet) error {
	const mostNamed = 8
	if sheet == nil || len(sheet.Others) == 0 {
		return err
	}
	var names []string
	for _, name := range sheet.Others[:min(len(sheet.Others), mostNamed)] {
		names = append(names, fmt.Sprintf("%q", name))
	}
	return fmt.Errorf("%w\nThis is the sheet %q; Options.Sheet picks another, such as %s", err, sheet.Name, strings.Join(names, ", "))
}
