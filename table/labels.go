package table

import (
	"cmp"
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

// level returns the code of the label that a cell stands for.
func (d *dictionary) level(cell string) int32 {
	if cell = tidy(cell); isMissingLabel(cell) {
		return missingCode
	}
	return d.code(cell)
}

func labelsOfText(cells []string) (*Labels, error) {
	var levels dictionary
	codes := make([]int32, len(cells))
	for i, cell := range cells {
		codes[i] = levels.level(cell)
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

func (l *Labels) subset(rows []int) *Labels {
	sub := &Labels{l.Levels, gather(l.Codes, rows)}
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
