package formats

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/table"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// show reads one column, as labels if its name starts with "@", and describes the outcome.
func show(t *testing.T, r io.Reader, name string, opts table.Options) string {
	name, asLabels := strings.CutPrefix(name, "@")
	var col int
	opts.Select = func(names []string) (table.Selection, error) {
		if col = slices.Index(names, name); col < 0 {
			return table.Selection{}, fmt.Errorf("the columns are %q", names)
		} else if asLabels {
			return table.Selection{Labels: []int{col}}, nil
		}
		return table.Selection{Numbers: []int{col}}, nil
	}
	read, err := Read(t.Context(), r, &opts)
	if err != nil {
		return err.Error()
	} else if asLabels {
		return fmt.Sprint(must(read.Labels(col)))
	} else if axis, ok := read.Axis(col); ok {
		return fmt.Sprint(must(read.Numbers(col)), " ", axis)
	}
	return fmt.Sprint(must(read.Numbers(col)))
}

// expect reads the file both in place and through a pipe.
func expect(t *testing.T, file []byte, name string, opts table.Options, want string) {
	t.Helper()
	for _, r := range []io.Reader{bytes.NewReader(file), bytes.NewBuffer(file)} {
		if got := show(t, r, name, opts); !strings.HasPrefix(got, want) {
			t.Errorf("%s from a %T: got %s, want %s", name, r, got, want)
		}
	}
}

