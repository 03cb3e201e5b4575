package table

import (
	"fmt"
	"hash/crc32"
	"unsafe"
)

// A partDigest sums up the cells that were kept of a part.
type partDigest struct {
	rows int
	sum  uint32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *partDigest) add(t *Table) {
	d.rows += t.rows
	for _, c := range t.columns {
		d.sum = crc32.Update(d.sum, castagnoli, bytesOf(c.numbers))
		if c.labels != nil {
			d.sum = crc32.Update(d.sum, castagnoli, bytesOf(c.labels.Codes))
			for _, level := range c.labels.Levels {
				d.sum = crc32.Update(d.sum, castagnoli, []byte(level))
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
func (s *Stream) Digest() string {
	return fmt.Sprintf("%08x", crc32.Checksum(fmt.Append(nil, s.digests), castagnoli))
}
