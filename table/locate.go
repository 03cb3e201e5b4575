package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/table/internal/decoded"
)

// maxSearched is the most text in which a table is looked for among other things.
const maxSearched = 32 << 20

// A candidate is a block with its heading read.
type candidate struct {
	*block
	*layout
	line     int // of the block's top
	selected Selection
	declined error // by Select
}

func (c *candidate) used() int { return len(c.selected.Numbers) + len(c.selected.Labels) }

// locate reads the table that has the columns in use, from a file that failed to be one table. That failure stands if there is none.
func (r *reader) locate(ctx context.Context, file decoded.File, failure error) (*Table, error) {
	whole, err := r.wholeText(file)
	if err != nil || whole == nil {
		return nil, failure
	}
	text, line := r.belowSkipped(whole)
	settings, err := r.startOfCounts(text, line)
	if err != nil {
		return nil, placeOf(file).locate(err)
	}
	text, line = text[settings:], line+countLines(text[:settings])
	d := delimiter('\t')
	if file.Sheet == nil {
		respellComments(text)
		d = delimiterOfMost(text)
	}
	all := r.candidates(text, d, line)
	chosen := r.choose(all)
	if chosen == nil && len(all) > 1 {
		if longest := slices.MaxFunc(all, func(a, b *candidate) int { return a.rows - b.rows }); longest.declined != nil {
			r.declined = true
			return nil, longest.declined
		}
	}
	if chosen == nil || len(all) == 1 && settings+chosen.top == 0 && len(trim(text[chosen.end:])) == 0 {
		return nil, failure
	}
	r.declined = false
	sections := len(text)
	if len(chosen.names) == 1 {
		sections = startOfSections(whole, text, chosen.end)
	}
	end, rival := r.lastRow(text, all, chosen, sections)
	if rival != nil {
		return nil, placeOf(file).locate(errRival(chosen, rival))
	}
	chosen.layout.start += chosen.top
	t, err := r.readBlock(ctx, file, text[:end], chosen.layout, line)
	last := line - 1 + countLines(text[:chosen.end])
	if at, ok := err.(*lineError); ok && at.line > last {
		at.err = fmt.Errorf("%w. Line %d could still be a row; if this line is a note, start it with #; if the table ends sooner, give its last line, such as %d, as Options.Last", at.err, line-1+countLines(text[:end]), last)
	}
	if err != nil {
		return nil, placeOf(file).locate(err)
	}
	t.skipped += line - 1 + countFilled(text[end:])
	return t, nil
}

func errRival(chosen, rival *candidate) error {
	joining := "delete this header, or write NA if it is a failed reading,"
	if rival.margin == 0 {
		joining = "give their rows the same cells"
	}
	return &lineError{rival.headerLine, fmt.Errorf("this table has the columns in use, and so has that on line %d; "+
		"choose one with Options.Skip and Options.Last, or %s to join them", chosen.headerLine, joining)}
}

// wholeText is nil past the limit, and for a file that is no delimited text.
func (r *reader) wholeText(file decoded.File) ([]byte, error) {
	src, err := r.open(file, 0)
	if err != nil {
		return nil, err
	}
	defer src.close()
	var buf bytes.Buffer
	for !src.done && buf.Len() <= maxSearched && err == nil {
		err = errors.Join(memory.Require(4*int64(r.chunkSize)), src.appendChunk(&buf))
	}
	if err != nil || !src.done || checkIsText(buf.Bytes()) != nil || isLIBSVM(buf.Bytes()) {
		return nil, err
	}
	return unifyLineEnds(buf.Bytes()), nil
}

// candidates reads each block's heading, and asks which of its columns are in use.
func (r *reader) candidates(text []byte, d delimiter, line int) (all []*candidate) {
	const mostBlocks = 1000
	blocks, opts := findBlocks(text, d), r.Options
	if len(blocks) > mostBlocks {
		return nil
	}
	for _, b := range blocks {
		part := text[b.top:b.end]
		c := &candidate{block: b, line: line}
		line += countLines(part)
		c.layout, _ = opts.findLayout(part, knownSample(part, 0, d), c.line)
		opts.Header = min(opts.Header, 0)
		if c.layout == nil {
			continue
		}
		c.selected, c.declined = r.Select(slices.Clone(c.names))
		// Any block has the columns that are named by place, so they must also hold numbers.
		holdsWords := func(col int) bool { return 0 <= col && col < len(b.last.cells) && b.last.isWord(col) }
		if c.declined != nil || slices.ContainsFunc(c.selected.Numbers, holdsWords) && (c.margin == 0 || r.isByPlace(c.names)) {
			c.selected = Selection{}
		}
		all = append(all, c)
	}
	return all
}

