package table

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
)

// chooseHeader is findHeader, unless the options overrule it.
func (o *Options) chooseHeader(head []byte, s sample) (header record, data []record, err error) {
	switch {
	case o.Header == NoHeader:
		return record{}, s.records, nil
	case o.Header > 0 && s.records[0].start > 0:
		if header = s.namesInComment(bytes.TrimLeft(head[:endOfLine(head, 0)+1], commentMarks), s.records[0]); header.cells == nil {
			err = errors.New("this line does not have a name for each column")
		}
		return header, s.records, err
	case o.Header > 0:
		return s.records[0], s.belowPreamble(s.records[1:], s.numericColumns()), nil
	}
	if header, data = s.findHeader(head); header.cells == nil && len(data) > 1 && countsColumns(data[0], data[1:]) {
		return data[0], nil, errors.New("this line could number the columns, or be data; give its line as Options.Header, or else say Options.Header = NoHeader")
	}
	return header, data, nil
}

// commentMarks start a line of names above the data.
const commentMarks = "# "

// countsColumns reports whether r is the 0,1,2 that pandas writes, above rows whose numbers are all written with decimals.
func countsColumns(r record, below []record) bool {
	for i, cell := range r.cells {
		if string(cell) != strconv.Itoa(i) {
			return false
		}
	}
	return len(r.cells) > 1 && !slices.ContainsFunc(below, func(r record) bool { return slices.ContainsFunc(r.cells, isInteger) })
}

// belowPreamble passes over the units under a header, with any remarks that follow them, and markers such as "begin data".
func (s sample) belowPreamble(data []record, numeric []bool) []record {
	for hasUnits := false; len(data) > 1; data = data[1:] {
		r := data[0]
		isRemark := hasUnits && r.count[numberCell] == 0 && r.has(textCell, numeric)
		isMarker := len(r.cells) == 1 && s.width > 1 && r.kinds[0] == textCell && numeric[0]
		if isUnits(r, numeric) {
			hasUnits = true
		} else if !isRemark && !isMarker {
			break
		}
	}
	return data
}

// findHeader returns the header, which has no cells if there is none, and the
// records of data. Titles above them and units between them are left out.
func (s sample) findHeader(head []byte) (header record, data []record) {
	numeric := s.numericColumns()
	first := slices.IndexFunc(s.records, func(r record) bool { return isData(r, numeric) })
	if first < 0 {
		first = len(s.records)
	}
	h := s.headerAbove(first, numeric)
	if h < 0 && first < len(s.records) && namesAreNumbers(s.records[first]) {
		h = first
	}
	if h >= 0 {
		header, data = s.records[h], s.records[h+1:]
	} else {
		// Only a title can be left out: any other record may be data.
		titles := 0
		for titles < min(first, len(s.records)-1) && s.isTitle(s.records[titles], numeric) {
			titles++
		}
		data = s.records[titles:]
		header = s.commentedHeader(head, data[0])
	}
	if header.cells != nil {
		data = s.belowPreamble(data, numeric)
	}
	return header, data
}

// numericColumns reports which columns hold mostly numbers.
func (s sample) numericColumns() []bool {
	numeric := make([]bool, s.width)
	body := s.records[s.firstNumbers():]
	for col := range numeric {
		var count [textCell + 1]int
		for _, r := range body {
			if len(r.cells) == s.width {
				count[r.kinds[col]]++
			}
		}
		numeric[col] = count[numberCell] >= max(1, count[textCell])
	}
	return numeric
}

// has reports whether one of the given columns has a cell of that kind.
func (r record) has(kind cellKind, columns []bool) bool {
	for col, k := range r.kinds[:min(len(r.kinds), len(columns))] {
		if k == kind && columns[col] {
			return true
		}
	}
	return false
}

func isData(r record, numeric []bool) bool {
	if len(r.cells) != len(numeric) {
		return r.count[numberCell] > 1 && r.count[textCell] == 0
	}
	return r.count[numberCell] > 0 && (r.kinds[0] == numberCell || !r.has(textCell, numeric))
}

// isTitle reports whether r is text that cannot be a row of the table.
func (s sample) isTitle(r record, numeric []bool) bool {
	startsAsText := r.count[textCell] > 0 && r.kinds[0] != numberCell
	isSetting := len(r.cells) == 1 && s.width > 2 // such as the wavelength above a diffraction pattern
	return isSetting || startsAsText && (len(r.cells) != s.width || r.filled() == 1 && r.has(textCell, numeric))
}

