package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"unsafe"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table"
)

// A frame is the columns that came with a request.
type frame struct {
	columns []table.Column
	// rows has the number of each in a longer table, or is nil.
	rows []float64
	// made stands in for both, unless it is nil.
	made *table.Table
}

// A columnHeader describes the bytes of a column, whose numbers are in the order of this machine.
type columnHeader struct {
	Name  string
	Bytes int
	// The bytes are float64s, unless one of the next two is set. Labels each end in a NUL.
	IsLabels bool
	// PerSecond says that they are int64 ticks since 1970, of which the least is missing.
	PerSecond int64
	// CodeBytes follow the labels, and are int32s. Each picks a row's label, or is -1.
	CodeBytes int
	// IsRowNumbers says that this is no column, but the frame's rows.
	IsRowNumbers bool
	// Each number stands for so many rows, and all of them come so many Times over.
	Each, Times int
}

func readFrame(from io.Reader, headers []columnHeader) (f frame, err error) {
	for _, h := range headers {
		c := table.Column{Name: h.Name, Verbatim: true}
		switch {
		case h.IsLabels:
			c.Labels, err = h.readLabels(from)
		case h.PerSecond > 0:
			c.Times, err = h.readTimes(from)
		default:
			c.Numbers, err = h.readNumbers(from)
		}
		if err != nil {
			return f, fmt.Errorf("column %q: %w", h.Name, err)
		}
		if h.IsRowNumbers {
			f.rows = c.Numbers
		} else {
			f.columns = append(f.columns, c)
		}
	}
	return f, nil
}

func readCells[T byte | int32 | int64 | float64](from io.Reader, bytes int) ([]T, error) {
	size := int(unsafe.Sizeof(T(0)))
	if bytes < 0 || bytes%size != 0 {
		return nil, errors.New("its size is not that of whole cells")
	}
	if err := memory.Require(int64(bytes)); err != nil {
		return nil, err
	}
	cells := make([]T, bytes/size)
	_, err := io.ReadFull(from, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), bytes))
	return cells, err
}

func (h columnHeader) readNumbers(from io.Reader) ([]float64, error) {
	sent, err := readCells[float64](from, h.Bytes)
	if err != nil || h.Each <= 1 && h.Times <= 1 {
		return sent, err
	}
	numbers, err := memory.Make[float64](len(sent) * h.Each * h.Times)
	for row := range numbers {
		numbers[row] = sent[row/h.Each%len(sent)]
	}
	return numbers, err
}

func (h columnHeader) readLabels(from io.Reader) ([]string, error) {
	text, err := readCells[byte](from, h.Bytes)
	if err != nil {
		return nil, err
	}
	labels := strings.Split(string(text), "\x00")
	labels = labels[:len(labels)-1]
	codes, err := readCells[int32](from, h.CodeBytes)
	if err != nil || len(codes) == 0 {
		return labels, err
	}
	picked := make([]string, len(codes))
	for row, code := range codes {
		if 0 <= code && int(code) < len(labels) {
			picked[row] = labels[code]
		}
	}
	return picked, nil
}

func (h columnHeader) readTimes(from io.Reader) ([]time.Time, error) {
	ticks, err := readCells[int64](from, h.Bytes)
	times, tick := make([]time.Time, len(ticks)), int64(time.Second)/h.PerSecond
	for row, count := range ticks {
		if count != math.MinInt64 {
			times[row] = time.Unix(count/h.PerSecond, count%h.PerSecond*tick)
		}
	}
	return times, err
}

func checkOptionsOfFrame(opts *table.Options) error {
	if opts.Skip > 0 || opts.Header > 0 || opts.Last > 0 || opts.Grid {
		return errors.New("skip, header, last and grid say how to read a file, and a frame is read already")
	}
	return nil
}

// table tells the options of the frame's columns, as a reader would.
func (f frame) table(opts *table.Options) (t *table.Table, err error) {
	if err := checkOptionsOfFrame(opts); err != nil {
		return nil, err
	}
	switch {
	case f.made != nil:
		t = f.made
	case f.rows != nil:
		t, err = opts.NewPart(f.rows, f.columns...)
	default:
		t, err = opts.New(f.columns...)
	}
	if err == nil && opts.Select != nil {
		_, err = opts.Select(t.Names())
	}
	return t, err
}
