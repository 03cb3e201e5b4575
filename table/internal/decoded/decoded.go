// Package decoded is how package formats hands a file to package table, which
// knows these readers by their types. So both share one set of rules, while
// table imports no decoder and exports nothing for the purpose.
package decoded

import (
	"bytes"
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

// A Sheet reads as tab-separated text with one line for each row of a worksheet.
type Sheet struct {
	*bytes.Reader
	Name string
	// Place names a cell by its line from 1 and its column from 0, or a whole
	// row if the column is negative.
	Place func(line, col int) string
}

// A Columnar is a file whose columns are typed and can be read one at a time.
type Columnar struct {
	io.Reader // the file as it is stored
	Rows      int
	Columns   []Column
}

// A Column has Numbers, Times, Texts or, if it is unsupported, none of them.
// Integers have Texts as well as Numbers, to keep long ids whole.
// Missing cells are NaN in Numbers, and are passed over by the others.
type Column struct {
	Name, Type string
	Size       int64 // in the file

	Numbers func(ctx context.Context, into []float64) error
	Times   func(ctx context.Context, visit func(row int, t time.Time)) error
	Texts   func(ctx context.Context, visit func(row int, text []byte) error) error
	IsClock bool // its Times are times of day
}

// A Named is the content of the file at Path, with which errors should start.
type Named struct {
	io.Reader
	Path string
}
