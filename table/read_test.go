package table

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// show writes the columns of a table that were kept on one line.
func show(t *Table) string {
	var columns []string
	for col, name := range t.Names() {
		if numbers, err := t.Numbers(col); err == nil {
			columns = append(columns, fmt.Sprint(name, numbers))
		} else if labels, err := t.Labels(col); err == nil {
			columns = append(columns, fmt.Sprintf("%s%q%v", name, labels.Levels, labels.Codes))
		}
	}
	return strings.Join(columns, " ")
}

func readString(t *testing.T, text string, opts *Options) *Table {
	t.Helper()
	table, err := Read(t.Context(), strings.NewReader(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func keep(s Selection) *Options {
	return &Options{Select: func([]string) (Selection, error) { return s, nil }}
}

func allNumbers(names []string) (s Selection, _ error) {
	for col := range names {
		s.Numbers = append(s.Numbers, col)
	}
	return s, nil
}

func gzipped(text string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	io.WriteString(w, text)
	w.Close()
	return b.String()
}

func zstandard(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

func utf16(order unicode.Endianness, text string) string {
	text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return text
}

const clean = "t,v\n1,2.5\n3,-4\n"

var sameAsClean = map[string]string{
	"clean":                   clean,
	"tabs":                    "t\tv\n1\t2.5\n3\t-4\n",
	"semicolons":              "t;v\n1;2.5\n3;-4\n",
	"decimal commas":          "t;v\n1;2,5\n3;-4\n",
	"quoted decimal commas":   "t,v\n1,\"2,5\"\n3,-4\n",
	"aligned decimal commas":  "t v\n1 2,5\n3 -4\n",
	"pipes":                   "t | v\n1 | 2.5\n3 | -4\n",
	"aligned":                 "  t     v\n  1   2.5  \n  3    -4 # odd\n",
	"aligned with tabs":       "t\tv\n1\t\t2.5\n3 \t-4\n",
	"quoted":                  `"t","v"` + "\n" + `"1", "2.5" ` + "\n" + `"3","-4"`,
	"CRLF":                    "t,v\r\n1,2.5\r\n3,-4\r\n",
	"CR":                      "t,v\r1,2.5\r3,-4\r",
	"doubled CR":              "t,v\r\r\n1,2.5\r\r\n3,-4\r\r\n\x1a",
	"BOM":                     "\ufeff" + clean,
	"UTF-16LE":                utf16(unicode.LittleEndian, clean),
	"UTF-16BE":                utf16(unicode.BigEndian, clean),
	"gzip":                    gzipped(clean),
	"zstd":                    zstandard(clean),
	"title":                   "Run 5 of the day\n" + clean,
	"padded title":            "Report,\n,\n" + clean,
	"title with a comma":      "Run five, March\n" + clean,
	"title of two words":      "My data\nt v\n1 2.5\n3 -4\n",
	"details":                 "Operator,Ann\nSamples,2\n\n" + clean,
	"details without a gap":   "Samples,2\n" + clean,
	"comments":                "# a \"quote\nt,v\n1,2.5\n# 2,\"7\n  #2,8\n3,-4\n",
	"sep line":                "sep=:\nt:v\n1:2.5\n3:-4\n",
	"commented header":        "# made today\n# t v\n# ----\n1 2.5\n3 -4\n",
	"commented CSV header":    "#t,v\n1,2.5\n3,-4\n",
	"commented units":         "# t v\n# s m\n1 2.5\n3 -4\n",
	"columns comment":         "# Columns: t v\n1\t2.5\n3\t-4\n",
	"units":                   "t,v\ns,m/s\n1,2.5\n3,-4\n",
	"bracketed units":         "Title\nt v\n[day] [furlong]\n1 2.5\n3 -4\n",
	"some units":              "t,v\n,°C\n1,2.5\n3,-4\n",
	"no units":                "t,v\n-,-\n1,2.5\n3,-4\n",
	"rule":                    "t    v\n---  ---\n1    2.5\n3    -4\n",
	"blank rows":              "\nt,v\n\n1,2.5\n   \n3,-4\n,\n\"\",\"\"\n\n",
	"blank column":            "t,v,\n1,2.5,\n3,-4,\n",
	"trailing delimiter":      "t,v\n1,2.5,\n3,-4,\n",
	"delimiter after header":  "t,v,\n1,2.5\n3,-4\n",
	"stray spaces":            " t ,\u00a0v\n1\u00a0, 2.5\n\t3,\u202f-4 \n",
	"minus sign":              "t,v\n+1,2.5\n3,−4\n",
	"Fortran":                 "t v\n1.D0 0.25D+01\n3. -40d-1\n",
	"exponent, decimal comma": "t;v\n1;0,25E1\n3;-4\n",
}

func TestSameAsClean(t *testing.T) {
	for name, text := range sameAsClean {
		t.Run(name, func(t *testing.T) {
			if got, want := show(readString(t, text, nil)), "t[1 3] v[2.5 -4]"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

var readTests = []struct {
	name, text string
	decimal    rune
	want       string
}{
	{"no header", "1,2\n3,4\n", 0, "x[1 3] y[2 4]"},
	{"no header, three columns", "1 2 3\n", 0, "$1[1] $2[2] $3[3]"},
	{"no header, blank columns", ",1,2,\n,3,4,\n", 0, "$1[NaN NaN] x[1 3] y[2 4]"},
	{"no header, title", "Results\n1,2\n3,4\n", '.', "x[1 3] y[2 4]"},
	{"no header, remark", "# Source: lab\n1 2\n", 0, "x[1] y[2]"},
	{"no header, labels", "a,1\nb,2\n", 0, `x["a" "b"][0 1] y[1 2]`},
	{"no header, first cell missing", "NA,1\n2,3\n", 0, "x[NaN 2] y[1 3]"},
	{"no header, decimal commas", "1,5;2,5\n3,5;4\n", 0, "x[1.5 3.5] y[2.5 4]"},
	{"no header, aligned decimal commas", "1,5 2,5\n3,5 4,5\n", 0, "x[1.5 3.5] y[2.5 4.5]"},
	{"one column", "Time (s)\n1\n2\n", 0, "Time (s)[1 2]"},
	{"one column, no header", "1\n2\n", 0, "$1[1 2]"},
	{"one column, commented header", "# t\n1\n2\n", 0, "t[1 2]"},
	{"one column, decimal commas", "v\n1,5\n2\n3,25\n", 0, "v[1.5 2 3.25]"},
	{"one column, told of commas", "1,5\n2,5\n", ',', "$1[1.5 2.5]"},
	{"one column of text", "who\nAnn Lee\nBob\nCy\n", 0, `who["Ann Lee" "Bob" "Cy"][0 1 2]`},
	{"all text", "a,b\nRoom 1 up,no\nRoom 2 up,yes\n", 0, `a["Room 1 up" "Room 2 up"][0 1] b["no" "yes"][0 1]`},
	{"ids that turn numeric", "id,who\nA1,a\n7,b\n8,c\n", 0, `id["A1" "7" "8"][0 1 2] who["a" "b" "c"][0 1 2]`},
	{"labels with spaces", "site\tv\nplot 1\t2\nplot 2\t3\n", 0, `site["plot 1" "plot 2"][0 1] v[2 3]`},
	{"names like units", "s,m\n1,2\n", 0, "s[1] m[2]"},
	{"names like words", "true,Na\n1,2\n", 0, "true[1] Na[2]"},
	{"numbers among names", "nm,400,410\n1,2,3\n", 0, "nm[1] 400[2] 410[3]"},
	{"years as names", "land,2019,2020\nPeru,1,2\n", 0, `land["Peru"][0] 2019[1] 2020[2]`},
	{"pandas index", ",v\n0,5\n1,6\n", 0, "$1[0 1] v[5 6]"},
	{"pandas positions", ",0,1\n0,5,6\n", 0, "$1[0] 0[5] 1[6]"},
	{"group names", "Inputs,,Output\na,b,c\n1,2,3\n", 0, "a[1] b[2] c[3]"},
	{"R row names", "\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", 0, "$1[1 2] a[5 7] b[6 8]"},
	{"R row names, bare", "a\tb\nFiat\t5\t6\nFord\t7\t8\n", 0, `$1["Fiat" "Ford"][0 1] a[5 7] b[6 8]`},
	{"R row names, one column", "\"x\"\n\"1\" 5\n\"2\" 7\n", 0, "$1[1 2] x[5 7]"},
	{"aligned names with spaces", "Wall time  Peak load\n1  2\n", 0, "Wall time[1] Peak load[2]"},
	{"aligned names with units", "t (s) v (m/s)\n1 2\n", 0, "t (s)[1] v (m/s)[2]"},
	{"Markdown", "| a | b |\n|---|--:|\n| 1 | 2 |\n", 0, "$1[NaN] a[1] b[2]"},
	{"accents", "tempe\u0301rature,温度\n1,2\n", 0, "température[1] 温度[2]"},
	{"missing", "a,b\n1,\n2,NA\n#N/A,n/a\n4,NaN\n5,null\n6,-\n", 0, "a[1 2 NaN 4 5 6] b[NaN NaN NaN NaN NaN NaN]"},
	{"missing between tabs", "a\tb\tc\n1\t\t3\n\t5\t\n", 0, "a[1 NaN] b[NaN 5] c[3 NaN]"},
	{"missing labels", "g,v\nnone,1\nNA,2\n-,3\n,4\nhigh,5\n", 0, `g["none" "-" "high"][0 -1 1 -1 2] v[1 2 3 4 5]`},
	{"truth values", "a,b\nTRUE,1\nfalse,2\n", 0, "a[1 0] b[1 2]"},
	{"colours", "c,v\n#ff0000,1\n# note\n#00ff00,2\n", 0, `c["#ff0000" "#00ff00"][0 1] v[1 2]`},
	{"quotes", "a,b\n\"x,\"\"y\"\"\nz\",1\n5\" disk,2\n", 0, `a["x,\"y\"\nz" "5\" disk"][0 1] b[1 2]`},
	{"label spellings", "g,v\né,1\n\" e\u0301\",2\n", 0, `g["é"][0 0] v[1 2]`},
	{"a group called total", "g,v\na,1\nb,2\ntotal,7\n", 0, `g["a" "b" "total"][0 1 2] v[1 2 7]`},
	{"thousands, settled below", "a,b\n\"1,234\",1\n\"2,345.5\",2\n", 0, "a[1234 2345.5] b[1 2]"},
	{"thousands, settled beside", "a\tb\n1,234\t0.5\n", 0, "a[1234] b[0.5]"},
	{"thousands points", "a;b\n1.234;0,5\n1.234.567;1.000,5\n", 0, "a[1234 1.234567e+06] b[0.5 1000.5]"},
	{"thousands spaces", "a;b\n1\u00a0234,5;1'000\n", 0, "a[1234.5] b[1000]"},
	{"fraction, settled beside", "a;b\n1,234;0,123\n", 0, "a[1.234] b[0.123]"},
	{"fraction, by default", "a\tb\n1.234\t5\n", 0, "a[1.234] b[5]"},
	{"long integers, mark unknown", "a;b\n1234567890123456789123;1e30\n", 0, "a[1.2345678901234568e+21] b[1e+30]"},
	{"sep line, one column", "sep=;\nv\n1\n", 0, "v[1]"},
	{"first row missing", "g,v\na,-\nb,1\n", 0, `g["a" "b"][0 1] v[NaN 1]`},
	{"told of points", "a;b\n1,234;1.234\n", '.', "a[1234] b[1.234]"},
	{"told of commas", "a;b\n1,234;1.234\n", ',', "a[1.234] b[1234]"},
	{"LIBSVM", "# c\n+1 qid:3 1:0.5 3:2 # c\n\n-1\n2 2:1e1\n", 0, "y[1 -1 2] x1[0.5 0 0] x2[0 0 10] x3[2 0 0]"},
	{"LIBSVM from zero", "0\n1 1:5\n0 0:7\n", 0, "y[0 1 0] x0[0 0 7] x1[0 5 0]"},
}

func TestRead(t *testing.T) {
	for _, tt := range readTests {
		t.Run(tt.name, func(t *testing.T) {
			if got := show(readString(t, tt.text, &Options{Decimal: tt.decimal})); got != tt.want {
				t.Errorf("got  %s\nwant %s", got, tt.want)
			}
		})
	}
}

var errorTests = []struct{ name, text, want string }{
	{"empty", "", "the file is empty"},
	{"blank", "\ufeff \n\n", "the file is empty"},
	{"header only", "a,b\n\n", "no rows of data"},
	{"comments only", "# a,b\n", "no rows of data"},
	{"only comments at the top", strings.Repeat("#\n", defaultChunkSize) + clean, "no rows of data in its first 256 KiB"},
	{"binary", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"},
	{"xlsx", "PK\x03\x04\x14\x00", "xlsx workbooks are read only by package formats"},
	{"Parquet", "PAR1\x15\x04", "Parquet format is read only by package formats"},
	{"cut gzip", gzipped(clean)[:25], "cannot decompress"},
	{"cut zstd", zstandard(clean)[:15], "cannot decompress"},
	{"text", "a,b\n1,2\n\n3,oops\n", `line 4: column "b": "oops" is not a number`},
	{"text in the first row", "a,b\noops,2\n3,4\n", `line 2: column "a": "oops" is not a number`},
	{"text in the first row, no header", "1,oops\n3,4\n", `line 1: column "y": "oops"`},
	{"prices in the first row", "a,b\n$1,5%\n3,4\n", `line 2: column "a": "$1"`},
	{"infinity", "a,b\n1,-Inf\n", `line 2: column "b": "-Inf" is not a finite number`},
	{"overflow", "a,b\n1,1e999\n", `line 2: column "b": "1e999"`},
	{"error value", "a,b\n1,2\n#DIV/0!,3\n", `line 3: column "a": "#DIV/0!"`},
	{"bad grouping", "a;b\n1.5;1\n12,34.5;2\n", `line 3: column "a": "12,34.5"`},
	{"ambiguous comma", "a\tb\n1\t1,234\n", `line 2: column "b": "1,234" could have a decimal mark or a thousands separator; say which is the decimal mark with Options.Decimal`},
	{"ambiguous point", "a;b\n1;1.234\n", "Options.Decimal"},
	{"ambiguous alone", "a\n1,234\n2,345\n", "Options.Decimal"},
	{"both marks", "a;b\n1;1.5\n2;2,5\n", `line 3: column "b": "2,5" is not a number with a decimal point`},
	{"short row", "a,b\n1,2\n3\n4,5\n", "line 3: found 1 cell, but line 1 has 2 columns"},
	{"short first row", "1\n2,3\n4,5\n6,7\n", "line 2: found 2 cells, but line 1 has 1 column"},
	{"long first row, no header", "1,2,3,note\n3,4,5\n6,7,8\n", `line 1: column "$4": "note"`},
	{"long row", "a,b\n1,2\n3,4,5\n", "line 3: found 3 cells, but line 1 has 2 columns"},
	{"long header", "a,b,c\n1,2\n3,4\n", "line 2: found 2 cells, but line 1 has 3 columns"},
	{"bare decimal commas", "a,b\n1,2,5\n2,3,5\n", "line 2: found 3 cells, but line 1 has 2 columns; a cell with a comma in it needs quotes"},
	{"open quote", "a,b\n1,2\n3,\"4\n5,6\n", "line 3: a quote is opened and never closed"},
	{"open quote in the header", "a,\"b\n1,2\n", "line 1: a quote is opened and never closed"},
	{"stray quote", "a,b\n1,\"2\n3,\"4\"\n", "line 2: a quote is opened and not closed"},
	{"repeated name", "# c\na,a\n1,2\n", `line 2: columns 1 and 2 are both named "a"`},
	{"many columns", strings.Repeat("1,", maxColumns) + "1\n", "more columns than the limit"},
	{"LIBSVM order", "1 1:1\n1 2:1 2:3\n", "line 2: LIBSVM indices must ascend, but 2 follows 2"},
	{"LIBSVM pair", "1 1:1\n1 2:\n", `line 2: "2:" is not a LIBSVM index:value pair`},
	{"LIBSVM label", "1 1:1\ncat 2:1\n", `line 2: the LIBSVM label "cat" is not a number`},
	{"LIBSVM index", "1 99999999999999999999:1\n", "line 1: the LIBSVM index"},
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

func TestErrors(t *testing.T) {
	for _, tt := range errorTests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Read(t.Context(), strings.NewReader(tt.text), &Options{Select: allNumbers})
			wantError(t, err, tt.want)
		})
	}
}

func TestTotalsRow(t *testing.T) {
	_, err := Read(t.Context(), strings.NewReader("g,v\na,1\nb,2\nTotal,3\n"), keep(Selection{Numbers: []int{1}}))
	wantError(t, err, "line 4: this row totals the others")
}

func TestSelect(t *testing.T) {
	const text = "note,id,v,note\nabc,1.10,1,\"x\ny\"\n\ndef,1.1,2,z\n"
	table := readString(t, text, keep(Selection{Numbers: []int{1, 2}, Labels: []int{1}}))
	if got, want := show(table), "id[1.1 1.1] v[1 2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if labels, _ := table.Labels(1); fmt.Sprint(labels) != "{[1.1 1.10] [1 0]}" {
		t.Errorf("got labels %v", labels)
	}
	if table.Line(0) != 2 || table.Line(1) != 5 {
		t.Errorf("got lines %d and %d, want 2 and 5", table.Line(0), table.Line(1))
	}
	_, err := table.Numbers(0)
	wantError(t, err, `column "note" was not kept`)
	_, err = Read(t.Context(), strings.NewReader(text), keep(Selection{Labels: []int{4}}))
	wantError(t, err, "there is no column $5")
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data.csv")
	if _, err := ReadFile(t.Context(), path, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing file", err)
	}
	if err := os.WriteFile(path, []byte("a,b\n1,2\n3\n4,5\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := ReadFile(t.Context(), path, nil)
	wantError(t, err, path+": line 3")
	declined := errors.New("declined")
	_, err = ReadFile(t.Context(), path, &Options{Select: func([]string) (Selection, error) { return Selection{}, declined }})
	if err != declined {
		t.Errorf("got %v, want the error of Select", err)
	}
	_, err = ReadFile(t.Context(), path, &Options{Decimal: ';'})
	wantError(t, err, "decimal mark must be")
}

func TestLateText(t *testing.T) {
	text := "id,v\n" + strings.Repeat("1.10,1\n", 50_000) + "abc,2\n"
	if labels, err := readString(t, text, nil).Labels(0); err != nil || !slices.Equal(labels.Levels, []string{"1.10", "abc"}) {
		t.Errorf("got levels %q, error %v", labels.Levels, err)
	}
	table, err := Read(t.Context(), bytes.NewBufferString(text), nil) // cannot seek
	if err != nil {
		t.Fatal(err)
	}
	_, err = table.Numbers(0)
	wantError(t, err, `line 50002: column "id": "abc"`)
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestEndlessInput(t *testing.T) {
	start := "a,b\n" + strings.Repeat("1,2\n", 100_000)
	read := func(ctx context.Context, rest io.Reader, opts *Options) error {
		_, err := Read(ctx, io.MultiReader(strings.NewReader(start), rest), opts)
		return err
	}
	wantError(t, read(t.Context(), endless("1"), nil), "line 100002: the line")
	wantError(t, read(t.Context(), io.MultiReader(strings.NewReader(`1,"`), endless("\n")), nil), "line 100002: the line")
	wantError(t, read(t.Context(), iotest.ErrReader(errors.New("disk fault")), nil), "disk fault")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := read(ctx, endless("\n"), &Options{Progress: func(done, _ int64) {
		if done > 1<<20 {
			cancel()
		}
	}})
	if err != context.Canceled {
		t.Errorf("got %v after cancelling", err)
	}
}

func TestExpansionLimit(t *testing.T) {
	comments := zstandard(strings.Repeat("#"+strings.Repeat(" ", 1022)+"\n", 1024))
	_, err := Read(t.Context(), strings.NewReader(zstandard(clean)+strings.Repeat(comments, 300)), nil)
	if !errors.Is(err, errExpansion) {
		t.Errorf("got %v", err)
	}
}

func TestProgress(t *testing.T) {
	text := "a,b\n" + strings.Repeat("1,2\n", 300_000)
	var last int64
	readString(t, text, &Options{Workers: 4, Progress: func(done, total int64) {
		if done < last || total != int64(len(text)) {
			t.Errorf("got %d of %d after %d", done, total, last)
		}
		last = done
	}})
	if last != int64(len(text)) {
		t.Errorf("ended at %d of %d", last, len(text))
	}
}

func TestSharedQuotingCases(t *testing.T) {
	cases := os.Getenv("LANGEVIN_CASES")
	if cases == "" {
		t.Skip("LANGEVIN_CASES is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(cases, "..", "formats", "csv", "*.csv"))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want []map[string]string
			data, err := os.ReadFile(strings.TrimSuffix(path, "csv") + "json")
			if err := errors.Join(err, json.Unmarshal(data, &want)); err != nil {
				t.Fatal(err)
			}
			table, err := ReadFile(t.Context(), path, &Options{Select: func(names []string) (Selection, error) {
				s, err := allNumbers(names)
				return Selection{Labels: s.Numbers}, err
			}})
			if err != nil || table.Len() != len(want) {
				t.Fatalf("got %v, error %v; want %d rows", table, err, len(want))
			}
			for col, name := range table.Names() {
				labels, _ := table.Labels(col)
				for row, code := range labels.Codes {
					got := append([]string{""}, labels.Levels...)[code+1]
					if want := strings.ReplaceAll(want[row][name], "\r\n", "\n"); got != want {
						t.Errorf("row %d of %s: got %q, want %q", row, name, got, want)
					}
				}
			}
		})
	}
}
