package table

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/rank"
)

// People put means and standard deviations under their data, by any name. Such rows are known by what they hold.

// A digest has what the statistics of some numbers need.
type digest struct {
	numbers          []float64
	n, mean, squares float64
}

func digestOf(numbers []float64) digest {
	d := digest{numbers: numbers}
	var origin, sum, squares float64
	if first := slices.IndexFunc(numbers, func(v float64) bool { return !math.IsNaN(v) }); first >= 0 {
		origin = numbers[first]
	}
	var buffer [512]float64
	for part := range slices.Chunk(numbers, len(buffer)) {
		shifted := buffer[:len(part)]
		kernel.Affine(shifted, part, 1, -origin)
		if math.IsNaN(kernel.Sum(shifted)) {
			shifted = slices.DeleteFunc(shifted, math.IsNaN)
		}
		d.n, sum, squares = d.n+float64(len(shifted)), sum+kernel.Sum(shifted), squares+kernel.Dot(shifted, shifted)
	}
	if d.n > 0 {
		d.mean, d.squares = origin+sum/d.n, max(squares-sum*sum/d.n, 0)
	}
	return d
}

// grown returns the digest of numbers, which are those of d and one more.
func (d digest) grown(numbers []float64) digest {
	if v := numbers[len(numbers)-1]; !math.IsNaN(v) {
		gap := v - d.mean
		d.n++
		d.mean += gap / d.n
		d.squares += gap * (v - d.mean)
	}
	d.numbers = numbers
	return d
}

func (d digest) sd() float64 { return math.Sqrt(d.squares / (d.n - 1)) }

func (d digest) sum() float64 { return d.mean * d.n }

// present returns a copy of the numbers that are not missing.
func (d digest) present() []float64 { return slices.DeleteFunc(slices.Clone(d.numbers), math.IsNaN) }

type statistic func(digest) float64

// No row of data is likely to hold a moment. It may well hold one of the companions, which therefore prove nothing.
var (
	moments = []statistic{
		func(d digest) float64 { return d.mean },
		digest.sum,
		digest.sd,
		func(d digest) float64 { return math.Sqrt(d.squares / d.n) },
		func(d digest) float64 { return d.sd() / math.Sqrt(d.n) },
		func(d digest) float64 { return d.squares / (d.n - 1) },
	}
	companions = []statistic{
		func(d digest) float64 { return d.n },
		func(d digest) float64 { return slices.Min(d.present()) },
		func(d digest) float64 { return rank.Median(d.present()) },
		func(d digest) float64 { return slices.Max(d.present()) },
	}
)

// A footing is the columns of numbers, cut into the data and the rows below that may summarise them.
type footing struct {
	columns [][]float64
	rows    int
	// unlikely is the chance below which a match is no accident.
	unlikely float64
	// digests are made as they are needed, since the first column nearly always settles the matter.
	digests []digest
}

func (f *footing) digest(col int) digest {
	if col == len(f.digests) {
		f.digests = append(f.digests, digestOf(f.columns[col][:f.rows]))
	}
	return f.digests[col]
}

func (f *footing) addRow() {
	f.rows++
	for col, d := range f.digests {
		f.digests[col] = d.grown(f.columns[col][:f.rows])
	}
}

// isDesigned reports whether the numbers look like the levels of an experiment, whose mean is a likely level too.
func (d digest) isDesigned() bool {
	const fewLevels, rounding = 5, 1e-3
	levels := slices.Compact(slices.Sorted(slices.Values(d.present())))
	if len(levels) <= fewLevels {
		return true
	}
	for i, level := range levels {
		if math.Abs(level+levels[len(levels)-1-i]-2*d.mean) > rounding*d.sd() {
			return false
		}
	}
	return true
}

// couldBeCentre reports whether the rows below the data may be the centre runs of a design, whose responses met their means by chance.
func (f *footing) couldBeCentre() bool {
	measured := footing{rows: f.rows, unlikely: f.unlikely}
	for col, numbers := range f.columns {
		if !f.digest(col).isDesigned() {
			measured.columns = append(measured.columns, numbers)
		}
	}
	for row := f.rows; row < len(f.columns[0]); row++ {
		if math.IsNaN(f.chance(row, moments[:1])) {
			return false
		}
	}
	return measured.columns == nil || !measured.isSummary()
}

// chance returns how likely data would be to come as near to one statistic in every column as a row does, or NaN if it is near none.
func (f *footing) chance(row int, statistics []statistic) float64 {
	const rounding = 1e-12
next:
	for _, of := range statistics {
		chance := 1.0
		for col, numbers := range f.columns {
			d, v := f.digest(col), numbers[row]
			if math.IsNaN(v) || d.n < 2 {
				continue
			}
			place := max(lastPlace(v), rounding*math.Abs(v))
			if !(math.Abs(v-of(d)) <= place/2+rounding*math.Abs(v)) {
				continue next
			}
			chance *= min(max(place, roundness(v))/d.sd(), 1)
		}
		return chance
	}
	return math.NaN()
}

// lastPlace returns the unit of a number's last decimal, and 1 for a whole number.
func lastPlace(v float64) float64 {
	_, decimals, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
	return math.Pow10(-len(decimals))
}

// roundness returns the greatest power of 10 that divides a number of whole thousands, whose zeros show its units and no accuracy; or 0.
func roundness(v float64) float64 {
	digits := strconv.FormatFloat(v, 'f', -1, 64)
	if !strings.HasSuffix(digits, "000") || strings.Contains(digits, ".") {
		return 0
	}
	return math.Pow10(len(digits) - len(strings.TrimRight(digits, "0")))
}

