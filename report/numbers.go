package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/langevin/langevin/fit"
)

// digits writes a number to so many significant digits, with an exponent only if it is very large or small.
func digits(n fit.Number, count int) string {
	v := float64(n)
	switch {
	case !n.Exists():
		return "none"
	case v == 0:
		return "0"
	case math.Abs(v) < 1e-4 || math.Abs(v) >= math.Pow10(max(count, 7)):
		return strconv.FormatFloat(v, 'e', count-1, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', count-1, 64), 64)
	return strconv.FormatFloat(rounded, 'f', max(count-1-magnitude(rounded), 0), 64)
}

func magnitude(v float64) int { return int(math.Floor(math.Log10(math.Abs(v)) + 1e-12)) }

// beside writes a number to the second digit of its standard error, but to no fewer than least digits.
func beside(n, stderr fit.Number, least int) string {
	const most = 15
	if n == 0 || !n.Exists() || stderr == 0 {
		return digits(n, most)
	}
	return digits(n, min(max(magnitude(float64(n))-magnitude(float64(stderr))+2, least), most))
}

// digitsBelowOne is how many digits show that a number such as R² is not quite 1.
func digitsBelowOne(n fit.Number) int {
	if !(n < 1) {
		return 4
	}
	return min(max(1-magnitude(float64(1-n)), 4), 12)
}

func duration(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%s ms", digits(fit.Number(1000*seconds), 2))
	}
	return fmt.Sprintf("%.1f s", seconds)
}
