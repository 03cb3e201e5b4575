package table

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/langevin/langevin/internal/memory"
)

// Labels is a column of categories.
type Labels struct {
	// Levels holds the distinct cells as written, but trimmed: "1.1" and "1.10"
	// differ. They are in numeric order if all are numbers, and otherwise in
	// order of first appearance.
	Levels []string
	// Codes holds each row's index in Levels, or -1 if its cell is missing.
	Codes []int32
}

const missingCode = -1

// isMissingLabel is stricter than isMissingNumber: "none" and "-" are categories.
func isMissingLabel(s string) bool {
	switch s {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", `\N`:
		return true
	}
	return false
}

// tidy gives one spelling to texts that look the same.
func tidy(s string) string {
	return norm.NFC.String(strings.ReplaceAll(strings.TrimFunc(s, isPadding), noBreakSpace, " "))
}

// A dictionary numbers texts in order of first appearance.
type dictionary struct {
	texts []string
	codes map[string]int32
	grown int64 // bytes, since checkRoom
}

// levelSize is about how many bytes a level takes besides its text, in a dictionary or while it is sorted.
const levelSize = 64

// checkRoom fails if the dictionary has outgrown the memory. Call it every so often.
func (d *dictionary) checkRoom() error {
	grown := d.grown
	d.grown = 0
	// The list of texts must not move between calls, since that is a large step.
	return cmp.Or(memory.Require(grown), memory.Grow(&d.texts, min(len(d.texts), 1<<16)))
}

func (d *dictionary) code(text string) int32 {
	code, ok := d.codes[text]
	if !ok {
		if d.codes == nil {
			d.codes = make(map[string]int32)
		}
		code = int32(len(d.texts))
		d.texts, d.codes[text] = append(d.texts, text), code
		d.grown += int64(len(text)) + 4*levelSize // a map grows in bursts
	}
	return code
}

// codeBytes is like code, and allocates only for a new text.
func (d *dictionary) codeBytes(text []byte) int32 {
	if code, ok := d.codes[string(text)]; ok {
		return code
	}
	return d.code(string(text))
}

// A cellDictionary finds most cells that it has met by their two ends, which is far quicker than a map.
type cellDictionary struct {
	dictionary
	recent []recentCell
}

type recentCell struct {
	head, tail   uint64
	length, code int32
}

const recentBits = 10

// reset empties the dictionary for up to so many cells.
func (d *cellDictionary) reset(cells int) {
	d.texts = d.texts[:0]
	clear(d.codes)
	clear(d.recent)
	if d.recent == nil && cells > 1<<recentBits {
		d.recent = make([]recentCell, 1<<recentBits)
	}
}

func (d *cellDictionary) codeOf(cell []byte) int32 {
	const word, golden = 8, 0x9e3779b97f4a7c15
	if len(cell) == 0 || len(cell) > 2*word || cap(cell) < word || d.recent == nil {
		return d.codeBytes(cell)
	}
	head := binary.LittleEndian.Uint64(cell[:word]) << (8 * max(word-len(cell), 0))
	tail := head
	if len(cell) > word {
		tail = binary.LittleEndian.Uint64(cell[len(cell)-word:])
	}
	r := &d.recent[(head*golden^tail)*golden>>(64-recentBits)]
	if r.head != head || r.tail != tail || int(r.length) != len(cell) {
		*r = recentCell{head, tail, int32(len(cell)), d.codeBytes(cell)}
	}
	return r.code
}

// level returns the code of the label that a cell stands for.
func (d *dictionary) level(cell string) int32 {
	if cell = tidy(cell); isMissingLabel(cell) {
		return missingCode
	}
	return d.code(cell)
}

