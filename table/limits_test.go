package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/memory/memorytest"
)

func TestBombIsRefusedBeforeItIsParsed(t *testing.T) {
	rows := strings.Repeat("1,2\n", 1<<18)
	var member bytes.Buffer
	w, _ := gzip.NewWriterLevel(&member, gzip.BestCompression)
	io.WriteString(w, rows)
	w.Close()
	for _, megabyte := range []string{member.String(), zstandard(rows)} {
		var err error
		used := memorytest.Allocated(func() { _, err = Read(t.Context(), strings.NewReader(strings.Repeat(megabyte, 1000)), nil) })
		if !errors.Is(err, errExpansion) || used > 200<<20 {
			t.Errorf("got %v after %d MiB", err, used>>20)
		}
		if dense, err := Read(t.Context(), strings.NewReader(strings.Repeat(megabyte, 10)), nil); err != nil || dense.Len() != 10<<18 {
			t.Errorf("a dense file within the limit gave %v", err)
		}
	}
	_, err := Read(t.Context(), strings.NewReader("\x28\xb5\x2f\xfd\x00\xa8\x21\x00\x001,2\n"), nil)
	wantError(t, err, "window size exceeded")
}

// lineStream is an endless stream of a header and then ever more lines.
func lineStream(header string, line func(i int) string) io.ReadCloser {
	r, w := io.Pipe()
	go func() {
		text := []byte(header)
		for i := 0; ; i++ {
			if text = append(text, line(i)...); len(text) > 1<<16 {
				if _, err := w.Write(text); err != nil {
					return
				}
				text = text[:0]
			}
		}
	}()
	return r
}

func always(line string) func(int) string { return func(int) string { return line } }

func TestOpenQuoteIsNotParsedOverAndOver(t *testing.T) {
	r := lineStream("a,b\n"+strings.Repeat("1,2\n", 100)+`"`, always(strings.Repeat("text", 20)+"\n"))
	defer r.Close()
	var err error
	used := memorytest.Allocated(func() { _, err = Read(t.Context(), r, nil) })
	if !errors.Is(err, errLongRecord) || used > 8*maxRecord {
		t.Errorf("got %v after %d MiB", err, used>>20)
	}
}

func TestTableThatOutgrowsTheMemory(t *testing.T) {
	const limit = 96 << 20
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	for name, c := range map[string]struct {
		line func(int) string
		keep Selection
	}{
		"numbers":      {always("1,2\n"), Selection{Numbers: []int{0, 1}}},
		"dates":        {always("2020-01-01,2\n"), Selection{Numbers: []int{0}}},
		"labels":       {func(i int) string { return fmt.Sprint(i, ",2\n") }, Selection{Labels: []int{0}}},
		"line numbers": {always("1,2\n1,2\n\n"), Selection{}},
		"LIBSVM":       {always("1 1:2 3:4\n"), Selection{}},
	} {
		r := lineStream("", c.line)
		_, err := Read(t.Context(), r, keep(c.keep))
		r.Close()
		if short, ok := errors.AsType[*memory.Shortage](err); !ok || short.Needed > 2*limit {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := Read(t.Context(), strings.NewReader("1 16777216:1\n"), nil)
	wantError(t, err, "not enough memory")
}
