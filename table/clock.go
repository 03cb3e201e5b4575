package table

import (
	"bytes"
	"time"
)

// A timeScanner takes the pieces of a time from the front of a cell.
type timeScanner struct{ rest []byte }

func (sc *timeScanner) peek() byte {
	if len(sc.rest) == 0 {
		return 0
	}
	return sc.rest[0]
}

func (sc *timeScanner) accept(text string) (found bool) {
	if found = sc.peek() == text[0] && len(sc.rest) >= len(text) && string(sc.rest[:len(text)]) == text; found {
		sc.rest = sc.rest[len(text):]
	}
	return found
}

// number reads up to nine digits.
func (sc *timeScanner) number() (value, digits int) {
	rest := sc.rest
	for ; digits < min(len(rest), 9) && isDigit(rest[digits]); digits++ {
		value = 10*value + int(rest[digits]-'0')
	}
	sc.rest = rest[digits:]
	return value, digits
}

func (sc *timeScanner) letters() []byte {
	start := sc.rest
	for c := sc.peek() | 0x20; 'a' <= c && c <= 'z'; c = sc.peek() | 0x20 {
		sc.rest = sc.rest[1:]
	}
	return start[:len(start)-len(sc.rest)]
}

// acceptWord reads optional space and then one of the words, in any case.
func (sc *timeScanner) acceptWord(words ...string) bool {
	if len(sc.rest) == 0 {
		return false
	}
	ahead := *sc
	_ = ahead.accept(" ") || ahead.accept("\u202f")
	found := ahead.letters()
	for _, word := range words {
		if len(found) == len(word) && bytes.EqualFold(found, []byte(word)) {
			*sc = ahead
			return true
		}
	}
	return false
}

// fraction reads an optional fraction of a second.
func (sc *timeScanner) fraction() time.Duration {
	if len(sc.rest) < 2 || !isDigit(sc.rest[1]) || !sc.accept(".") && !sc.accept(",") {
		return 0
	}
	var fraction time.Duration
	for place := time.Second / 10; isDigit(sc.peek()); place /= 10 {
		fraction, sc.rest = fraction+place*time.Duration(sc.rest[0]-'0'), sc.rest[1:]
	}
	return fraction
}

// sixtieths reads a colon and the minutes or seconds after it.
func (sc *timeScanner) sixtieths() (time.Duration, bool) {
	if !sc.accept(":") {
		return 0, false
	}
	value, digits := sc.number()
	return time.Duration(value), digits == 2 && value < 60
}

// clock reads h:mm or h:mm:ss.fff, with an optional AM or PM.
func (sc *timeScanner) clock() (time.Duration, bool) {
	hours, digits := sc.number()
	minutes, ok := sc.sixtieths()
	if !ok {
		return 0, false
	}
	rest := minutes * time.Minute
	if sc.peek() == ':' {
		var seconds time.Duration
		seconds, ok = sc.sixtieths()
		rest += seconds*time.Second + sc.fraction()
	}
	if sc.acceptWord("am") {
		ok, hours = ok && hours <= 12, hours%12
	} else if sc.acceptWord("pm") {
		ok, hours = ok && hours <= 12, hours%12+12
	}
	return time.Duration(hours)*time.Hour + rest, ok && 1 <= digits && digits <= 6
}

// duration reads a whole cell such as 1:02:03, -0:30 or "2 days 01:02:03".
func (sc *timeScanner) duration() (time.Duration, bool) {
	sign := time.Duration(1)
	if sc.accept("-") {
		sign = -1
	}
	start := *sc
	if days, digits := sc.number(); 1 <= digits && digits <= 4 && sc.acceptWord("day", "days") {
		sc.rest = bytes.TrimLeft(sc.rest, ", +")
		clock, ok := sc.clock()
		return sign*time.Duration(days)*day + clock, ok && len(sc.rest) == 0 && clock < day
	}
	*sc = start
	clock, ok := sc.clock()
	return sign * clock, ok && len(sc.rest) == 0
}

// zone reads an optional Z, UTC or offset such as +01:00, in seconds.
func (sc *timeScanner) zone() (offset int, ok bool) {
	named := sc.acceptWord("z", "utc", "gmt")
	ahead, sign := *sc, 1
	ahead.accept(" ")
	if ahead.accept("-") {
		sign = -1
	} else if !ahead.accept("+") {
		return 0, named
	}
	hours, digits := ahead.number()
	minutes, valid := time.Duration(0), digits == 1 || digits == 2
	if digits == 4 {
		hours, minutes, valid = hours/100, time.Duration(hours%100), hours%100 < 60
	} else if valid && ahead.peek() == ':' {
		minutes, valid = ahead.sixtieths()
	}
	if !valid || hours > 23 {
		return 0, named
	}
	*sc = ahead
	return sign * (3600*hours + 60*int(minutes)), true
}