// workbook has an empty sheet, an untidy one and a small one.
func workbook(from1904 bool) []byte {
	book := excelize.NewFile()
	check(book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
	must(book.NewSheet("Run"))
	for cell, row := range map[string][]any{
		"B1": {"Growth, second run"},
		"B3": {"date", "elapsed", "mass", "id", "bad", "typed"},
		"B4": {nil, nil, "(g)"},
		"B5": {43891, 0.5, 1.23456789012, "007", 1, "2,5"},
		"B6": {43892.5, 1.75, "NA", "a\n\"b\"", "oops", 1.234},
		"B8": {43895, 1, 1e-7, 7, 3, "1.234"},
	} {
		check(book.SetSheetRow("Run", cell, &row))
	}
	for col, format := range map[string]string{"B": "d mmm", "C": "[h]:mm", "D": `0.0 "days"`} {
		check(book.SetCellStyle("Run", col+"5", col+"8", must(book.NewStyle(&excelize.Style{CustomNumFmt: &format}))))
	}
	must(book.NewSheet("Other"))
	check(book.SetSheetCol("Other", "A1", &[]any{"# v", 4, "# a remark", true}))
	return must(book.WriteToBuffer()).Bytes()
}

func TestWorkbook(t *testing.T) {
	file := workbook(false)
	for name, want := range map[string]string{
		"date":    "[0 1.5 4] days since 2020-03-01",
		"elapsed": "[12 42 24] hours since 00:00:00",
		"mass":    "[1.23456789012 NaN 1e-07]",
		"@id":     `{[007 a "b" 7] [0 1 2]}`,
		"bad":     `sheet "Run", cell F6: column "bad": "oops" is not a number`,
		"typed":   `sheet "Run", cell G5: column "typed": "2,5" is not a number with a decimal point`,
	} {
		expect(t, file, name, table.Options{}, want)
	}
	expect(t, workbook(true), "date", table.Options{}, "[0 1.5 4] days since 2024-03-02")
	expect(t, file, "typed", table.Options{Decimal: ','}, "[2.5 1.234 1234]")
	for sheet, want := range map[string]string{
		"other": "[4 1]", "3": "[4 1]", "1": `sheet "Sheet1" is empty`,
		"4": `Options.Sheet: there is no sheet "4"; the workbook has "Sheet1", "Run", "Other"`,
	} {
		expect(t, file, "v", table.Options{Sheet: sheet}, want)
	}
	expect(t, file[:len(file)/2], "v", table.Options{}, "the workbook is damaged")
}

func TestWorkbookGuards(t *testing.T) {
	archive := func(sheet string, claimed uint64) []byte {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		must(w.CreateRaw(&zip.FileHeader{Name: "xl/workbook.xml", UncompressedSize64: claimed}))
		must(io.WriteString(must(w.Create("xl/worksheets/sheet1.xml")), sheet))
		check(w.Close())
		return file.Bytes()
	}
	expect(t, archive("", maxUnzipped+1), "v", table.Options{}, "the workbook expands past the limit")
	expect(t, archive(strings.Repeat(`<row><c r="XFD1"/></row>`, 600), 0), "v", table.Options{}, "a sheet spans more than the limit")
	expect(t, archive("<sheetData><row>", 0), "v", table.Options{}, `the workbook is damaged or cut short: "xl/worksheets/sheet1.xml"`)
}

func TestNumberFormats(t *testing.T) {
	for format, want := range map[string]numberKind{
		"General": plainNumber, "0.00E+00": plainNumber, `[Red]0.0\ \m\m`: plainNumber, "0.0 s": plainNumber, "@": plainNumber,
		"[$-409]mmmm": date, "yyyy-mm-dd hh:mm:ss.000": date, "mm:ss.0": clock, "[mm]": clock, "h:mm AM/PM": clock,
	} {
		if got := kindOfFormat(format); got != want {
			t.Errorf("%s: got kind %d, want %d", format, got, want)
		}
	}
}

func parquetSample() []byte {
	type inner struct{ V int32 }
	type row struct {
		X     float64
		Gaps  *float64
		Huge  float64
		ID    uint64
		Price int64     `parquet:",decimal(2:18)"`
		Day   int32     `parquet:",date"`
		At    time.Time `parquet:",timestamp(microsecond)"`
		Group string    `parquet:",dict"`
		Text  string
		List  []int32 `parquet:",list"`
		S     inner
	}
	at := time.Date(1969, 12, 31, 23, 59, 59, 5e8, time.UTC)
	var file bytes.Buffer
	check(parquet.Write(&file, []row{
		{0.1, nil, 1, math.MaxUint64, -1234, 18322, at, "b", "2020-01-01", []int32{1, 2}, inner{-1}},
		{0.2, new(2.5), math.Inf(1), math.MaxUint64 - 1, 7, 18323, at.Add(time.Second), "a", "2020-01-03", nil, inner{2}},
		{0.3, nil, 1, 1, 0, 18330, at, "b", "", nil, inner{3}},
	}, parquet.MaxRowsPerRowGroup(2)))
	return file.Bytes()
}

func TestParquet(t *testing.T) {
	file := parquetSample()
	for name, want := range map[string]string{
		"X":      "[0.1 0.2 0.3]",
		"Gaps":   "[NaN 2.5 NaN]",
		"Huge":   `row 2: column "Huge": +Inf is not a finite number`,
		"@ID":    "{[1 18446744073709551614 18446744073709551615] [2 1 0]}",
		"Price":  "[-12.34 0.07 0]",
		"Day":    "[0 1 8] days since 2020-03-01",
		"@Day":   "{[2020-03-01 2020-03-02 2020-03-09] [0 1 2]}",
		"At":     "[0 1 0] seconds since 1969-12-31 23:59:59.5",
		"@Group": "{[b a] [0 1 0]}",
		"Group":  `row 1: column "Group": "b" is not a number`,
		"Text":   "[0 2 NaN] days since 2020-01-01",
		"List":   `column "List" has the type LIST, which is not supported`,
		"S.V":    "[-1 2 3]",
	} {
		expect(t, file, name, table.Options{}, want)
	}
	expect(t, file[:len(file)-9], "X", table.Options{}, "the Parquet file is damaged")
	expect(t, file, "X", table.Options{Sheet: "a"}, `Options.Sheet: there is no sheet "a": the file is not a workbook`)

	clear(file[5:30]) // the first page of X
	expect(t, file, "X", table.Options{}, `the Parquet column "X" is damaged`)
	expect(t, file, "Gaps", table.Options{}, "[NaN 2.5 NaN]")
}

func TestText(t *testing.T) {
	expect(t, []byte("PAR1\tb\n1\t2\n"), "PAR1", table.Options{}, "[1]")
	expect(t, nil, "a", table.Options{}, "the file is empty")
}

func TestErrorsStartWithThePath(t *testing.T) {
	for _, content := range []string{"", "PK\x03\x04", "PAR1\x15"} {
		path := filepath.Join(t.TempDir(), "data")
		check(os.WriteFile(path, []byte(content), 0o600))
		if _, err := ReadFile(t.Context(), path, nil); err == nil || !strings.HasPrefix(err.Error(), path+": the ") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestWorkbookCellsKeepTheirOwnFormats(t *testing.T) {
	book, days := excelize.NewFile(), "d hh:mm"
	check(book.SetColStyle("Sheet1", "A", must(book.NewStyle(&excelize.Style{NumFmt: 14}))))
	for i, row := range [][]any{{"dose", "age"}, {5, 0.5}, {10, 2}, {20, 4}} {
		check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	check(book.SetCellStyle("Sheet1", "A1", "A4", 0))
	check(book.SetCellStyle("Sheet1", "B2", "B4", must(book.NewStyle(&excelize.Style{CustomNumFmt: &days}))))
	file := must(book.WriteToBuffer()).Bytes()
	expect(t, file, "dose", table.Options{}, "[5 10 20]")
	expect(t, file, "age", table.Options{}, "[0.5 2 4] days since 00:00:00")
}

// A block of 128 values has 4 miniblocks. The widths of those that no value reaches mean nothing.
func TestWideDeltasAreSeen(t *testing.T) {
	for widths, want := range map[string]bool{"\x21\x00\x00\x00": true, "\x20\x00\x00\x00": false, "\x01\xff\xff\xff": false} {
		if _, err := skipDeltas([]byte("\x80\x01\x04\x05\x00\x00"+widths), 5, true); (err == errWideDeltas) != want {
			t.Errorf("the widths %q give %v", widths, err)
		}
	}
}
