package formats

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/internal/decoded"
)

// openWorkbook returns the chosen sheet as text.
func openWorkbook(ctx context.Context, file *io.SectionReader, opts *table.Options) (none decoded.File, err error) {
	defer survive("workbook", &err)
	if err := checkArchive(ctx, file); err != nil {
		return none, err
	}
	// With equal limits, nothing spills into temporary files.
	book, err := excelize.OpenReader(file, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped})
	if err != nil {
		return none, errDamaged("workbook", err)
	}
	defer book.Close()
	dropDefaultStyles(book)
	unsaved := lacksResults(book)
	names, err := candidates(book, opts.Sheet)
	if err != nil {
		return none, err
	}
	for _, name := range names {
		s := &sheet{book: book, name: name, decimalComma: opts.Decimal == ',', lacksResults: unsaved}
		if err := s.load(ctx); err != nil {
			return none, err
		}
		if len(s.rows) > 0 {
			return s.text(ctx)
		}
	}
	if opts.Sheet != "" {
		return none, fmt.Errorf("sheet %q is empty", names[0])
	}
	return none, fmt.Errorf("no visible sheet has data; the workbook has %s", quoted(book.GetSheetList()))
}

var rowStyle = regexp.MustCompile(`(<row\b[^>]*?) s="\d+"`)

// worksheets yields the path and the XML of each.
func worksheets(book *excelize.File) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for path, part := range book.Pkg.Range {
			name, _ := path.(string)
			if content, isBytes := part.([]byte); isBytes && strings.HasPrefix(name, "xl/worksheets/") && !yield(name, content) {
				return
			}
		}
	}
}

// lacksResults reports whether any formula has none saved, as when a library wrote it.
func lacksResults(book *excelize.File) bool {
	for _, content := range worksheets(book) {
		for _, ending := range [...]string{"</f></c>", "</f><v></v>", "</f><v/>", "</f><v />"} {
			if bytes.Contains(content, []byte(ending)) {
				return true
			}
		}
	}
	return false
}

// dropDefaultStyles removes those of rows and columns. They are for cells yet to be typed, but excelize gives them to any cell of style 0.
func dropDefaultStyles(book *excelize.File) {
	for path, content := range worksheets(book) {
		top, _, _ := bytes.Cut(content, []byte("<sheetData"))
		if from, to := bytes.Index(top, []byte("<cols>")), bytes.Index(top, []byte("</cols>")); 0 <= from && from < to {
			content = slices.Delete(content, from, to+len("</cols>"))
		}
		if bytes.Contains(content, []byte(`customFormat="1"`)) {
			content = rowStyle.ReplaceAll(content, []byte("$1"))
		}
		book.Pkg.Store(path, content)
	}
}

// candidates returns the sheet that is asked for, or else all that are visible.
func candidates(book *excelize.File, wanted string) ([]string, error) {
	names := book.GetSheetList()
	if wanted == "" {
		return slices.DeleteFunc(names, func(name string) bool {
			visible, err := book.GetSheetVisible(name)
			return err == nil && !visible
		}), nil
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) }); i >= 0 {
		return names[i : i+1], nil
	}
	if n, err := strconv.Atoi(wanted); err == nil && 1 <= n && n <= len(names) {
		return names[n-1 : n], nil
	}
	return nil, option.Errorf("Sheet", "there is no sheet %q; the workbook has %s", wanted, quoted(names))
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, ", ")
}
