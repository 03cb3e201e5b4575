package formats

import (
	"archive/zip"
	"bufio"
	"bytes"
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

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// Limits on a workbook, all of which is held in memory.
const (
	maxUnzipped = decoded.FreeExpansion
	maxCells    = 1 << 23 // in a sheet, counting the gaps between them; also of shared strings
	maxDepth    = 1000    // of XML elements
)

var (
	errManyCells = refusal{fmt.Errorf("a sheet spans more than the limit of %d cells; save the table as CSV", maxCells)}
	errManyRows  = refusal{fmt.Errorf("a sheet has more than the limit of %d rows; save the table as CSV", excelize.TotalRows)}
	errManyTexts = refusal{fmt.Errorf("the workbook has more than the limit of %d different texts; save the table as CSV", maxCells)}
	errDeep      = fmt.Errorf("its elements are nested more than %d deep", maxDepth)
)

// checkArchive enforces the limits before anything is held in memory. It also
// finds damage, at which excelize would end a sheet early without an error.
func checkArchive(ctx context.Context, file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return errDamaged("workbook", err)
	}
	var size uint64
	for _, part := range archive.File {
		size += min(part.UncompressedSize64, maxUnzipped+1)
		if size > maxUnzipped {
			return fmt.Errorf("the workbook expands past the limit of %d MiB; save the table as CSV", maxUnzipped>>20)
		}
	}
	if !slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml") }) {
		return errors.New("the file is a zip archive, but not an xlsx workbook; unzip it, or save the table as xlsx or CSV")
	}
	var c census
	if err := eachPart(ctx, archive, c.count); err != nil {
		return err
	}
	const copies, perText = 3, 300 // as excelize holds the parts, and in bytes
	if err := memory.Require(file.Size() + copies*int64(size) + perText*int64(c.texts)); err != nil {
		return err
	}
	return eachPart(ctx, archive, checkSyntax)
}

// eachPart stops at the first part that check finds fault with.
func eachPart(ctx context.Context, archive *zip.Reader, check func(context.Context, string, io.Reader) error) error {
	for _, part := range archive.File {
		r, err := part.Open()
		if err == nil {
			err = check(ctx, part.Name, r)
			r.Close()
		}
		if _, refused := err.(refusal); refused {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return errDamaged("workbook", fmt.Errorf("%q: %w", part.Name, err))
		}
	}
	return nil
}

// A census counts elements by their tags alone, many times faster than a parser could.
type census struct{ texts int }

func (c *census) count(_ context.Context, name string, part io.Reader) error {
	if ext := path.Ext(name); ext != ".xml" && ext != ".rels" {
		_, err := io.Copy(io.Discard, part) // for its checksum
		return err
	}
	depth, rows, cells := 0, 0, 0
	for r, isTag := bufio.NewReader(part), false; ; {
		tag, err := r.ReadSlice('<')
		switch {
		case !isTag || len(tag) == 0 || tag[0] == '?' || tag[0] == '!':
		case tag[0] == '/':
			depth--
		default:
			if end := bytes.IndexByte(tag, '>'); end < 1 || tag[end-1] != '/' {
				depth++
			}
			switch string(localName(tag)) {
			case "row":
				rows++
			case "c":
				cells++
			case "si":
				c.texts++
			}
		}
		isTag = err == nil
		switch {
		case depth > maxDepth:
			return errDeep
		case rows > excelize.TotalRows:
			return errManyRows
		case cells > maxCells:
			return errManyCells
		case c.texts > maxCells:
			return errManyTexts
		case err == io.EOF:
			return nil
		case err != nil && err != bufio.ErrBufferFull:
			return err
		}
	}
}

// localName returns the name that starts a tag, without its namespace.
func localName(tag []byte) []byte {
	start := 0
	for i, c := range tag {
		if c == ':' {
			start = i + 1
		} else if c <= ' ' || c == '/' || c == '>' {
			return tag[start:i]
		}
	}
	return nil
}

// checkSyntax parses a worksheet, and counts the gaps between its cells too.
func checkSyntax(ctx context.Context, name string, part io.Reader) error {
	if path.Ext(name) != ".xml" || !strings.Contains(name, "worksheets") {
		return nil
	}
	cells, width := 0, 0
	for decoder := xml.NewDecoder(part); cells+width <= maxCells; {
		token, err := decoder.Token()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		element, _ := token.(xml.StartElement)
		place := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == "r" })
		switch element.Name.Local {
		case "row":
			cells, width = cells+width, 0
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if place >= 0 {
				if row, _ := strconv.Atoi(element.Attr[place].Value); row > excelize.TotalRows {
					return errManyRows
				}
			}
		case "c":
			width++
			if place >= 0 {
				col, _, err := excelize.CellNameToCoordinates(element.Attr[place].Value)
				if err != nil {
					return err
				}
				width = max(width, col)
			}
		}
	}
	return errManyCells
}