func labelsOfText(cells []string, isVerbatim bool) (*Labels, error) {
	var levels dictionary
	codes := make([]int32, len(cells))
	known := map[string]int32{} // a few cells as they stand, which saves tidying them again
	for i, cell := range cells {
		code, isKnown := known[cell]
		if !isKnown {
			if code = levels.level(cell); code == missingCode && isVerbatim && tidy(cell) != "" {
				code = levels.code(tidy(cell))
			}
			if len(known) < mostCombinations {
				known[cell] = code
			}
		}
		codes[i] = code
	}
	return newLabels(levels.texts, codes, assumedPoint)
}

func labelsOfNumbers(numbers []float64) (Labels, error) {
	var levels dictionary
	known := make(map[float64]int32)
	codes, err := memory.Make[int32](len(numbers))
	if err != nil {
		return Labels{}, err
	}
	for i, v := range numbers {
		code, ok := known[v]
		if math.IsNaN(v) {
			code = missingCode
		} else if !ok {
			code = levels.code(formatLevel(v))
			known[v] = code
			if err := levels.checkRoom(); err != nil {
				return Labels{}, err
			}
		}
		codes[i] = code
	}
	values := make([]float64, len(known))
	for v, code := range known {
		values[code] = v
	}
	l := Labels{levels.texts, codes}
	l.sort(values)
	return l, nil
}

func formatLevel(v float64) string {
	switch {
	case v == 0:
		return "0" // also for -0
	case math.Abs(v) < 1e-4:
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// newLabels puts the levels in numeric order if all are numbers.
func newLabels(levels []string, codes []int32, n notation) (*Labels, error) {
	if err := memory.Require(levelSize * int64(len(levels))); err != nil {
		return nil, err
	}
	l := &Labels{levels, codes}
	if values, isNumber := l.values(n); !slices.Contains(isNumber, false) && !slices.ContainsFunc(values, math.IsNaN) {
		l.sort(values)
	}
	return l, nil
}

// values reads each level as a number.
func (l *Labels) values(n notation) (values []float64, isNumber []bool) {
	values, isNumber = make([]float64, len(l.Levels)), make([]bool, len(l.Levels))
	for i, level := range l.Levels {
		values[i], isNumber[i] = n.parse([]byte(level))
	}
	return values, isNumber
}

// sort orders the levels by their values.
func (l *Labels) sort(values []float64) {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		if values[i] != values[j] {
			return cmp.Compare(values[i], values[j])
		}
		return strings.Compare(l.Levels[i], l.Levels[j]) // long ids can round to one value
	})
	l.keep(order)
}

// keep renumbers the labels so that the given levels remain, in that order.
func (l *Labels) keep(levels []int) {
	renumbered := make([]int32, len(l.Levels))
	for code, old := range levels {
		renumbered[old] = int32(code)
	}
	for i, code := range l.Codes {
		if code != missingCode {
			l.Codes[i] = renumbered[code]
		}
	}
	l.Levels = gather(l.Levels, levels)
}

// subset takes time for its own rows alone, since a table may be cut into as many parts as it has levels.
func (l *Labels) subset(rows []int) *Labels {
	const levelsPerRow = 16 // past which it is quicker to sort
	sub := &Labels{l.Levels, gather(l.Codes, rows)}
	if len(l.Levels) > levelsPerRow*len(rows) {
		sub.dropMostLevels()
		return sub
	}
	occurs := make([]bool, len(l.Levels))
	var levels []int
	for _, code := range sub.Codes {
		if code != missingCode && !occurs[code] {
			occurs[code], levels = true, append(levels, int(code))
		}
	}
	slices.Sort(levels)
	sub.keep(levels)
	return sub
}

// dropMostLevels keeps those that occur.
func (l *Labels) dropMostLevels() {
	used := slices.Compact(slices.Sorted(slices.Values(l.Codes)))
	used = slices.DeleteFunc(used, func(code int32) bool { return code == missingCode })
	for i, code := range l.Codes {
		if place, found := slices.BinarySearch(used, code); found {
			l.Codes[i] = int32(place)
		}
	}
	levels := make([]string, len(used))
	for place, code := range used {
		levels[place] = l.Levels[code]
	}
	l.Levels = levels
}
