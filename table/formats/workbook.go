package formats

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/internal/decoded"
)

// Limits on a workbook, all of which is held in memory.
const (
	maxUnzipped = decoded.FreeExpansion
	maxCells    = 1 << 23 // in a sheet, counting the gaps between them
)

var errManyCells = fmt.Errorf("a sheet spans more than the limit of %d cells; save the table as CSV", maxCells)

// openWorkbook returns the chosen sheet as text.
func openWorkbook(ctx context.Context, file *io.SectionReader, opts *table.Options) (_ io.Reader, err error) {
	defer survive("workbook", &err)
	if err := checkArchive(ctx, file); err != nil {
		return nil, err
	}
	// With equal limits, nothing spills into temporary files.
	book, err := excelize.OpenReader(file, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnzipped, UnzipXMLSizeLimit: maxUnzipped})
	if err != nil {
		return nil, errDamaged("workbook", err)
	}
	defer book.Close()
	names, err := candidates(book, opts.Sheet)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		s := &sheet{book: book, name: name, decimalComma: opts.Decimal == ','}
		if err := s.load(ctx); err != nil {
			return nil, err
		}
		if len(s.rows) > 0 {
			return s.text(ctx)
		}
	}
	if opts.Sheet != "" {
		return nil, fmt.Errorf("sheet %q is empty", names[0])
	}
	return nil, fmt.Errorf("no visible sheet has data; the workbook has %s", quoted(book.GetSheetList()))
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
	return nil, fmt.Errorf("there is no sheet %q; the workbook has %s", wanted, quoted(names))
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, ", ")
}

// checkArchive enforces the limits before anything is held in memory. It also
// finds damage, at which excelize would end a sheet early without an error.
func checkArchive(ctx context.Context, file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return errDamaged("workbook", err)
	}
	var size uint64
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxUnzipped+1); size > maxUnzipped {
			return fmt.Errorf("the workbook expands past the limit of %d MiB; save the table as CSV", maxUnzipped>>20)
		}
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml") }) {
		return errors.New("the file is a zip archive, but not an xlsx workbook; unzip it, or save the table as xlsx or CSV")
	}
	for _, part := range archive.File {
		if err := checkPart(ctx, part); err == errManyCells || ctx.Err() != nil {
			return err
		} else if err != nil {
			return errDamaged("workbook", fmt.Errorf("%q: %w", part.Name, err))
		}
	}
	return nil
}

func checkPart(ctx context.Context, part *zip.File) error {
	r, err := part.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if path.Ext(part.Name) != ".xml" || !strings.Contains(part.Name, "worksheets") {
		_, err := io.Copy(io.Discard, r) // for its checksum
		return err
	}
	cells, width := 0, 0
	for decoder := xml.NewDecoder(r); cells+width <= maxCells; {
		token, err := decoder.Token()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		switch element, _ := token.(xml.StartElement); element.Name.Local {
		case "row":
			if cells, width = cells+width, 0; ctx.Err() != nil {
				return ctx.Err()
			}
		case "c":
			width++
			if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "r" }); i >= 0 {
				col, _, err := excelize.CellNameToCoordinates(element.Attr[i].Value)
				if err != nil {
					return err
				}
				width = max(width, col)
			}
		}
	}
	return errManyCells
}
