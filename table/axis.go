package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A TimeAxis says how the dates or times of a column became numbers: each is
// the count of Units since Origin. Times of day and durations are taken to
// start at the zero [time.Time].
//
// As text, and so in JSON, it is written like "days since 2020-03-01".
type TimeAxis struct {
	Origin time.Time
	Unit   time.Duration
}

type namedUnit struct {
	name string
	size time.Duration
}

var timeUnits = [...]namedUnit{{"days", day}, {"hours", time.Hour}, {"minutes", time.Minute}, {"seconds", time.Second}}

// String returns the unit and the origin, as in "minutes since 09:30:00".
func (a TimeAxis) String() string {
	unit := a.Unit.String()
	if i := slices.IndexFunc(timeUnits[:], func(u namedUnit) bool { return u.size == a.Unit }); i >= 0 {
		unit = timeUnits[i].name
	}
	return unit + " since " + formatTime(a.Origin)
}

// Format writes the time that a number stands for, to a microsecond: as RFC 3339 has it or, with no date, like 36:00:00.
func (a TimeAxis) Format(count float64) string {
	seconds, fraction := math.Modf(count * a.Unit.Seconds())
	t := time.Unix(a.Origin.Unix()+int64(seconds), int64(a.Origin.Nanosecond())+int64(fraction*1e9)).UTC().Round(time.Microsecond)
	if isClock(a.Origin) {
		return formatTime(t)
	}
	return t.Format(time.RFC3339Nano)
}

// MarshalText returns the same as String.
func (a TimeAxis) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (a *TimeAxis) UnmarshalText(text []byte) error {
	name, origin, _ := strings.Cut(string(text), " since ")
	unit, _ := time.ParseDuration(name)
	if i := slices.IndexFunc(timeUnits[:], func(u namedUnit) bool { return u.name == name }); i >= 0 {
		unit = timeUnits[i].size
	}
	s, ok := parseStamp([]byte(origin))
	if !ok || unit <= 0 || s.traits&(clockOnly|yearFirst) == 0 {
		return fmt.Errorf(`%s is not a time axis such as "days since 2020-03-01"`, excerpt(text))
	}
	*a = TimeAxis{s.time(), unit}
	return nil
}

// Axis reports whether the numbers of a column stand for dates or times, and how.
func (t *Table) Axis(col int) (TimeAxis, bool) {
	if col < 0 || col >= len(t.columns) {
		return TimeAxis{}, false
	}
	axis := t.columns[col].axis
	return axis, axis.Unit != 0
}

// A DateOrder says how to read a date such as 03/04/2020. The zero value takes
// the order from the column's other dates, and refuses to guess.
type DateOrder uint8

// The orders of day and month.
const (
	DayFirst DateOrder = iota + 1
	MonthFirst
)

// isClock reports whether t stands for a time of day or a duration.
func isClock(t time.Time) bool { return t.Year() < firstYear }

// formatTime writes t in the shortest ISO 8601 form that parseStamp reads back.
func formatTime(t time.Time) string {
	if isClock(t) {
		sign, elapsed := "", t.Sub(time.Time{})
		if elapsed < 0 {
			sign, elapsed = "-", -elapsed
		}
		return fmt.Sprintf("%s%02d:%s", sign, elapsed/time.Hour, time.Time{}.Add(elapsed).Format("04:05.999999999"))
	}
	if _, offset := t.Zone(); offset != 0 && offset%60 == 0 {
		return t.Format("2006-01-02 15:04:05.999999999-07:00")
	}
	return strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}
