package table

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isUnits reports whether a record is a row of units or a rule: it has no
// number, and at least half of what it has in numeric columns looks like units.
func isUnits(r record, numeric []bool) bool {
	if r.count[numberCell] > 0 {
		return false
	}
	if !slices.ContainsFunc(r.cells, func(cell []byte) bool { return !isRule(cell) }) {
		return true
	}
	units, others := 0, 0
	for col, cell := range r.cells {
		switch {
		case r.kinds[col] != textCell || col < len(numeric) && !numeric[col]:
		case isUnit(cell):
			units++
		default:
			others++
		}
	}
	return units >= max(1, others)
}

func isRule(cell []byte) bool { return len(bytes.Trim(cell, "-=:")) == 0 }

func isBracketed(cell []byte) bool {
	n := len(cell)
	return n >= 2 && (cell[0] == '(' && cell[n-1] == ')' || cell[0] == '[' && cell[n-1] == ']')
}

func isUnit(cell []byte) bool {
	const (
		prefixes = "pnumcdhkMG"
		symbols  = " m g s A K V W J N M L l Hz Pa eV mol bar Wh Ohm ohm rad "
		words    = " h hr min sec d yr C F degC degF deg dB rpm ppm ppb psi atm Torr in ft lb au a.u. AU mag" +
			" count counts cps unit units USD EUR GBP seconds minutes hours days years meters metres volts degrees percent "
	)
	listed := func(list string, unit []byte) bool { return strings.Contains(list, " "+string(unit)+" ") }
	switch {
	case isBracketed(cell), isRule(cell):
		return true
	case len(cell) > 12, bytes.ContainsAny(cell, " (#"):
		return false
	case !utf8.Valid(cell): // in a cell so short, such a byte is mostly µ or °
		return len(cell) <= len("µg/mL")
	case bytes.ContainsAny(cell, "0123456789"): // as in m/s2 and 1/s, but not $5 or 1/2/2020
		return bytes.ContainsAny(cell, "/^") && bytes.ContainsFunc(cell, unicode.IsLetter)
	}
	return bytes.ContainsAny(cell, "/%°^µμΩÅ²³$€£") ||
		listed(symbols, cell) || listed(words, cell) ||
		strings.IndexByte(prefixes, cell[0]) >= 0 && listed(symbols, cell[1:])
}