// repeatsData reports whether a row is the same as one of the data.
func (f *footing) repeatsData(row int) bool {
	for earlier := range f.rows {
		if !slices.ContainsFunc(f.columns, func(numbers []float64) bool { return numbers[earlier] != numbers[row] }) {
			return true
		}
	}
	return false
}

// isSummary reports whether all the rows below the data are statistics of them, beyond what chance would do.
func (f *footing) isSummary() bool {
	together := 1.0
	var others []int
	for row := f.rows; row < len(f.columns[0]); row++ {
		if chance := f.chance(row, moments); math.IsNaN(chance) {
			others = append(others, row)
		} else if !f.repeatsData(row) {
			together *= chance
		}
	}
	return together < f.unlikely && !slices.ContainsFunc(others, func(row int) bool { return math.IsNaN(f.chance(row, companions)) })
}

// dropSummaries leaves out the last rows if they summarise the others. The labels are the first cells of the last two.
func (t *Table) dropSummaries(labels [2]string) error {
	const mostSummaries, fewestRows = 10, 3
	const unlikely, unlikelyIfNamed = 1e-4, 0.5
	label := strings.ToLower(strings.TrimRight(labels[1], ":."))
	isOrdinary := labels[0] == labels[1] || strings.ContainsAny(label, "0123456789")
	isNamed := slices.Contains(meanLabels, label) && !isOrdinary
	f := footing{rows: max(t.rows-mostSummaries, fewestRows), unlikely: unlikely}
	if isNamed {
		f.unlikely = unlikelyIfNamed
	}
	for _, c := range t.columns {
		if c.numbers != nil && c.axis.Unit == 0 {
			f.columns = append(f.columns, c.numbers)
		}
	}
	for f.columns != nil && f.rows < t.rows && !f.isSummary() {
		f.addRow()
	}
	switch {
	case f.columns == nil || f.rows >= t.rows:
		if slices.Contains(companionLabels, label) && !isOrdinary && f.endsInCompanion(mostSummaries) {
			return &lineError{t.Line(t.rows - 1), errSummary}
		}
		if slices.Contains(totalLabels, label) && slices.ContainsFunc(f.columns, endsInSum) {
			return &lineError{t.Line(t.rows - 1), errors.New("this row totals the others; delete it, or start it with # and a space")}
		}
	case isNamed || !f.couldBeCentre():
		for row := f.rows; row < t.rows; row++ {
			t.summaries = append(t.summaries, t.Line(row))
		}
		*t = *t.firstRows(f.rows)
	case !isOrdinary:
		return &lineError{t.Line(t.rows - 1), errors.New("this row could be data, or the mean of the others; move it higher up if it is data, and else delete it")}
	}
	return nil
}

// refuseSummary is for the last block of a table, against which alone a row that is named like one cannot be checked.
func (t *Table) refuseSummary(labels [2]string) error {
	label := strings.ToLower(strings.TrimRight(labels[1], ":."))
	if labels[0] != labels[1] && slices.Contains(slices.Concat(meanLabels, totalLabels, companionLabels), label) {
		return &lineError{t.Line(t.rows - 1), errSummary}
	}
	return nil
}

var (
	totalLabels = []string{"total", "totals", "grand total", "sum"}
	meanLabels  = []string{"mean", "means", "average", "avg"}
	// No row that is named so is left out unasked, since it may hold its statistic by chance.
	companionLabels = []string{"min", "minimum", "max", "maximum", "median", "count", "n"}
)

var errSummary = errors.New("this row seems to sum up the others; delete it and any like it, or start each with # and a space")

// endsInCompanion reports whether the last row holds one, of the rows above a footer of up to so many.
func (f *footing) endsInCompanion(longest int) bool {
	if f.columns == nil {
		return false
	}
	last := len(f.columns[0]) - 1
	for rows := max(last+1-longest, 2); rows <= last; rows++ {
		if above := (footing{columns: f.columns, rows: rows}); !math.IsNaN(above.chance(last, companions)) {
			return true
		}
	}
	return false
}

// endsInSum reports whether the last number is about the sum of the others.
func endsInSum(numbers []float64) bool {
	const rounding = 1e-3
	n := len(numbers) - 1
	if n < 2 {
		return false
	}
	sum := digestOf(numbers[:n]).sum()
	return math.Abs(sum-numbers[n]) < rounding*math.Abs(sum)
}

// Summaries returns the lines that were left out because they hold the mean, the sum or other statistics of the rows above.
func (t *Table) Summaries() []int { return slices.Clip(t.summaries) }

func (t *Table) firstRows(n int) *Table {
	rows := make([]int, n)
	for row := range rows {
		rows[row] = row
	}
	return t.Subset(rows)
}

// isCalledMean reports whether the first cell of the record at text[i:] says so.
func (d delimiter) isCalledMean(text []byte, i int) bool {
	if first := text[i] | ' '; first != 'm' && first != 'a' && first != '"' {
		return false
	}
	raw, _, _ := d.cell(text, i)
	label := bytes.TrimRight(content(raw), ":.")
	return slices.ContainsFunc(meanLabels, func(mean string) bool { return len(mean) == len(label) && strings.EqualFold(mean, string(label)) })
}

// refuseMeans names the first of some lines that is still a row, unless most rows are called so.
func (t *Table) refuseMeans(lines []int) error {
	if len(lines) == 0 || 2*len(lines) > t.rows || lines[0] > t.Line(t.rows-1) {
		return nil
	}
	return &lineError{lines[0], errSummary}
}
