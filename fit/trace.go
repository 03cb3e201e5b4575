package fit

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"

	"github.com/langevin/langevin"

	"github.com/langevin/langevin/internal/store/checkpoint"
)

// A resumable is a trace that can be taken up again, as an *os.File can.
type resumable interface {
	io.Reader
	Truncate(size int64) error
	Sync() error
}

// A tracer writes a chain's steps as CSV. After a failure it writes no more.
type tracer struct {
	to      io.Writer
	pending []byte
	written traceRecord
	err     error
}

// heading returns the first line of a CSV file.
func heading(names ...string) []byte {
	var line bytes.Buffer
	csv.NewWriter(&line).WriteAll([][]string{names}) // a buffer cannot fail
	return line.Bytes()
}

func appendCells(line []byte, values ...float64) []byte {
	for _, v := range values {
		line = strconv.AppendFloat(append(line, ','), v, 'g', -1, 64)
	}
	return line
}

func (t *tracer) add(chain *langevin.Chain) {
	const worthwhile = 16 << 10
	f, _ := chain.Value() // a model's evaluator fails only on wrong sizes
	line := strconv.AppendInt(t.pending, int64(chain.Steps()), 10)
	line = strconv.AppendInt(append(line, ','), chain.GradientEvaluations(), 10)
	if t.pending = append(appendCells(appendCells(line, f), chain.X()...), '\n'); len(t.pending) >= worthwhile {
		t.flush()
	}
}

func (t *tracer) flush() {
	if t.err == nil && len(t.pending) > 0 {
		_, t.err = t.to.Write(t.pending)
		t.written = traceRecord{t.written.Length + int64(len(t.pending)), crc32.Update(t.written.CRC, crc32.IEEETable, t.pending)}
	}
	t.pending = t.pending[:0]
}

// secure puts all the lines on the disk, so that a checkpoint may count on them.
func (t *tracer) secure() bool {
	t.flush()
	if t.err == nil && t.to != nil {
		t.err = t.to.(resumable).Sync()
	}
	return t.err == nil
}

// rewind checks that the file begins as it was marked, and cuts off the rest.
func (t *tracer) rewind(mark traceRecord) error {
	if (t.to != nil) != (mark.Length > 0) {
		return &checkpoint.Error{Err: errors.New("to go on from a checkpoint, a run needs a trace if it had one, and none if it had none")}
	}
	t.written = mark
	if t.to == nil {
		return nil
	}
	file, sum := t.to.(resumable), crc32.NewIEEE()
	if _, err := io.CopyN(sum, file, mark.Length); err != nil || sum.Sum32() != mark.CRC {
		return &checkpoint.Error{Err: fmt.Errorf("the trace does not begin with the %d bytes that the checkpoint counts on; put it back, or delete the checkpoint", mark.Length)}
	}
	return file.Truncate(mark.Length)
}
