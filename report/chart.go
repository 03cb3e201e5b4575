package report

import (
	"math"
	"slices"
	"strconv"
)

// A chart says what to draw. The figure draws it with gonum/plot, and the page, from its JSON, with uPlot.
type chart struct {
	Title  string  `json:"-"`
	X      axis    `json:"x"`
	Y      axis    `json:"y"`
	Layers []layer `json:"layers"`
	// Below is a strip that shares the x axis.
	Below *chart `json:"below,omitempty"`
}

type axis struct {
	Label string  `json:"label"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Log   bool    `json:"log,omitempty"`
	// Zero is where a logarithmic axis shows the value 0, if it has to.
	Zero float64 `json:"zero,omitempty"`
	// Whole allows only whole numbers as ticks.
	Whole bool `json:"whole,omitempty"`
}

// A layer is one set of marks. Those with a label are in the legend.
type layer struct {
	Mark  mark   `json:"mark"`
	Label string `json:"label,omitempty"`
	Color shade  `json:"color"`
	X     series `json:"x"`
	Y     series `json:"y"`
	// Top is the upper end of a band or of whiskers, whose lower end is Y.
	Top series `json:"top,omitempty"`
	// Lines are those of the file, if the dots are rows.
	Lines []int `json:"lines,omitempty"`
}

type mark string

const (
	dots     mark = "dots"
	line     mark = "line"
	hairline mark = "hairline"
	dashes   mark = "dashes"
	band     mark = "band"
	whiskers mark = "whiskers"
)

// A shade is an opaque colour, 0xRRGGBB.
type shade uint32

const (
	ink   shade = 0x30363d
	grey  shade = 0x8a929b
	white shade = 0xffffff
	blue  shade = 0x0072b2
	red   shade = 0xd55e00
)

// hue returns the colours of Okabe and Ito in turn, which colour-blind readers can tell apart.
func hue(i int) shade {
	hues := [...]shade{blue, red, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x7a5195, 0x666666}
	return hues[i%len(hues)]
}

// RGBA makes a shade a color.Color.
func (s shade) RGBA() (r, g, b, a uint32) {
	return uint32(s>>16) * 0x101, uint32(s>>8&0xff) * 0x101, uint32(s&0xff) * 0x101, 0xffff
}

// tint returns a share of s mixed with white.
func (s shade) tint(share float64) (mixed shade) {
	for shift := 0; shift < 24; shift += 8 {
		mixed |= shade(255-share*float64(255-s>>shift&0xff)) << shift
	}
	return mixed
}

// A series has NaN where there is nothing to draw.
type series []float64

// MarshalJSON writes only the digits that a deep zoom can show.
func (s series) MarshalJSON() ([]byte, error) {
	count := 6
	if low, high := extent(s); low < high {
		count = min(count+magnitude(max(-low, high)/(high-low)+1), 17)
	} else {
		count = -1
	}
	text := []byte{'['}
	for i, v := range s {
		if i > 0 {
			text = append(text, ',')
		}
		if finite(v) {
			text = strconv.AppendFloat(text, v, 'g', count, 64)
		} else {
			text = append(text, "null"...)
		}
	}
	return append(text, ']'), nil
}

// finite leaves room below the largest float64 for an axis's margins.
func finite(v float64) bool { return math.Abs(v) < 1e290 }

// extent returns the least and greatest finite values. If there are none, low exceeds high.
func extent(all ...[]float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, values := range all {
		for _, v := range values {
			if finite(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}

func sortedFinite(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	slices.Sort(sorted)
	return sorted
}

// linearAxis holds the values with a margin, a share of their range.
func linearAxis(label string, margin float64, values ...[]float64) axis {
	low, high := extent(values...)
	if low > high {
		low, high = 0, 0
	}
	pad := margin * (high - low)
	if size := max(-low, high); size < 1e-290 {
		pad = 1
	} else if high-low <= 1e-12*size {
		pad = size / 10
	}
	return axis{Label: label, Min: low - pad, Max: high + pad}
}

// tiny is the least value on a logarithmic axis.
const tiny = 1e-290

// naturalAxis is logarithmic if the values are spread over decades, as doses are, and otherwise linear.
func naturalAxis(label string, margin float64, values []float64) axis {
	sorted := slices.Compact(sortedFinite(values))
	if len(sorted) > 0 && sorted[0] == 0 {
		sorted = sorted[1:]
	}
	n := len(sorted)
	if n < 3 || sorted[0] < tiny || sorted[n-1] < 100*sorted[0] || sorted[(n-1)/2] > sorted[n-1]/10 {
		return linearAxis(label, margin, values)
	}
	return logAxis(label, margin, values)
}

// logAxis holds the values that are above 0, of which there must be one, and has a place apart for 0.
func logAxis(label string, margin float64, values []float64) axis {
	const leastPad = 1.02
	low, high := extent(slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v < tiny }))
	a := axis{Label: label, Log: true}
	if slices.Contains(values, 0) {
		low = math.Pow10(magnitude(low / 4))
		a.Zero = low
	}
	pad := max(math.Pow(min(high/low, 1e100), margin), leastPad)
	a.Min, a.Max = low/pad, high*pad
	return a
}

// place moves zeros to where the axis shows them, and leaves out what it cannot show.
func (a axis) place(values []float64) series {
	placed := slices.Clone(values)
	for i, v := range placed {
		if v == 0 {
			placed[i] = a.Zero
		} else if a.Log && v < 0 {
			placed[i] = math.NaN()
		}
	}
	return placed
}

// share returns how far along the axis v lies, from 0 to 1.
func (a axis) share(v float64) float64 {
	if a.Log {
		return (math.Log(v) - math.Log(a.Min)) / (math.Log(a.Max) - math.Log(a.Min))
	}
	return (v - a.Min) / (a.Max - a.Min)
}

// grid returns count values from low to high that are evenly spaced on the axis.
func (a axis) grid(low, high float64, count int) series {
	values := make(series, count)
	for i := range values {
		t := float64(i) / float64(count-1)
		values[i] = low + t*(high-low)
		if a.Log {
			values[i] = math.Pow(low, 1-t) * math.Pow(high, t)
		}
	}
	return values
}

func (c *chart) add(layers ...layer) { c.Layers = append(c.Layers, layers...) }

// frame sets the y axis to hold every dot, and of the rest what lies near them, so that a pole or a vast band does not flatten the data.
func (c *chart) frame(label string) {
	var data, all [][]float64
	for _, l := range c.Layers {
		all = append(all, l.Y, l.Top)
		if l.Mark == dots {
			data = append(data, l.Y)
		}
	}
	low, high := extent(all...)
	if least, most := extent(data...); least < most {
		low, high = max(low, least-(most-least)/2), min(high, most+(most-least)/2)
	}
	c.Y = linearAxis(label, 0.04, []float64{low, high})
}

// legend returns the first layer of each label, with dots and lines ahead of bands.
func (c *chart) legend() (entries []layer) {
	for _, kinds := range [][]mark{{dots}, {line}, {hairline, dashes}, {band}} {
		for _, l := range c.Layers {
			if l.Label != "" && slices.Contains(kinds, l.Mark) && !slices.ContainsFunc(entries, func(e layer) bool { return e.Label == l.Label }) {
				entries = append(entries, l)
			}
		}
	}
	return entries
}

// histogram returns the values' density as a band of steps, with bins by the rule of Freedman and Diaconis.
// The weights may be nil.
func histogram(values, weights []float64, color shade) layer {
	l, sorted := layer{Mark: band, Color: color}, sortedFinite(values)
	n := len(sorted)
	if n == 0 {
		return l
	}
	span := linearAxis("", 0, sorted)
	first, length := span.Min, span.Max-span.Min
	bins := 20.0
	if spread := sorted[3*n/4] - sorted[n/4]; spread > 0 {
		// A mixture's modes are narrower than the rule supposes.
		bins = min(max(math.Ceil(length*math.Cbrt(float64(n))/(2*spread)), math.Ceil(math.Sqrt(float64(n))), 5), 80)
	}
	width := length / bins
	if allWhole(sorted) {
		first, width = sorted[0]-0.5, math.Ceil(width)
		bins = math.Floor((sorted[n-1]-first)/width) + 1
	}
	mass, total := make([]float64, int(bins)), 0.0
	for i, v := range values {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if finite(v) {
			mass[min(int((v-first)/width), len(mass)-1)] += weight
			total += weight
		}
	}
	for i, m := range mass {
		d := m / (total * width)
		l.X = append(l.X, first+float64(i)*width, first+float64(i+1)*width)
		l.Y, l.Top = append(l.Y, 0, 0), append(l.Top, d, d)
	}
	return l
}

func allWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != float64(int32(v)) })
}

// densityChart frames a histogram and whatever lies over it.
func densityChart(label string, bars layer, over ...layer) *chart {
	c := &chart{X: linearAxis(label, 0.02, bars.X), Layers: append([]layer{bars}, over...)}
	c.frame("Density")
	_, tallest := extent(bars.Top, []float64{1e-290})
	c.Y.Min, c.Y.Max = 0, min(c.Y.Max, 2*tallest)
	return c
}

func counting(n int) series {
	values := make(series, n)
	for i := range values {
		values[i] = float64(i + 1)
	}
	return values
}

func pick(values []float64, rows []int) series {
	picked := make(series, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}
