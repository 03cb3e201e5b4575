package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
)

// A file is the heading, the gob of its records, and the gob's CRC-32 in four bytes, big end first.
const (
	heading = "langevin checkpoint, format %d\n"
	format  = 1
)

// A record is the gob of a state, and the names that lead to its part.
type record struct {
	Path  string
	State []byte
}

var errDamaged = errors.New("it is damaged")

func encode(states map[string]*state) ([]byte, error) {
	var records []record
	for _, path := range slices.Sorted(maps.Keys(states)) {
		s := states[path]
		if s.encoded == nil {
			var b bytes.Buffer
			if err := gob.NewEncoder(&b).Encode(s.value); err != nil {
				return nil, err
			}
			s.encoded = b.Bytes()
		}
		records = append(records, record{path, s.encoded})
	}
	file := bytes.NewBuffer(fmt.Appendf(nil, heading, format))
	start := file.Len()
	if err := gob.NewEncoder(file).Encode(records); err != nil {
		return nil, err
	}
	return binary.BigEndian.AppendUint32(file.Bytes(), crc32.ChecksumIEEE(file.Bytes()[start:])), nil
}

func decode(file io.Reader) (records []record, err error) {
	const longestPath = 200
	r := bufio.NewReader(file)
	line, _ := r.ReadSlice('\n')
	var version int
	switch _, err := fmt.Sscanf(string(line), heading, &version); {
	case err != nil || version < 1:
		return nil, errors.New("it is no checkpoint, or its start is damaged")
	case version > format:
		return nil, fmt.Errorf("it has format %d, but this version reads only up to %d", version, format)
	}
	rest, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	end := len(rest) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(rest[:end]) != binary.BigEndian.Uint32(rest[end:]) ||
		gob.NewDecoder(bytes.NewReader(rest[:end])).Decode(&records) != nil ||
		slices.ContainsFunc(records, func(r record) bool { return len(r.Path) > longestPath || len(r.State) == 0 }) {
		return nil, errDamaged
	}
	return records, nil
}
