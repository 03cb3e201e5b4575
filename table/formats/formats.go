// Package formats reads Excel workbooks (xlsx) and Parquet files, as well as
// everything that package table reads. It is apart from table because its
// decoders add several megabytes to a program.
package formats

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/internal/decoded"
)

// ReadFile is like [table.ReadFile], and also reads workbooks and Parquet.
func ReadFile(ctx context.Context, path string, opts *table.Options) (*table.Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return table.ReadDecoded(ctx, path, func() (decoded.File, error) { return decode(ctx, f, opts) }, opts)
}

// Read is like [table.Read], and also reads workbooks and Parquet. It holds
// those in memory unless r is an [io.ReaderAt] that can seek.
func Read(ctx context.Context, r io.Reader, opts *table.Options) (*table.Table, error) {
	return table.ReadDecoded(ctx, "", func() (decoded.File, error) { return decode(ctx, r, opts) }, opts)
}

// decode returns what package table should read in place of r.
func decode(ctx context.Context, r io.Reader, opts *table.Options) (decoded.File, error) {
	if opts == nil {
		opts = new(table.Options)
	}
	file := section(r)
	start := make([]byte, 5)
	var n int
	var err error
	if file != nil {
		n, err = file.ReadAt(start, 0)
	} else {
		buffered := bufio.NewReader(r)
		start, err = buffered.Peek(len(start))
		r, n = buffered, len(start)
	}
	if err != nil && err != io.EOF {
		return decoded.File{}, err
	}
	isWorkbook := bytes.HasPrefix(start[:n], []byte("PK\x03\x04"))
	if !isWorkbook && !isParquet(start[:n]) {
		return decoded.File{Text: r}, nil
	}
	if file == nil {
		if file, err = buffer(r); err != nil {
			return decoded.File{}, err
		}
	}
	if isWorkbook {
		return openWorkbook(ctx, file, opts)
	}
	return openParquet(file)
}

// isParquet tells Parquet from text whose first column is called PAR1: a page
// or the footer follows the magic, and each starts with an unprintable byte.
func isParquet(start []byte) bool {
	rest, ok := bytes.CutPrefix(start, []byte("PAR1"))
	return ok && len(rest) > 0 && rest[0] < ' ' && rest[0] != '\t' && rest[0] != '\n' && rest[0] != '\r'
}

// section returns the rest of r for reading in any order, or nil if r is a stream.
func section(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, err := file.Seek(0, io.SeekEnd)
	if _, errBack := file.Seek(start, io.SeekStart); err != nil || errBack != nil || end <= start {
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// survive, when deferred, turns a decoder's panic on a damaged file into an error.
func survive(format string, err *error) {
	if cause := recover(); cause != nil {
		*err = errDamaged(format, fmt.Errorf("%v", cause))
	}
}

// A refusal is an error that is no sign of damage.
type refusal struct{ error }

func errDamaged(format string, cause error) error {
	return fmt.Errorf("the %s is damaged or cut short: %w", format, cause)
}