// settingRows is the most that a block of numbers may have, and still be a setting.
const settingRows = 2

func (c *candidate) isSetting(all []*candidate) bool {
	return c.margin == 0 && c.rows <= settingRows && slices.ContainsFunc(all, func(other *candidate) bool { return other.rows > settingRows })
}

// choose returns the first candidate with the most columns in use, or with any if the options say where to begin.
func (r *reader) choose(all []*candidate) (chosen *candidate) {
	for _, c := range all {
		switch {
		case c.used() == 0 || c.isSetting(all):
		case r.Header > 0 || r.Skip > 0:
			return c
		case chosen == nil || c.used() > chosen.used():
			chosen = c
		}
	}
	return chosen
}

// lastRow returns the end of the last line that could be a row of the chosen table, or else another table with as good a claim.
// It passes over tables of another width, and over the settings in the sections that start at an offset.
func (r *reader) lastRow(text []byte, all []*candidate, chosen *candidate, sections int) (end int, rival *candidate) {
	end = chosen.end
	from, run, mimics := end, 0, 0
	extend := func(to int) {
		for line := range bytes.Lines(text[from:to]) {
			from += len(line)
			run, mimics = run+1, mimics+1
			own := chosen.delimiter.recordOf(line)
			if !own.mimics(chosen.last) || chosen.delimiter.isComment(line, 0) {
				mimics = 0
			}
			isRelabelled := mimics > 1 || mimics == 1 && !own.isKeyed() // one line with a key is a setting
			if !isRelabelled && !chosen.couldBeRow(line, chosen.selected.Numbers) || from > sections && own.width() != len(chosen.names) {
				run = 0
			} else if from <= sections || run > settingRows {
				end = from
			}
		}
	}
	mayRival := r.Header <= 0 && r.Skip == 0 || !r.isByPlace(chosen.names)
	for _, c := range all[slices.Index(all, chosen)+1:] {
		isAlike := len(c.names) == len(chosen.names)
		isHeaded := c.margin > 0 && len(c.names) <= len(c.last.cells) && c.last.width() <= c.margin
		switch {
		case mayRival && c.used() >= chosen.used() && !c.isSetting(all) && (isHeaded || !isAlike) && (c.block.start < sections || !r.isByPlace(c.names)):
			return 0, c
		case isHeaded && !isAlike && !chosen.isHeading(c.heading) && !c.extendsNamesOf(chosen):
			extend(c.top)
			from = c.end
		}
	}
	extend(len(text))
	return end, nil
}

// extendsNamesOf reports whether a table has, where another's columns in use are, their names with more after them, such as units.
func (c *candidate) extendsNamesOf(other *candidate) bool {
	differs := func(col int) bool {
		return col >= len(c.names) || !strings.HasPrefix(c.names[col], other.names[col]+" ")
	}
	return len(other.selected.Numbers) > 0 && !slices.ContainsFunc(other.selected.Numbers, differs)
}

// isByPlace reports whether the columns in use would be found without their names.
func (r *reader) isByPlace(names []string) bool {
	places := make([]string, len(names))
	for col := range places {
		places[col] = positionalName(col)
	}
	byPlace, err := r.Select(places)
	byName, _ := r.Select(slices.Clone(names))
	return err == nil && len(byPlace.Numbers) >= len(byName.Numbers)
}

// readBlock reads a text in memory, which starts on the given line.
func (r *reader) readBlock(ctx context.Context, file decoded.File, text []byte, l *layout, line int) (*Table, error) {
	s := &stream{source: &source{done: true}, table: &Table{place: placeOf(file)}, line: line}
	return s.table, r.readRows(ctx, s, l, text)
}

// countFilled counts the lines that hold more than spaces, quotes and delimiters.
func countFilled(text []byte) (count int) {
	for line := range bytes.Lines(text) {
		if len(bytes.TrimLeft(line, " \t,;|\"\n")) > 0 {
			count++
		}
	}
	return count
}