// headerAbove returns the index of the header among the records before the
// first that is clearly data, or -1.
func (s sample) headerAbove(first int, numeric []bool) int {
	for h := first - 1; h >= 0 && first < len(s.records); h-- {
		if s.couldBeHeader(h, numeric) {
			for h > 0 && s.heads(s.records[h-1], s.records[h], numeric) {
				h--
			}
			return h
		}
	}
	// The table may be all text, or have numbers among its names.
	return slices.IndexFunc(s.records[:first], func(r record) bool {
		return len(r.cells) == s.width && r.count[textCell] > 0 && s.namesEnough(r) && !r.isDated()
	})
}

// isDated reports whether the only text in r is a date or time at its start.
func (r record) isDated() bool {
	_, ok := parseStamp(r.cells[0])
	return ok && r.count[textCell] == 1
}

// heads reports whether r is a better header than the record below it, which
// is then units or data with text in it.
func (s sample) heads(r, below record, numeric []bool) bool {
	if r.end != below.start || r.count[numberCell] > 0 {
		return false
	}
	if isUnits(below, numeric) {
		return r.filled() >= below.filled() && len(s.alignNames(r, nil)) == len(below.cells)
	}
	isFull := len(r.cells) == len(below.cells) && !slices.Contains(r.kinds[1:], emptyCell)
	return isFull && s.namesEnough(r) && !s.readsAsProse(r, below, numeric)
}

// namesEnough tells a header from a title that a spreadsheet has padded.
func (s sample) namesEnough(r record) bool {
	return r.filled() > 1 || s.width == 1 || s.width == 2 && r.kinds[0] == emptyCell ||
		!slices.ContainsFunc(s.records, func(r record) bool { return r.filled() > 1 })
}

func (s sample) couldBeHeader(i int, numeric []bool) bool {
	r, next := s.records[i], s.records[i+1]
	switch {
	case len(r.cells) == s.width:
		return s.namesEnough(r) && r.has(textCell, numeric) && !r.has(numberCell, numeric)
	case r.count[numberCell] > 0 && s.delimiter != blanks || r.count[textCell] == 0:
		return false
	case r.filled() == 1:
		return s.width == 2 && r.text[0] == '"' && next.text[0] == '"' // R's one column with row names
	case len(s.alignNames(r, s.records[i+1:])) == s.width:
		return true
	}
	// A header of the wrong width must be reported, not taken for a title.
	return r.count[numberCell] == 0 && r.end == next.start && next.count[numberCell] > 0 &&
		(i == 0 || len(s.records[i-1].cells) != s.width)
}

// readsAsProse reports whether r is a title that happens to have as many cells
// as the header below it.
func (s sample) readsAsProse(r, below record, numeric []bool) bool {
	space := []byte{' '}
	return bytes.HasSuffix(r.cells[0], []byte{':'}) || !slices.Contains(numeric, false) &&
		(s.delimiter == blanks || bytes.Count(r.text, space) > bytes.Count(below.text, space))
}

// namesAreNumbers recognises two headers that look like data: a name followed by
// ascending years, and the ",0,1,2" of pandas.
func namesAreNumbers(r record) bool {
	years, positions := r.kinds[0] == textCell, r.kinds[0] == emptyCell
	previous := 1899
	for i, cell := range r.cells[1:] {
		n, err := strconv.Atoi(string(cell))
		if err != nil {
			return false
		}
		years = years && previous < n && n <= 2100 && (i == 0 || n <= previous+10)
		positions = positions && n == i
		previous = n
	}
	return len(r.cells) > 2 && (years || positions)
}

// commentedHeader looks for names in the comments just above the first record.
func (s sample) commentedHeader(head []byte, first record) record {
	for end := first.start; end > 0; {
		start := bytes.LastIndexByte(head[:end-1], '\n') + 1
		line := head[start:end]
		end = start
		if !s.delimiter.isFiller(line, 0) {
			break
		}
		line = bytes.TrimLeft(line, "# ")
		if label, rest, ok := bytes.Cut(line, []byte(": ")); ok && bytes.EqualFold(label, []byte("columns")) {
			line = rest
		} else if ok && isUnits(newRecord(bytes.FieldsFunc(rest, func(r rune) bool { return r <= ' ' || r == ',' || r == ';' })), nil) {
			continue
		}
		r := s.namesInComment(line, first)
		switch {
		case len(bytes.Trim(line, "-=_*# \t\n")) == 0, r.cells != nil && isUnits(r, nil) && start > 0:
			continue
		case r.cells != nil:
			r.start = start
		}
		return r
	}
	return record{}
}

