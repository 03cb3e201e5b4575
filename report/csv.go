package report

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/langevin/langevin/fit"
)

// asText keeps a spreadsheet from reading a user's text as a formula.
func asText(text string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// appendExactly appends a number that round-trips, or nothing if there is none.
func appendExactly(text []byte, v float64) []byte {
	if !fit.Number(v).Exists() {
		return text
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

func exactly(v float64) string { return string(appendExactly(nil, v)) }

// CSV writes a tidy table of r: a line for each parameter and definition, of each group if it has any.
func CSV(w io.Writer, r *fit.Result) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var text fieldWriter
	var line, tail []byte
	for _, name := range tidyHead(r) {
		line = append(text.append(line, name), ',')
	}
	line[len(line)-1] = '\n'
	out.Write(line)
	for g := range tidyResults(r) {
		tail = strconv.AppendInt(tail[:0], int64(g.Rows), 10)
		for _, v := range tidyStatistics(g) {
			tail = appendExactly(append(tail, ','), float64(v))
		}
		tail = text.append(append(tail, ','), statusOf(g))
		tail = append(text.append(append(tail, ','), notesOf(g)), '\n')
		for p := range tidyParameters(g) {
			line = line[:0]
			if r.HasGroups() {
				line = append(text.append(line, g.Group), ',')
			}
			line = append(text.append(line, p.Name), ',')
			for _, v := range tidyEstimates(p) {
				line = append(appendExactly(line, float64(v)), ',')
			}
			out.Write(line)
			out.Write(tail)
		}
	}
	return out.Flush()
}

// A fieldWriter leaves the quoting of text to package csv, where it may need any.
type fieldWriter struct {
	buffer bytes.Buffer
	csv    *csv.Writer
}

func (f *fieldWriter) append(line []byte, text string) []byte {
	isPlain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }
	if strings.TrimLeftFunc(text, isPlain) == "" {
		return append(line, text...)
	}
	if f.csv == nil {
		f.csv = csv.NewWriter(&f.buffer)
	}
	f.buffer.Reset()
	f.csv.Write([]string{asText(text)})
	f.csv.Flush()
	return append(line, f.buffer.Bytes()[:f.buffer.Len()-1]...)
}
