package formats

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
)

const (
	sheetPart   = "xl/worksheets/sheet2.xml" // the untidy sheet of the sample
	stringsPart = "xl/sharedStrings.xml"
)

// unzip returns the parts of a workbook by name.
func unzip(file []byte) map[string][]byte {
	parts := map[string][]byte{}
	for _, part := range must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		parts[part.Name] = must(io.ReadAll(must(part.Open())))
	}
	return parts
}

// withPart returns a workbook in which one part has other content.
func withPart(parts map[string][]byte, changed string, content []byte) []byte {
	parts = maps.Clone(parts)
	parts[changed] = content
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		must(must(w.CreateHeader(&zip.FileHeader{Name: name})).Write(parts[name]))
	}
	check(w.Close())
	return file.Bytes()
}

// FuzzRead changes a whole file or, to get past the checksums, one part of a workbook.
func FuzzRead(f *testing.F) {
	parts := unzip(workbook(false))
	names := []string{"", sheetPart, stringsPart, "xl/styles.xml", "xl/workbook.xml"}
	f.Add(uint8(0), workbook(false))
	f.Add(uint8(0), parquetSample())
	for _, codec := range codecs {
		f.Add(uint8(0), repetitive(40, parquet.Compression(codec), parquet.DataPageVersion(1)))
	}
	for i, name := range names[1:] {
		f.Add(uint8(i+1), parts[name])
	}
	f.Fuzz(func(t *testing.T, part uint8, file []byte) {
		if name := names[int(part)%len(names)]; name != "" {
			file = withPart(parts, name, file)
		}
		read, err := Read(t.Context(), bytes.NewReader(file), nil)
		if err != nil {
			return
		}
		for col := range min(len(read.Names()), 100) {
			if numbers, err := read.Numbers(col); err == nil && len(numbers) != read.Len() {
				t.Errorf("column %d has %d of %d rows", col, len(numbers), read.Len())
			}
		}
	})
}
