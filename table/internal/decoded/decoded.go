// Package decoded is how package formats hands a file to package table.
// So both share one set of rules, while table imports no decoder.
package decoded

import (
	"context"
	"io"
	"time"
)

// Compressed data may expand to FreeExpansion bytes, or to MaxRatio times its size.
const (
	FreeExpansion = 256 << 20
	MaxRatio      = 500
)

// Limit returns how far so many compressed bytes may expand.
func Limit(size int64) int64 { return max(FreeExpansion, MaxRatio*size) }

// A File is text, which may be that of a sheet, or else columns.
type File struct {
	Text     io.Reader
	Sheet    *Sheet
	Columnar *Columnar
}

// A Sheet says that the text is separated by tabs, with one line for each row of a worksheet.
type Sheet struct {
	Name string
	// Others names the workbook's other sheets, and LacksResults says that some of its formulas have none saved.
	Others       []string
	LacksResults bool
	// Place names a cell by its line from 1 and its column from 0, or a whole
	// row if the column is negative.
	Place func(line, col int) string
}

// A Columnar is a file whose columns are typed and can be read one at a time.
type Columnar struct {
	Rows    int
	Columns []Column
	// Close lets go of what the columns hold between calls.
	Close func()
}

// A Column has Numbers, Times, Texts or, if it is unsupported, none of them.
// Integers have Texts as well as Numbers, to keep long ids whole.
// Each call reads on from where the last of its kind stopped, and counts rows from there.
// Missing cells are NaN in Numbers, and are passed over by the others.
type Column struct {
	Name, Type string
	Size       int64 // in the file

	Numbers func(ctx context.Context, into []float64) error
	Times   func(ctx context.Context, rows int, visit func(row int, t time.Time)) error
	Texts   func(ctx context.Context, rows int, visit func(row int, text []byte) error) error
	// IsClock says that its Times are times of day, and IsDuration that they are rather lengths of time.
	IsClock, IsDuration bool
}
