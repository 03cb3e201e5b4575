package formats

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// The Parquet decoder allocates whatever size a file claims, and running out of
// memory is no panic that can be recovered. So the claims are checked first.

var errClaim = errors.New("it claims more than it holds")

// checkFooter passes over the footer without keeping any of it, which fails if a list is shorter than it claims.
func checkFooter(file *io.SectionReader) error {
	var tail [8]byte // the footer's size and the magic
	if _, err := file.ReadAt(tail[:], max(file.Size()-8, 0)); err != nil || string(tail[4:]) != "PAR1" {
		return nil // the decoder will say what is wrong
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if size > file.Size()-8 {
		return errDamaged("Parquet file", errClaim)
	}
	const perByte = 16 // once it is decoded
	if err := skip(newReader(bufio.NewReader(io.NewSectionReader(file, file.Size()-8-size, size))), thrift.STRUCT, 0); err != nil {
		return errDamaged("Parquet file", err)
	}
	return memory.Require(perByte * size)
}

func newReader(r *bufio.Reader) thrift.Reader { return new(thrift.CompactProtocol).NewReader(r) }

// skip passes over a value. Unlike the decoder's own way, it limits the depth, and each item of a list must be there.
func skip(r thrift.Reader, kind thrift.Type, depth int) (err error) {
	if depth > maxDepth {
		return errDeep
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		var size int
		if size, err = r.ReadLength(); err == nil {
			_, err = io.CopyN(io.Discard, r.Reader(), int64(size))
		}
	case thrift.LIST, thrift.SET:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = skip(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			} else if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // which are their own values
				err = skip(r, field.Type, depth+1)
			}
		}
	default:
		err = fmt.Errorf("its metadata has the unknown type %d", kind)
	}
	return err
}

// readHeader returns the header that starts rest, and its size.
func readHeader(r *bufio.Reader, rest *io.SectionReader) (h pageHeader, size int64, err error) {
	r.Reset(rest)
	if err := skip(newReader(r), thrift.STRUCT, 0); err != nil {
		return h, 0, err
	}
	read, _ := rest.Seek(0, io.SeekCurrent)
	size = read - int64(r.Buffered())
	r.Reset(io.NewSectionReader(rest, 0, size))
	err = thrift.NewDecoder(newReader(r)).Decode(&h)
	return h, size, err
}

// checkPages refuses a column whose pages are past the limit, too large for the memory, or not what they claim.
// It returns the lengths of the pages that have only levels, by their first rows.
func (l leaf) checkPages() (nullPages map[int64]int64, err error) {
	const perValue = 16 // bytes, while a page is decoded
	var expanded, largest, row int64
	nullPages = map[int64]int64{}
	r := bufio.NewReaderSize(nil, 512)
	checker := pageChecker{levelBits: bits.Len(uint(l.depth))}
	defer checker.close()
	for _, group := range l.file.Metadata().RowGroups {
		chunk := &group.Columns[l.index].MetaData
		start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
		pages := io.NewSectionReader(l.file, start, min(chunk.TotalCompressedSize, l.file.Size()-start))
		for at := int64(0); at < pages.Size(); {
			h, headerSize, err := readHeader(r, io.NewSectionReader(pages, at, pages.Size()-at))
			if err != nil {
				return nil, errDamaged(l.String(), err)
			}
			body := io.NewSectionReader(pages, at+headerSize, int64(h.Stored))
			at += headerSize + int64(h.Stored)
			if min(h.Stored, h.Expanded) < 0 || at > pages.Size() || h.rows() > l.file.NumRows() || int64(h.Dictionary.Values) > 8*int64(h.Expanded)+1 {
				return nil, errDamaged(l.String(), errClaim)
			}
			expanded += int64(h.Expanded)
			if expanded > l.file.limit {
				return nil, l.errExpansion()
			}
			if size := int64(h.Stored) + 3*int64(h.Expanded) + perValue*max(h.rows(), int64(h.Dictionary.Values)); size > largest {
				largest = size
				if err := memory.Require(size); err != nil {
					return nil, err
				}
			}
			if h.hasOnlyLevels() {
				nullPages[row] = h.rows()
			}
			row += h.rows()
			checker.isInt32 = chunk.Type == format.Int32
			err = checker.check(&h, chunk.Codec, body)
			if _, isShortage := errors.AsType[*memory.Shortage](err); isShortage || err == errWideDeltas {
				return nil, fmt.Errorf("cannot read the %v: %w", l, err)
			}
			if err != nil {
				return nil, errDamaged(l.String(), err)
			}
		}
	}
	return nullPages, nil
}

func (l leaf) errExpansion() error {
	return fmt.Errorf("the %v expands to more than %d times the file's size, which is the limit", l, decoded.MaxRatio)
}
