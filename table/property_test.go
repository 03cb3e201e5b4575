package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/langevin/langevin/table/internal/decoded"
)

// checkFloat compares scanFloat with strconv on whatever it accepts.
func checkFloat(t *testing.T, text string) (accepted bool) {
	t.Helper()
	got, end, ok := scanFloat([]byte(text), 0, '.')
	if ok {
		if want, err := strconv.ParseFloat(text[:end], 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q: got %v, want %v, error %v", text[:end], got, want, err)
		}
	}
	return ok && end == len(strings.TrimRight(text, ", "))
}

func TestFloatsMatchStrconv(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(50)-25)
		halfway := (rng.Uint64N(1<<52)|1<<52)<<1 | 1 // between two float64 values
		for _, text := range []string{
			strconv.FormatFloat(v, "efg"[rng.IntN(3)], rng.IntN(24)-1, 64),
			strconv.FormatFloat(math.Float64frombits(rng.Uint64N(0x7ff<<52)), 'g', -1, 64),
			fmt.Sprintf("%de-%d", rng.Uint64()>>rng.IntN(20), rng.IntN(30)),
			fmt.Sprintf("%de-3", halfway*125+rng.Uint64N(3)-1),
		} {
			text += strings.Repeat(",", rng.IntN(10))
			if !checkFloat(t, text) {
				t.Fatalf("%q was refused", text)
			}
		}
	}
}

func FuzzFloat(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "+.5e+3", "5.", "1e", "9007199254740993", "4.9e-324", "1e309",
		"0.000000000000000000000000001", "0e-25", "1e18446744073709551617", "00000000000000000000.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkFloat(t, text) })
}

// outcome describes all that comes of reading text in chunks of a given size.
func outcome(t *testing.T, text string, opts Options, chunkSize int) string {
	r := newReader(&opts)
	r.chunkSize = chunkSize
	table, err := r.read(t.Context(), decoded.File{Text: strings.NewReader(text)}, "")
	if err != nil {
		return err.Error()
	}
	if len(table.Names()) > 1000 {
		return "wide"
	}
	return fmt.Sprint(show(table), linesOf(table))
}

func TestChunksDoNotMatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	for trial := range 120 {
		var b strings.Builder
		sep, sparse := pick(",", ";", "\t", " "), trial%4 == 0
		if !sparse {
			b.WriteString("a" + sep + "g" + sep + "b\n")
		}
		for row := range 300 {
			if sparse {
				fmt.Fprintf(&b, "%d %d:%g 7:1", row, rng.IntN(7), rng.NormFloat64())
			} else {
				label := pick("p", "q", "NA", `"r"`, "\"s\n\n1\r\n\"", `"""t`+sep+`"`, "\"\n#\"\"\n\"", `u"`, fmt.Sprint("v", row))
				fmt.Fprint(&b, rng.NormFloat64(), sep, label, sep, pick("1", "NA", `"2.5"`))
			}
			if trial%3 == 0 && row > 100 && rng.IntN(100) == 0 {
				b.WriteString(pick("x", sep+"9", sep+`"`))
			}
			b.WriteString(pick("\n", "\n", "\r\n", "\r", "\n\n", "\n# \"\n"))
		}
		want := outcome(t, b.String(), Options{Workers: 1}, defaultChunkSize)
		if trial%3 != 0 && strings.HasPrefix(want, "line") {
			t.Fatalf("trial %d: %s", trial, want)
		}
		for _, size := range []int{1, 2 + rng.IntN(50), 50 + rng.IntN(1000)} {
			if got := outcome(t, b.String(), Options{Workers: 1 + rng.IntN(5)}, size); got != want {
				t.Fatalf("trial %d, chunks of %d:\ngot  %.300s\nwant %.300s", trial, size, got, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range sameAsClean {
		f.Add(text)
	}
	for _, tt := range readTests {
		f.Add(tt.text)
	}
	for _, tt := range timeTests {
		f.Add(timeFile(tt.cells))
	}
	for _, tt := range errorTests {
		f.Add(tt.text[:min(len(tt.text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if one, many := outcome(t, text, Options{Workers: 1}, 16), outcome(t, text, Options{Workers: 3}, 16); one != many {
			t.Errorf("one worker gives %s, three give %s", one, many)
		}
		outcome(t, text, Options{Select: allNumbers, Decimal: ','}, defaultChunkSize)
		outcome(t, text, Options{Select: allNumbers, Dates: DateOrder(len(text) % 3), Workers: 2}, 16)
	})
}
