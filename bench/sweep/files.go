//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/formats"
)

// A format is a way to store the columns x and y.
type format struct {
	name, model string
	parts       int // it takes this share of a large table
	write       func(x, y table.Column) []byte
	floor       func(path string) floor
}

const line = "y ~ a*x"

var fileFormats = []format{
	{"csv", line, 1, csv, plain},
	{"csv-17-digits", line, 1, func(x, y table.Column) []byte { return csv(respell(x, "%.17g"), respell(y, "%.17g")) }, plain},
	{"csv-quoted-labels", "y ~ a[x]", 1, func(x, y table.Column) []byte { return csv(respell(x, `"site, %.2f"`), y) }, plain},
	{"csv-dates", line, 1, func(x, y table.Column) []byte { return csv(dates(x, time.RFC3339), y) }, plain},
	{"csv-named-months", line, 1, func(x, y table.Column) []byte { return csv(dates(x, "2 Jan 2006 15:04"), y) }, plain},
	{"tsv", line, 1, func(x, y table.Column) []byte { return delimited([]table.Column{x, y}, '\t') }, plain},
	{"gzip", line, 1, func(x, y table.Column) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(csv(x, y)))
		check(w.Close())
		return packed.Bytes()
	}, func(path string) floor {
		return scan(path, func(file *os.File) io.Reader { return must(gzip.NewReader(file)) })
	}},
	{"zstd", line, 1, func(x, y table.Column) []byte { return must(zstd.NewWriter(nil)).EncodeAll(csv(x, y), nil) }, func(path string) floor {
		return scan(path, func(file *os.File) io.Reader { return must(zstd.NewReader(file, zstd.WithDecoderConcurrency(1))) })
	}},
	{"libsvm", "y ~ dot(w, x1..x50)", 1, func(x, y table.Column) (text []byte) {
		for i := range x.Numbers {
			text = fmt.Appendf(text, "%+d %d:%.7g 50:%.7g\n", i%2*2-1, 1+i%49, x.Numbers[i], y.Numbers[i])
		}
		return text
	}, plain},
	{"xlsx", line, 20, workbook, func(path string) floor {
		return scan(path, func(file *os.File) io.Reader {
			return must(must(zip.NewReader(file, must(file.Stat()).Size())).Open("xl/worksheets/sheet1.xml"))
		})
	}},
	{"xlsx-over-excelize", line, 20, workbook, excelizeAlone},
	{"parquet", line, 1, columnar, parquetAlone},
}

func fileRows(n int) (rows []row) {
	for _, f := range fileFormats {
		rows = append(rows, row{"read/" + f.name, func(l *lab) trial {
			r, n := seeded(), share(n, f.parts)
			path := l.write("data", f.write(column("x", n, func(int) float64 { return r.Float64() }), column("y", n, func(int) float64 { return r.NormFloat64() })))
			opts := &table.Options{Select: must(model.Compile(f.model, nil)).Select}
			return trial{
				library: func() { must(formats.ReadFile(context.Background(), path, opts)) },
				floor:   append(f.floor(path), fresh(2*n)),
				args:    []string{"run", f.model, path, "--method=gld", "--step-size=1", "--beta=1", "--steps=0"},
			}
		}})
	}
	return rows
}

func csv(x, y table.Column) []byte { return delimited([]table.Column{x, y}, ',') }

func plain(path string) floor { return scan(path, asItIs) }

func respell(c table.Column, format string) table.Column {
	return labels(c.Name, len(c.Numbers), func(i int) string { return fmt.Sprintf(format, c.Numbers[i]) })
}

func dates(c table.Column, layout string) table.Column {
	return labels(c.Name, len(c.Numbers), func(i int) string { return time.Unix(int64(1.6e9+1e8*c.Numbers[i]), 0).UTC().Format(layout) })
}

func workbook(x, y table.Column) []byte {
	book := excelize.NewFile()
	defer book.Close()
	sheet := must(book.NewStreamWriter("Sheet1"))
	check(sheet.SetRow("A1", []any{x.Name, y.Name}))
	for i := range x.Numbers {
		check(sheet.SetRow(fmt.Sprint("A", i+2), []any{x.Numbers[i], y.Numbers[i]}))
	}
	check(sheet.Flush())
	return must(book.WriteToBuffer()).Bytes()
}

func excelizeAlone(path string) floor {
	return floor{{"excelize alone", 1, func() {
		book := must(excelize.OpenFile(path))
		defer book.Close()
		must(book.GetRows("Sheet1", excelize.Options{RawCellValue: true}))
	}}}
}

func columnar(x, y table.Column) []byte {
	type point struct {
		X float64 `parquet:"x,snappy"`
		Y float64 `parquet:"y,snappy"`
	}
	points := make([]point, len(x.Numbers))
	for i := range points {
		points[i] = point{x.Numbers[i], y.Numbers[i]}
	}
	var packed bytes.Buffer
	check(parquet.Write(&packed, points))
	return packed.Bytes()
}

func parquetAlone(path string) floor {
	return floor{{"decoding the pages", 1, func() {
		file := must(os.Open(path))
		defer file.Close()
		for _, c := range must(parquet.OpenFile(file, must(file.Stat()).Size())).Root().Columns() {
			pages := c.Pages()
			for page, err := pages.ReadPage(); err != io.EOF; page, err = pages.ReadPage() {
				parquet.Release(must(page, err))
			}
			check(pages.Close())
		}
	}}}
}
