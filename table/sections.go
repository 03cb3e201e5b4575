package table

import (
	"bytes"
	"fmt"
	"regexp"
)

// A spectrum's file has one column of counts, among sections of settings that are also bare numbers.

// markPattern matches a line such as $ROI:, [Notes] or <<END>>.
const markPattern = `(?m)^(\$\w+:|\[[^\]\n]+\]|<<[^>\n]+>>)[ \t,;]*`

var (
	sectionMark = regexp.MustCompile(markPattern + `$`)
	threeCounts = regexp.MustCompile(`(?m)(^ *\d+ *\n){3}`)
	// countsHeading may end with the first and the last channel.
	countsHeading = regexp.MustCompile(markPattern + `\n(?: *(\d+) +\d+ *\n)?\z`)
)

// startOfCounts returns the offset of a spectrum's, in a text that starts on the given line, or else 0.
func (r *reader) startOfCounts(text []byte, line int) (int, error) {
	if _, err := r.Select([]string{positionalName(0)}); err != nil || r.Header > 0 {
		return 0, nil
	}
	counts := threeCounts.FindIndex(text)
	if counts == nil {
		return 0, nil
	}
	above := text[:counts[0]]
	heading := countsHeading.FindSubmatch(above)
	if heading == nil || bytes.Count(above, heading[1]) > 1 || countLines(above) > countLines(text[len(above):]) {
		return 0, nil
	}
	if first := heading[2]; first != nil && string(first) != "0" {
		return 0, &lineError{line - 1 + countLines(above),
			fmt.Errorf("the channels start at %s, but $0 counts from 0; give this line as Options.Skip, and write $0 + %[1]s", first)}
	}
	return len(above), nil
}

// startOfSections returns the offset of those below a column of counts that ends at an offset, or else the text's length.
// Their marks are in the style of the whole file's first.
func startOfSections(whole, text []byte, end int) int {
	marks, below := sectionMark.FindAll(whole, 2), sectionMark.FindIndex(text[end:])
	if len(marks) < 2 || below == nil || text[end+below[0]] != marks[0][0] {
		return len(text)
	}
	return end + below[0]
}
