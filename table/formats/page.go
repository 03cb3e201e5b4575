package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/langevin/langevin/internal/memory"
)

// A pageHeader is those fields of a Parquet page's header that bear on its size.
type pageHeader struct {
	Expanded int32 `thrift:"2,required"`
	Stored   int32 `thrift:"3,required"`
	V1       struct {
		Values        int32           `thrift:"1,required"`
		Encoding      format.Encoding `thrift:"2,required"`
		LevelEncoding format.Encoding `thrift:"3,required"`
	} `thrift:"5,optional"`
	Dictionary struct {
		Values int32 `thrift:"1,required"`
	} `thrift:"7,optional"`
	V2 struct {
		Values          int32           `thrift:"1,required"`
		Nulls           int32           `thrift:"2,required"`
		Encoding        format.Encoding `thrift:"4,required"`
		LevelsSize      int32           `thrift:"5,required"`
		RepetitionsSize int32           `thrift:"6,required"`
		IsCompressed    *bool           `thrift:"7,optional"`
	} `thrift:"8,optional"`
}

func (h *pageHeader) rows() int64 { return int64(max(h.V1.Values, h.V2.Values)) }

// hasOnlyLevels reports whether all the page's values are null, and take no bytes.
func (h *pageHeader) hasOnlyLevels() bool {
	return h.V2.Values > 0 && h.V2.Nulls == h.V2.Values && h.Stored == h.V2.LevelsSize+h.V2.RepetitionsSize
}

var errOverflow = errors.New("a page holds more than it claims")

// A pageChecker looks inside pages for what would expand without bound.
type pageChecker struct {
	levelBits        int
	isInt32          bool
	stored, expanded []byte
	zstd             *zstd.Decoder
}

func (c *pageChecker) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
}

// check refuses a page that would take more memory than its header says.
func (c *pageChecker) check(h *pageHeader, codec format.CompressionCodec, body *io.SectionReader) (err error) {
	encoding := cmp.Or(h.V1.Encoding, h.V2.Encoding)
	//lint:ignore SA1019 files in the first version of the format have it
	isIndexed := encoding == format.PlainDictionary || encoding == format.RLEDictionary
	if encoding == format.Plain && h.showsItsSize(codec, body) {
		return nil
	}
	c.stored = slices.Grow(c.stored[:0], int(h.Stored))[:h.Stored]
	if _, err := io.ReadFull(body, c.stored); err != nil {
		return err
	}
	start := int(h.V2.RepetitionsSize) + int(h.V2.LevelsSize)
	if min(h.V2.RepetitionsSize, h.V2.LevelsSize) < 0 || start > len(c.stored) {
		return errClaim
	}
	levels, values := c.stored[h.V2.RepetitionsSize:start], c.stored[start:]
	if len(values) > 0 && (h.V2.IsCompressed == nil || *h.V2.IsCompressed) {
		if values, err = c.expand(codec, values, int(h.Expanded)); err != nil {
			return err
		}
	}
	if h.V1.Values > 0 && c.levelBits > 0 {
		if h.V1.LevelEncoding != format.RLE {
			return nil
		}
		levels, values = cutSized(values)
	}
	switch {
	case overruns(levels, c.levelBits, h.rows()):
		return errOverflow
	case isIndexed && len(values) > 0 && overruns(values[1:], int(values[0]), h.rows()):
		return errOverflow
	case encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray:
		_, err = skipDeltas(values, h.rows(), c.isInt32)
		return err
	case encoding == format.DeltaByteArray:
		return checkPrefixes(values, h.rows())
	case encoding == format.RLE:
		if truths, _ := cutSized(values); overruns(truths, 1, h.rows()) {
			return errOverflow
		}
	}
	return nil
}

// showsItsSize reports whether a large page is sure to expand to about what it claims, so that it need not be decompressed twice.
func (h *pageHeader) showsItsSize(codec format.CompressionCodec, body *io.SectionReader) bool {
	const large = 64 << 10
	start := int64(h.V2.RepetitionsSize) + int64(h.V2.LevelsSize)
	var first [zstd.HeaderMaxSize]byte
	if _, err := body.ReadAt(first[:], start); err != nil || h.Stored <= large {
		return false
	}
	switch codec {
	case format.Uncompressed:
		return true
	case format.Snappy:
		size, err := snappy.DecodedLen(first[:])
		return err == nil && size <= int(h.Expanded)
	case format.Zstd:
		var frame zstd.Header
		return frame.Decode(first[:]) == nil && frame.HasFCS && frame.FrameContentSize <= uint64(h.Expanded) && isLastFrame(body, start+int64(frame.HeaderSize))
	}
	return false
}

// isLastFrame reports whether nothing but a checksum follows the blocks of zstd that start at an offset.
func isLastFrame(body *io.SectionReader, at int64) bool {
	const headerSize, repeatedByte, checksumSize = 3, 1, 4
	var header [4]byte
	for isLast := false; !isLast; {
		if _, err := body.ReadAt(header[:headerSize], at); err != nil {
			return false
		}
		fields := binary.LittleEndian.Uint32(header[:])
		size := int64(fields >> 3)
		if fields>>1&3 == repeatedByte {
			size = 1
		}
		at, isLast = at+headerSize+size, fields&1 == 1
	}
	return body.Size()-at <= checksumSize
}

