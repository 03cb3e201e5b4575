package table

import (
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/langevin/langevin/table/internal/decoded"
)

const (
	maxZstdWindow = 128 << 20
	// A file whose first openingSize bytes expand past decoded.FreeExpansion is over the limit.
	openingSize = decoded.FreeExpansion / decoded.MaxRatio
	// suspectSize is more than the opening of an ordinary table expands to.
	suspectSize = 16 * openingSize
)

var errExpansion = fmt.Errorf("the file expands more than %d times, which is the limit; decompress it first", decoded.MaxRatio)

func errDamaged(err error) error { return fmt.Errorf("cannot decompress the file: %w", err) }

type opener func(io.Reader) (io.ReadCloser, error)

// decompressor returns nil unless magic starts a compressed file.
func decompressor(magic []byte) opener {
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case string(magic) == "\x28\xb5\x2f\xfd", len(magic) == 4 && magic[0]&0xf0 == 0x50 && string(magic[1:]) == "\x2a\x4d\x18": // the second is a skippable frame
		return func(r io.Reader) (io.ReadCloser, error) {
			z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			return z.IOReadCloser(), err
		}
	}
	return nil
}

// An expander decompresses a file, up to the limit.
//
// Parsing takes far longer than decompressing. So if the file's opening proves
// suspiciously dense, it is decompressed once more, ahead of the parsers, to see how far it goes.
type expander struct {
	io.ReadCloser
	open     opener
	opening  *bytes.Reader // nil once it is beyond suspicion
	consumed *int64        // bytes of the file
	produced int64
}

func newExpander(file io.Reader, consumed *int64, open opener) (*expander, error) {
	opening, err := io.ReadAll(io.LimitReader(file, openingSize))
	if err != nil {
		return nil, err
	}
	e := &expander{open: open, opening: bytes.NewReader(opening), consumed: consumed}
	if e.ReadCloser, err = open(io.MultiReader(e.opening, file)); err != nil {
		return nil, errDamaged(err)
	}
	return e, nil
}

func (e *expander) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.produced += int64(n)
	switch {
	case err != nil && err != io.EOF:
		return n, errDamaged(err)
	case e.produced > decoded.Limit(*e.consumed), e.produced > suspectSize && e.openingExceedsLimit():
		return n, errExpansion
	}
	return n, err
}

func (e *expander) openingExceedsLimit() bool {
	opening := e.opening
	e.opening = nil
	if opening == nil || opening.Len() == 0 && opening.Size() == openingSize {
		return false
	}
	r, err := e.open(io.NewSectionReader(opening, 0, opening.Size()))
	if err != nil {
		return false
	}
	defer r.Close()
	_, err = io.CopyN(io.Discard, r, decoded.FreeExpansion+1)
	return err == nil
}
