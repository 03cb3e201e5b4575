package table

import (
	"fmt"
	"hash/crc32"
	"unsafe"
)

// A partDigest sums up the cells that were kept of a part.
type partDigest struct {
	Rows int
	Sum  uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *partDigest) add(t *Table) {
	d.Rows += t.rows
	for _, c := range t.columns {
		d.Sum = crc32.Update(d.Sum, castagnoli, bytesOf(c.numbers))
		if c.labels != nil {
			d.Sum = crc32.Update(d.Sum, castagnoli, bytesOf(c.labels.Codes))
			for _, level := range c.labels.Levels {
				d.Sum = crc32.Update(d.Sum, castagnoli, []byte(level))
			}
		}
	}
}

func bytesOf[T float64 | int32](cells []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells)*int(unsafe.Sizeof(T(0))))
}

func (s *Stream) checkUnchanged(part int, digest partDigest) error {
	if part == len(s.digests) {
		s.digests = append(s.digests, digest)
	}
	if digest != s.digests[part] {
		return fmt.Errorf("%s changed between two readings; let whatever writes it finish first", s.parts[part].Name)
	}
	return nil
}

// Digest sums up all that was kept of the parts, once they have been read by blocks.
func (s *Stream) Digest() string { return digestOfParts(s.digests) }

func digestOfParts(parts []partDigest) string {
	return fmt.Sprintf("%08x", crc32.Checksum(fmt.Append(nil, parts), castagnoli))
}
