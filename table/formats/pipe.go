package formats

import (
	"fmt"
	"io"

	"github.com/langevin/langevin/internal/memory"
)

const (
	maxBuffered = 1 << 30 // of a workbook or Parquet file that comes through a pipe
	blockSize   = 1 << 20
)

// blocks holds a file in pieces of blockSize, so that it is never copied to grow.
type blocks [][]byte

// buffer keeps the rest of a stream for reading in any order.
func buffer(r io.Reader) (*io.SectionReader, error) {
	var held blocks
	for size := 0; ; {
		if err := memory.Require(blockSize); err != nil {
			return nil, err
		}
		block := make([]byte, blockSize)
		n, err := io.ReadFull(r, block)
		held, size = append(held, block), size+n
		switch {
		case size > maxBuffered:
			return nil, fmt.Errorf("a workbook or Parquet file from a pipe is limited to %d GiB; give its path", maxBuffered>>30)
		case err == io.EOF || err == io.ErrUnexpectedEOF:
			return io.NewSectionReader(held, 0, int64(size)), nil
		case err != nil:
			return nil, err
		}
	}
}

// ReadAt is called only within the file.
func (b blocks) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) {
		at := int(offset) + n
		n += copy(p[n:], b[at/blockSize][at%blockSize:])
	}
	return n, nil
}
