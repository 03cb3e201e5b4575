package table

import (
	"bytes"
	"io"
)

// replayable returns a reader like r, and a function that gives another from the same start, or nil. It holds on to the start of a stream for that.
func replayable(r io.Reader) (first io.Reader, size int64, again func() io.Reader) {
	if s, ok := r.(io.Seeker); ok {
		if start, err := s.Seek(0, io.SeekCurrent); err == nil {
			again = func() io.Reader {
				if _, err := s.Seek(start, io.SeekStart); err != nil {
					return nil
				}
				return r
			}
			end, _ := s.Seek(0, io.SeekEnd)
			again()
			return r, max(end-start, 0), again
		}
	}
	seen := new(recording)
	return io.TeeReader(r, seen), 0, func() io.Reader {
		if seen.overflowed {
			return nil
		}
		return io.MultiReader(bytes.NewReader(seen.bytes), r)
	}
}

type recording struct {
	bytes      []byte
	overflowed bool
}

func (r *recording) Write(p []byte) (int, error) {
	const most = 4 << 20
	if r.overflowed = r.overflowed || len(r.bytes)+len(p) > most; r.overflowed {
		r.bytes = nil
	} else {
		r.bytes = append(r.bytes, p...)
	}
	return len(p), nil
}
