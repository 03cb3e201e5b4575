package table

import (
	"errors"
	"fmt"
	"sort"
)

// Error is a fault in a file, met as it is read or when one of its columns is asked for.
type Error struct {
	// Path is empty if the file has no name, or was read earlier.
	Path string
	// Line is as [Table.Line] counts them, and Column is a name. Each is empty if the fault has no such place.
	Line   int
	Column string
	// Err is the cause, whose message gives the place.
	Err error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Err.Error()
	}
	return e.Path + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// fault makes err an *Error, unless it is nil.
func fault(path string, err error) error {
	if err == nil {
		return nil
	}
	e := &Error{Path: path, Err: err}
	if at, ok := errors.AsType[*lineError](err); ok {
		e.Line = at.line
	}
	if cell, ok := errors.AsType[*cellError](err); ok {
		e.Column = cell.name
	}
	return e
}

// A lineError is a fault on one line of a file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// A cellError is a fault in one column. A lineError around it gives the line.
type cellError struct {
	col  int
	name string
	err  error
}

func (e *cellError) Error() string { return fmt.Sprintf("column %q: %v", e.name, e.err) }
func (e *cellError) Unwrap() error { return e.err }

// A placer names a place in a file that has no lines. For a whole row, col is -1.
type placer func(line, col int) string

// locate rewords an error about a line.
func (place placer) locate(err error) error {
	at, ok := err.(*lineError)
	if !ok || place == nil {
		return err
	}
	col := -1
	if cell, ok := errors.AsType[*cellError](at.err); ok {
		col = cell.col
	}
	return &placedError{at, place(at.line, col)}
}

// A placedError is a lineError with other words for its place.
type placedError struct {
	at    *lineError
	place string
}

func (e *placedError) Error() string { return fmt.Sprintf("%s: %v", e.place, e.at.err) }
func (e *placedError) Unwrap() error { return e.at }

// A lineIndex maps rows to lines. Most files need a single run.
type lineIndex []lineRun

// A lineRun is a stretch of rows on evenly spaced lines.
type lineRun struct{ row, line, step int }

func (r lineRun) at(row int) int { return r.line + (row-r.row)*r.step }

// add records the line of the next row.
func (x *lineIndex) add(row, line int) {
	if n := len(*x); n > 0 {
		last := &(*x)[n-1]
		if row == last.row+1 {
			last.step = line - last.line
		}
		if last.at(row) == line {
			return
		}
	}
	*x = append(*x, lineRun{row, line, 1})
}

// extend appends the index of a chunk that starts at the given row and line.
func (x *lineIndex) extend(chunk lineIndex, row, line int) {
	for _, run := range chunk {
		*x = append(*x, lineRun{row + run.row, line + run.line, run.step})
	}
}

func (x lineIndex) line(row int) int {
	after := sort.Search(len(x), func(i int) bool { return x[i].row > row })
	if after == 0 {
		return 0
	}
	return x[after-1].at(row)
}
