package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/langevin/langevin/internal/memory"
)

// Limits on input.
const (
	maxRecord  = 32 << 20 // bytes in a line, or in a record with quoted line ends
	maxColumns = 1 << 20
	maxFeature = 1 << 24 // LIBSVM index
)

var (
	errLongRecord  = fmt.Errorf("the line, or a quoted cell that starts on it, is longer than the limit of %d MiB", maxRecord>>20)
	errManyColumns = fmt.Errorf("there are more columns than the limit of %d", maxColumns)
)

// A source cuts a file into chunks of whole lines of UTF-8.
type source struct {
	file       countingReader
	size       int64 // of the file; 0 if unknown
	compressed bool
	close      func()

	text      countingReader
	chunkSize int
	partial   []byte // the start of the line after the last chunk
	done      bool
}

type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

// firstLines reads so many, whichever way they end.
type firstLines struct {
	r    io.Reader
	left int
	last byte
}

func (f *firstLines) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := f.r.Read(p)
	for i, c := range p[:n] {
		if c == '\r' || c == '\n' && f.last != '\r' {
			f.left--
		}
		if f.left == 0 {
			return i + 1, io.EOF
		}
		f.last = c
	}
	return n, err
}

func openSource(r io.Reader, decoder transform.Transformer, size int64, chunkSize int) (*source, error) {
	s := &source{file: countingReader{r: r}, size: size, chunkSize: chunkSize, close: func() {}}
	bufferSize := int64(16 << 10)
	if size > 0 {
		bufferSize = min(size, 128<<10)
	}
	buffered := bufio.NewReaderSize(&s.file, int(bufferSize))
	magic, err := buffered.Peek(4)
	if err != nil && err != io.EOF {
		return nil, err
	}
	r = buffered
	if open := decompressor(magic); open != nil {
		e, err := newExpander(buffered, &s.file.n, open)
		if err != nil {
			return nil, err
		}
		r, s.close, s.compressed = e, func() { e.Close() }, true
	}
	s.text.r = transform.NewReader(r, unicode.BOMOverride(decoder))
	return s, nil
}

// textSize estimates the size of the whole text. It is 0 if unknown.
func (s *source) textSize() int64 {
	if s.compressed {
		return 0
	}
	return s.size
}

// head returns the first chunk, extended if need be to show the file's layout.
func (s *source) head() ([]byte, error) {
	const enoughLines, enoughBytes = 64, 4 << 20
	var buf bytes.Buffer
	buf.Grow(int(min(s.size, int64(s.chunkSize))) + bytes.MinRead)
	for lines := 0; !s.done && lines < enoughLines && (lines < 3 || buf.Len() < enoughBytes); {
		start := buf.Len()
		err := s.appendChunk(&buf)
		if start == 0 {
			if err := checkIsText(buf.Bytes()); err != nil {
				return nil, err
			}
		}
		if err != nil {
			return nil, atLine(lines+1, err)
		}
		buf.Truncate(start + len(unifyLineEnds(buf.Bytes()[start:])))
		lines += countLines(buf.Bytes()[start:])
	}
	return buf.Bytes(), nil
}

// atLine places an error of appendChunk, if it is about a line.
func atLine(line int, err error) error {
	if err == errLongRecord {
		return &lineError{line, err}
	}
	return err
}

// appendChunk appends whole lines to buf: at least one, unless the text ends.
func (s *source) appendChunk(buf *bytes.Buffer) error {
	start := buf.Len()
	buf.Write(s.partial)
	for {
		searched := max(start, buf.Len()-1)
		_, err := io.CopyN(buf, &s.text, int64(s.chunkSize))
		text := buf.Bytes()
		switch {
		case err == io.EOF:
			s.done = true
			if len(text) > start && text[len(text)-1] != '\n' {
				buf.WriteByte('\n')
			}
			return nil
		case err != nil:
			return err
		}
		for end := len(text); end > searched; end-- {
			// A final '\r' may be the first half of a line end.
			if c := text[end-1]; c == '\n' || c == '\r' && end < len(text) {
				s.partial = append(s.partial[:0], text[end:]...)
				buf.Truncate(end)
				return nil
			}
		}
		if len(text)-start > maxRecord {
			return errLongRecord
		}
		const copies = 4 // of a long line, as buffers grow and it is parsed
		if err := memory.Require(copies * int64(s.chunkSize)); err != nil {
			return err
		}
	}
}

// unifyLineEnds turns "\r\n" and "\r" into "\n", in place.
func unifyLineEnds(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	unified := text[:0]
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 {
			return append(unified, text...)
		}
		unified, text = append(unified, text[:i]...), text[i+1:]
		if len(text) == 0 || text[0] != '\n' {
			unified = append(unified, '\n')
		}
	}
}

// checkIsText refuses a binary file, by name where it can.
func checkIsText(text []byte) error {
	text = text[:min(len(text), 1024)]
	controls := 0
	for _, c := range text {
		if c < '\t' || '\r' < c && c < '\x1a' {
			controls++
		}
	}
	switch {
	case bytes.HasPrefix(text, []byte("PK\x03\x04")):
		return errors.New("xlsx workbooks are read only by package formats, and not inside gzip or zstd")
	case bytes.HasPrefix(text, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("xls workbooks, and those with a password, are not supported; save the table as xlsx or CSV")
	case bytes.HasPrefix(text, []byte("PAR1")) && controls > 0:
		return errors.New("the Parquet format is read only by package formats, and not inside gzip or zstd")
	case controls > len(text)/32:
		return errors.New("the file is binary, not text; save the table as CSV in UTF-8")
	}
	return nil
}