// namesInComment splits a comment into a name for each cell of first, if it can.
func (s sample) namesInComment(line []byte, first record) record {
	splits := []delimiter{s.delimiter}
	if s.delimiter == '\t' || s.delimiter == noDelimiter {
		splits = append(splits, blanks)
	}
	for _, d := range splits {
		cells, _, err := d.split(nil, line, 0)
		if err != nil || s.delimiter == noDelimiter && d != blanks {
			continue
		}
		if d == blanks {
			cells = joinWords(cells, line, len(first.cells))
		}
		r := newRecord(cells)
		isRemark := bytes.Contains(line, []byte(": ")) || bytes.IndexByte(line, '=') >= 0
		if len(cells) == len(first.cells) && r.count[textCell] > 0 && r.count[numberCell] == 0 && !isRemark {
			r.text = line
			return r
		}
	}
	return record{}
}

// alignNames returns the header's cells, one for each column if it can.
func (s sample) alignNames(header record, data []record) [][]byte {
	names := header.cells
	if s.delimiter == blanks {
		names = joinWords(names, header.text, s.width)
	}
	if len(names) == s.width-1 && s.hasRowNames(data) {
		return append([][]byte{nil}, names...)
	}
	return names
}

// joinWords rejoins names such as "Time (s)" that splitting at blanks broke up,
// if that leaves the given number of them.
func joinWords(words [][]byte, line []byte, width int) [][]byte {
	if len(words) <= width {
		return words
	}
	var byGaps, byUnits [][]byte
	for name := range bytes.SplitSeq(bytes.ReplaceAll(line, []byte("\t"), []byte("  ")), []byte("  ")) {
		if name = content(trim(name)); len(name) > 0 {
			byGaps = append(byGaps, name)
		}
	}
	for _, word := range words {
		if n := len(byUnits); n > 0 && isBracketed(word) {
			byUnits[n-1] = slices.Concat(byUnits[n-1], []byte(" "), word)
		} else {
			byUnits = append(byUnits, word)
		}
	}
	switch width {
	case len(byGaps):
		return byGaps
	case len(byUnits):
		return byUnits
	}
	return words
}

// hasRowNames reports whether the records start with distinct names, for which
// R's write.table puts no cell in the header.
func (s sample) hasRowNames(data []record) bool {
	seen := make(map[string]bool)
	lastFilled := false
	for _, r := range data {
		// Between commas, a bare integer could be half of a number such as 1,5.
		name := r.cells[0]
		isName := r.text[0] == '"' || r.kinds[0] == textCell || isInteger(name) && s.delimiter != ','
		if len(r.cells) != s.width || !isName || seen[string(name)] || s.splitsTime(r) {
			return false
		}
		seen[string(name)] = true
		lastFilled = lastFilled || r.kinds[s.width-1] != emptyCell
	}
	return lastFilled
}

// splitsTime reports whether blanks have cut a date in r from its time.
func (s sample) splitsTime(r record) bool {
	for i := 1; i < len(r.cells) && s.delimiter == blanks; i++ {
		date, isDate := parseStamp(r.cells[i-1])
		clock, isTime := parseStamp(r.cells[i])
		if isDate && isTime && date.traits&clockOnly == 0 && clock.traits&clockOnly != 0 {
			return true
		}
	}
	return false
}

// respellComments turns the lines at the top that start with "% ", as MATLAB's and COMSOL's do, into comments. One with a delimiter may be a header, if it stands alone.
func respellComments(head []byte) {
	var starts []int
	for i := 0; bytes.HasPrefix(head[i:], []byte("% ")); i = endOfLine(head, i) + 1 {
		starts = append(starts, i)
	}
	if len(starts) == 1 && bytes.ContainsAny(head[:endOfLine(head, 0)], ",;|\t") {
		return
	}
	for _, i := range starts {
		head[i] = '#'
	}
}
