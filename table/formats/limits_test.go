package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/table"
)

func TestWorkbookLimits(t *testing.T) {
	parts := unzip(workbook(false))
	parts[stringsPart] = []byte(`<sst xmlns="` + excelize.NameSpaceSpreadSheet.Value + `"><si><t>` + strings.Repeat("a", 1<<16) + "</t></si></sst>")
	for _, c := range []struct{ part, content, want string }{
		{sheetPart, strings.Repeat("<x:c/>", maxCells+1), "a sheet spans more than the limit"},
		{sheetPart, `<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`, "a sheet spans more than the limit"},
		{sheetPart, strings.Repeat("<row/>", 1<<20+1), "a sheet has more than the limit of 1048576 rows"},
		{sheetPart, `<row r="2000000000"/>`, "a sheet has more than the limit of 1048576 rows"},
		{sheetPart, strings.Repeat("<a>", maxDepth+1), `the workbook is damaged or cut short: "` + sheetPart + `": its elements are nested`},
		{sheetPart, strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 1<<12+1), `sheet "Run" has more text than the limit`},
		{stringsPart, strings.Repeat("<si/>", maxCells+1), "the workbook has more than the limit of 8388608 different texts"},
	} {
		expect(t, withPart(parts, c.part, []byte(c.content)), "v", table.Options{}, c.want)
	}
}

var codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Brotli, &parquet.Lz4Raw}

// repetitive returns a Parquet file whose rows are all alike.
func repetitive(rows int, options ...parquet.WriterOption) []byte {
	type row struct {
		X     *float64
		Group string `parquet:",dict"`
	}
	var file bytes.Buffer
	check(parquet.Write(&file, slices.Repeat([]row{{new(1.0), "g"}}, rows), options...))
	return file.Bytes()
}

func TestEveryCodecAndPageVersion(t *testing.T) {
	for _, codec := range codecs {
		for version := 1; version <= 2; version++ {
			file := repetitive(3, parquet.Compression(codec), parquet.DataPageVersion(version))
			expect(t, file, "X", table.Options{}, "[1 1 1]")
			expect(t, file, "@Group", table.Options{}, "{[g] [0 0 0]}")
		}
	}
}

func TestPageThatHoldsMoreThanItClaims(t *testing.T) {
	var checker pageChecker
	defer checker.close()
	for _, codec := range codecs[1:] {
		stored := must(codec.Encode(nil, make([]byte, 1<<20)))
		if _, err := checker.expand(codec.CompressionCodec(), stored, 100); err == nil {
			t.Errorf("%v expanded past its claim", codec)
		}
	}
	if _, err := checker.expand(format.Lz4Raw, []byte("\x0f\xff\xff"), 100); err == nil {
		t.Error("a damaged LZ4 page passed")
	}
}

func TestLargePageThatHoldsMoreThanItClaims(t *testing.T) {
	var checker pageChecker
	defer checker.close()
	noise := make([]byte, 1<<17)
	rand.NewChaCha8([32]byte{}).Read(noise)
	for _, codec := range codecs[1:] {
		honest, padded := must(codec.Encode(nil, noise)), must(codec.Encode(nil, append(noise, make([]byte, 1<<20)...)))
		pages := [][]byte{honest, padded}
		if codec == &parquet.Zstd {
			pages = append(pages, slices.Concat(honest, padded))
		}
		for i, stored := range pages {
			h := pageHeader{Expanded: int32(len(noise)), Stored: int32(len(stored))}
			err := checker.check(&h, codec.CompressionCodec(), io.NewSectionReader(bytes.NewReader(stored), 0, int64(len(stored))))
			if (err == nil) != (i == 0) {
				t.Errorf("page %d of %v gives %v", i, codec, err)
			}
		}
	}
}

func TestRepeatedPrefixesNeedRoom(t *testing.T) {
	type row struct {
		Text string `parquet:",delta"`
	}
	var file bytes.Buffer
	check(parquet.Write(&file, slices.Repeat([]row{{strings.Repeat("a", 1<<16)}}, 1<<9), parquet.PageBufferSize(1<<26)))
	expect(t, file.Bytes(), "@Text", table.Options{}, "{[aaaa")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	if got := show(t, &file, "@Text", table.Options{}); !strings.Contains(got, "not enough memory") {
		t.Errorf("got %.80s", got)
	}
}

func TestParquetLimits(t *testing.T) {
	// X's first page has 40 levels in one run, and then its values.
	file := repetitive(40, parquet.DataPageVersion(1))
	copy(file[bytes.Index(file, []byte("\x02\x00\x00\x00\x50\x01")):], "\x06\x00\x00\x00\xfe\xff\xff\xff\x0f\x01")
	expect(t, file, "X", table.Options{}, `the Parquet column "X" is damaged or cut short: a page holds more`)

	withFooter := func(footer string) []byte {
		return append(binary.LittleEndian.AppendUint32([]byte("PAR1"+footer), uint32(len(footer))), "PAR1"...)
	}
	const version, schema = "\x15\x02", "\x19\x1c\x48\x01r\x15\x00\x00"
	expect(t, withFooter(version+"\x19\xfc\xff\xff\xff\xff\x07"), "X", table.Options{}, "the Parquet file is damaged")
	expect(t, withFooter(version+strings.Repeat("\x19", 1<<20)), "X", table.Options{}, "the Parquet file is damaged or cut short: its elements are nested")
	rows := string(binary.AppendVarint([]byte{0x16}, 1<<40))
	expect(t, withFooter(version+schema+rows+"\x19\x0c\x00"), "X", table.Options{}, fmt.Sprint("the file claims ", 1<<40))

	type long struct {
		Text string `parquet:",dict"`
	}
	var repeated bytes.Buffer
	check(parquet.Write(&repeated, slices.Repeat([]long{{strings.Repeat("a", 1<<16)}}, 5000), parquet.Compression(&parquet.Zstd)))
	expect(t, repeated.Bytes(), "@Text", table.Options{}, `the Parquet column "Text" expands to more than 500 times`)
}

func TestNoRoom(t *testing.T) {
	file := repetitive(1 << 10)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 20))
	pipe := bytes.NewBuffer(append(file, make([]byte, 20<<20)...))
	if got := show(t, pipe, "X", table.Options{}); !strings.HasPrefix(got, "not enough memory") {
		t.Errorf("got %s", got)
	}
}
