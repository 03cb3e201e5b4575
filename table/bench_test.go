package table

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// generate writes rows of an integer below 100 and two random numbers.
func generate(header, format string, rows int) []byte {
	rng := rand.New(rand.NewPCG(5, 6))
	text := []byte(header)
	for range rows {
		text = fmt.Appendf(text, format, rng.IntN(100), 100*rng.Float64(), rng.NormFloat64())
	}
	return text
}

func BenchmarkRead(b *testing.B) {
	const header = "g,x,y\n"
	for _, bb := range []struct {
		name, header, format string
		rows                 int
		opts                 *Options
	}{
		{"small", header, "%d,%.6g,%.6g\n", 250, nil},
		{"short", header, "%d,%.6g,%.6g\n", 1e6, nil},
		{"17digits", header, "%d,%.17g,%.17g\n", 1e6, nil},
		{"CRLF", header, "%d,%.6g,%.6g\r\n", 1e6, nil},
		{"aligned", "g x y\n", "%4d %12.6f %12.6f\n", 1e6, nil},
		{"labels", header, "\"site %d\",%.6g,%.6g\n", 1e6, nil},
		{"skipping", header, "site %d,%.6g,%.6g\n", 1e6, keep(Selection{Numbers: []int{2}})},
		{"LIBSVM", "", "%d 3:%.6g 17:%.6g\n", 1e6, nil},
	} {
		b.Run(bb.name, func(b *testing.B) {
			text := generate(bb.header, bb.format, bb.rows)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(b.Context(), bytes.NewReader(text), bb.opts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
