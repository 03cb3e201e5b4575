package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A notation is what is known of a column's decimal mark.
type notation uint8

const (
	assumedPoint notation = iota // nothing settles it: 1.234 is a fraction, 1,234 is refused
	unknownMark                  // nothing settles it, and semicolons hint at commas: both are refused
	decimalPoint
	decimalComma
)

var errAmbiguous = errors.New("could have a decimal mark or a thousands separator; say which is the decimal mark with Options.Decimal = '.' or Options.Decimal = ','")

// notationFor returns the notation that [Options.Decimal] gives.
func notationFor(decimal rune) notation {
	switch decimal {
	case '.':
		return decimalPoint
	case ',':
		return decimalComma
	}
	return assumedPoint
}

// mark returns the decimal mark with which plain numbers need no second look.
func (n notation) mark() byte {
	switch n {
	case decimalComma:
		return ','
	case unknownMark:
		return '\r' // never left in a chunk, so no fraction passes
	}
	return '.'
}

// parse reads a trimmed cell as a number, or as NaN if it is missing.
func (n notation) parse(cell []byte) (float64, bool) {
	if v, ok := parseWord(cell); ok {
		return v, true
	}
	switch n {
	case decimalPoint, decimalComma:
		return parseNumber(cell, n.mark())
	case assumedPoint:
		v, ok := parseNumber(cell, '.')
		return v, ok && !(bytes.IndexByte(cell, ',') >= 0 && isAmbiguous(cell))
	}
	v, ok := parseNumber(cell, '.')
	if !ok {
		return parseNumber(cell, ',')
	}
	return v, !isAmbiguous(cell)
}

// explain says why parse refused a cell.
func (n notation) explain(cell []byte) error {
	cause := errors.New("is not a number")
	switch shown := notationOf(cell); {
	case isAmbiguous(cell):
		cause = errAmbiguous
	case shown == decimalComma:
		cause = errors.New("is not a number with a decimal point; for decimal commas use Options.Decimal = ','")
	case shown == decimalPoint:
		cause = errors.New("is not a number with a decimal comma; for decimal points use Options.Decimal = '.' or correct it")
	case isInfinity(cell):
		cause = errors.New("is not a finite number")
	case !utf8.Valid(cell):
		cause = errors.New("is not a number, nor text in UTF-8; name the file's encoding with Options.Encoding")
	case isLimit(cell):
		cause = errors.New("is a limit, not a number; keep the limit here, mark such rows with 1 in another column, and write y ~ left_censored(normal(…, s), that column), or right_censored")
	}
	return fmt.Errorf("%s %w", excerpt(cell), cause)
}

// isLimit reports whether a cell is such as <0.05.
func isLimit(cell []byte) bool {
	return len(cell) > 1 && (cell[0] == '<' || cell[0] == '>') && kindOf(trim(cell[1:])) == numberCell
}

// asLabels adds, to the complaint about a column's first cell, how a model uses a column of text.
func asLabels(err error, name string, cell []byte) error {
	if first, _ := utf8.DecodeRune(cell); !unicode.IsLetter(first) || isInfinity(cell) {
		return err
	}
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		name = "`" + name + "`"
	}
	return fmt.Errorf("%w; a missing value is written NA, or left empty; if the column holds labels, then to give each a parameter of its own, write b[%s], or for one of them, b*(%[2]s == %s)", err, name, excerpt(cell))
}

// excerpt quotes text for a message.
func excerpt(text []byte) string {
	const limit = 40
	if utf8.RuneCount(text) > limit {
		return fmt.Sprintf("%.*q...", limit, text)
	}
	return fmt.Sprintf("%q", text)
}

// notationOf returns the one decimal mark with which a cell is a number, or
// unknownMark if it is a number with both or with neither.
func notationOf(cell []byte) notation {
	_, withPoint := parseNumber(cell, '.')
	_, withComma := parseNumber(cell, ',')
	switch {
	case withPoint == withComma:
		return unknownMark
	case withPoint:
		return decimalPoint
	}
	return decimalComma
}

// isAmbiguous reports whether a cell's value depends on the decimal mark.
func isAmbiguous(cell []byte) bool {
	p, withPoint := parseNumber(cell, '.')
	c, withComma := parseNumber(cell, ',')
	return withPoint && withComma && p != c
}

// parseNumber reads a whole cell as a number with the given decimal mark. It
// allows thousands separators, a typographic minus, a Fortran exponent and a percentage.
func parseNumber(cell []byte, mark byte) (float64, bool) {
	if v, end, ok := scanFloat(cell, 0, mark); ok && end == len(cell) {
		return v, true
	}
	if number, isPercentage := bytes.CutSuffix(cell, []byte("%")); isPercentage && !bytes.Contains(number, []byte("%")) {
		v, ok := parseNumber(trim(number), mark)
		return v / 100, ok
	}
	plain := make([]byte, 0, 64)
	var separator rune // between thousands
	digits := 0        // in the current group
	whole := true      // before the fraction and the exponent
	for len(cell) > 0 {
		r, size := utf8.DecodeRune(cell)
		cell = cell[size:]
		switch {
		case '0' <= r && r <= '9':
			digits++
		case r == '−' || r == '–':
			r = '-'
		case r == '-' || r == '+':
		case r == rune(mark) || r|0x20 == 'e' || r|0x20 == 'd':
			if whole && separator != 0 && digits != 3 {
				return 0, false
			}
			whole = false
			if r != rune(mark) {
				r = 'e'
			}
		case whole && isThousandsSeparator(r):
			opens := separator == 0 && 1 <= digits && digits <= 3 && plain[len(plain)-digits] != '0'
			if !opens && (r != separator || digits != 3) {
				return 0, false
			}
			separator, digits = r, 0
			continue
		default:
			return 0, false
		}
		plain = append(plain, byte(r))
	}
	v, end, ok := scanFloat(plain, 0, mark)
	if separator != 0 && (whole && digits != 3 || bytes.IndexByte(plain, 'e') >= 0) {
		return 0, false // 1.234e5 has a decimal point, whatever the file says
	}
	return v, ok && end == len(plain)
}

func isThousandsSeparator(r rune) bool {
	switch r {
	case ',', '.', '\'', '’', ' ', '\u00a0', '\u2009', '\u202f':
		return true
	}
	return false
}

// parseWord reads a truth value, or a spelling of a missing number as NaN.
func parseWord(cell []byte) (float64, bool) {
	var buf wordBuffer
	switch word := buf.lower(cell); {
	case string(word) == "true":
		return 1, true
	case string(word) == "false":
		return 0, true
	case string(cell) == "Na": // sodium
		return 0, false
	default:
		return math.NaN(), isMissingNumber(word)
	}
}

func isMissingNumber(word []byte) bool {
	switch string(word) {
	case "", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "nil",
		"missing", `\n`, ".", "?", "-", "--", "---", "–", "—":
		return true
	}
	return false
}

func isInfinity(cell []byte) bool {
	var buf wordBuffer
	word := buf.lower(bytes.TrimLeft(cell, "+-−"))
	return string(word) == "inf" || string(word) == "infinity" || string(word) == "∞"
}

// A wordBuffer is longer than any word that a cell is compared with.
type wordBuffer [12]byte

// lower returns the start of cell with its ASCII letters in lower case.
func (b *wordBuffer) lower(cell []byte) []byte {
	word := b[:copy(b[:], cell)]
	for i, c := range word {
		if 'A' <= c && c <= 'Z' {
			word[i] += 'a' - 'A'
		}
	}
	return word
}