// expand decompresses a page, but to no more than size bytes.
func (c *pageChecker) expand(codec format.CompressionCodec, stored []byte, size int) (_ []byte, err error) {
	c.expanded = slices.Grow(c.expanded[:0], size+1)[:size+1]
	var r io.Reader
	switch codec {
	case format.Snappy:
		if n, _ := snappy.DecodedLen(stored); n > size {
			return nil, errOverflow
		}
		return snappy.Decode(c.expanded, stored)
	case format.Lz4:
		if n, isFramed := expandFrames(c.expanded[:size], stored); isFramed {
			return c.expanded[:n], nil
		}
		fallthrough
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(stored, c.expanded)
		return c.expanded[:n], err
	case format.Zstd:
		if c.zstd == nil {
			c.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)) // the options are valid
		}
		return c.zstd.DecodeAll(stored, c.expanded[:0])
	case format.Gzip:
		if r, err = gzip.NewReader(bytes.NewReader(stored)); err != nil {
			return nil, err
		}
	case format.Brotli:
		r = brotli.NewReader(bytes.NewReader(stored))
	default:
		return stored, nil
	}
	n, err := io.ReadFull(r, c.expanded)
	if err == nil {
		return nil, errOverflow
	}
	return c.expanded[:n], nil // the decoder will find any other fault
}

// expandFrames decompresses LZ4 blocks as Hadoop writes them, each after its two sizes.
func expandFrames(dst, stored []byte) (n int, isFramed bool) {
	const header = 8
	for len(stored) >= header {
		size, end := int64(binary.BigEndian.Uint32(stored)), header+int64(binary.BigEndian.Uint32(stored[4:]))
		if end > int64(len(stored)) {
			return 0, false
		}
		got, err := lz4.UncompressBlock(stored[header:end], dst[n:])
		if err != nil || int64(got) != size {
			return 0, false
		}
		n, stored = n+got, stored[end:]
	}
	return n, len(stored) == 0
}

// cutSized splits off a part that starts with its size.
func cutSized(data []byte) (part, rest []byte) {
	if len(data) < 4 {
		return nil, nil
	}
	end := min(4+int64(binary.LittleEndian.Uint32(data)), int64(len(data)))
	return data[4:end], data[end:]
}

// overruns reports whether run-length encoded values are far more than a page has rows.
func overruns(data []byte, bits int, rows int64) bool {
	const padding = 1 << 16 // writers round the last run up
	for left := uint64(max(rows, 0) + padding); len(data) > 0; {
		header, n := binary.Uvarint(data)
		if n <= 0 {
			return false
		}
		count, size := header>>1, uint64(bits+7)/8
		if isPacked := header&1 == 1; isPacked && count <= left || count == 0 {
			count, size = 8*count, count*uint64(bits)
		}
		if count > left {
			return true
		}
		left, data = left-count, data[min(uint64(n)+size, uint64(len(data))):]
	}
	return false
}

var errWideDeltas = errors.New("its 32-bit integers have deltas of more bits, as some versions of DuckDB write them; save it as BIGINT, or with PARQUET_VERSION V1")

// skipDeltas returns what follows some DELTA_BINARY_PACKED integers. It refuses more of them than there are rows,
// and a miniblock of 32-bit ones that is wider than they are, which the decoder misreads.
func skipDeltas(data []byte, rows int64, isInt32 bool) (rest []byte, err error) {
	next := func() uint64 {
		v, n := binary.Uvarint(data)
		data = data[max(n, 0):]
		if n <= 0 {
			data = nil
		}
		return min(v, math.MaxUint32)
	}
	block, miniblocks, count, _ := next(), next(), next(), next()
	if count > uint64(max(rows, 0)) {
		return nil, errOverflow
	}
	for seen := uint64(1); seen < count && miniblocks > 0; {
		next()
		if uint64(len(data)) < miniblocks {
			return nil, nil
		}
		size := miniblocks
		for _, width := range data[:miniblocks] {
			if seen >= count {
				break
			}
			if isInt32 && width > 32 {
				return nil, errWideDeltas
			}
			seen, size = seen+block/miniblocks, size+uint64(width)*(block/miniblocks)/8
		}
		data = data[min(size, uint64(len(data))):]
	}
	return data, nil
}

// checkPrefixes requires room for the texts of a DELTA_BYTE_ARRAY, each of which may repeat most of the last for free.
func checkPrefixes(data []byte, rows int64) error {
	suffixes, err := skipDeltas(data, rows, false)
	if err == nil {
		_, err = skipDeltas(suffixes, rows, false)
	}
	if err != nil {
		return err
	}
	lengths, _ := new(delta.BinaryPackedEncoding).DecodeInt32(nil, data) // the decoder will find any fault
	var repeated int64
	for _, length := range lengths {
		repeated += int64(max(length, 0))
	}
	return memory.Require(2 * repeated)
}
