package formats

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// A numberKind is what a cell's format says that its number stands for.
type numberKind uint8

const (
	plainNumber numberKind = iota
	date                   // with or without a time
	clock                  // a time of day or a duration
)

// A calendar turns a workbook's serial numbers into dates and times.
type calendar struct {
	kinds    []numberKind // by style
	hasTimes bool
	from1904 bool
}

func newCalendar(book *excelize.File) (c calendar, err error) {
	props, err := book.GetWorkbookProps()
	if err != nil {
		return c, err
	}
	c.from1904 = props.Date1904 != nil && *props.Date1904
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return c, nil
	}
	custom := make(map[int]numberKind)
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = kindOfFormat(format.FormatCode)
		}
	}
	c.kinds = make([]numberKind, len(book.Styles.CellXfs.Xf))
	for i, style := range book.Styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		kind, ok := custom[*style.NumFmtID]
		if !ok {
			kind = kindOfBuiltIn(*style.NumFmtID)
		}
		c.kinds[i], c.hasTimes = kind, c.hasTimes || kind != plainNumber
	}
	return c, nil
}

func (c calendar) kind(style int) numberKind {
	if style < 0 || style >= len(c.kinds) {
		return plainNumber
	}
	return c.kinds[style]
}

// kindOfBuiltIn knows the formats that ECMA-376 numbers, East Asian ones included.
func kindOfBuiltIn(id int) numberKind {
	switch {
	case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47:
		return clock
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return date
	}
	return plainNumber
}

// kindOfFormat reads a format such as yyyy-mm-dd, [h]:mm or 0.0 "days".
func kindOfFormat(format string) numberKind {
	var codes strings.Builder
	for rest := strings.ToLower(format); rest != ""; {
		c := rest[0]
		rest = rest[1:]
		switch c {
		case '"':
			_, rest, _ = strings.Cut(rest, `"`)
		case '\\', '_', '*':
			rest = rest[min(1, len(rest)):]
		case '[': // a colour, a locale, a condition or an elapsed time
			var inside string
			if inside, rest, _ = strings.Cut(rest, "]"); inside != "" && strings.Trim(inside, "hms") == "" {
				return clock
			}
		case '0', '#', '?':
			if !strings.Contains(codes.String(), "s") { // digits, unless they are a fraction of a second
				return plainNumber
			}
		default:
			codes.WriteByte(c)
		}
	}
	beforeHours, _, hasHours := strings.Cut(codes.String(), "h")
	switch codes := codes.String(); {
	case hasHours && !strings.ContainsAny(beforeHours, "ym") && !strings.Contains(codes, "ddd") && !strings.ContainsAny(codes[len(beforeHours):], "yd"):
		return clock // as in d hh:mm, which counts days
	case strings.ContainsAny(codes, "yd"):
		return date
	case strings.ContainsAny(codes, "hs"):
		return clock
	case strings.Contains(codes, "m"):
		return date
	}
	return plainNumber
}

// appendTime writes a count of days in ISO 8601, to Excel's own precision of a millisecond.
func (c calendar) appendTime(text []byte, days float64, kind numberKind) []byte {
	const (
		msPerDay    = 24 * 60 * 60 * 1000
		lastSerial  = 2958466 // the end of 9999
		longestSpan = 10000   // more is a date that shows only its time
	)
	if math.Abs(days) >= lastSerial {
		return strconv.AppendFloat(text, days, 'g', -1, 64)
	}
	ms := int64(math.Round(days * msPerDay))
	if kind == clock && math.Abs(days) < longestSpan {
		if ms < 0 {
			text, ms = append(text, '-'), -ms
		}
		text = fmt.Appendf(text, "%02d:", ms/time.Hour.Milliseconds())
		return time.UnixMilli(ms).UTC().AppendFormat(text, "04:05.999")
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if c.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if 0 < days && days < 60 { // Excel counts a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	layout := "2006-01-02 15:04:05.999"
	if ms%msPerDay == 0 {
		layout = time.DateOnly
	}
	return time.UnixMilli(epoch.UnixMilli()+ms).UTC().AppendFormat(text, layout)
}
