package report

import (
	"cmp"
	"math"
	"slices"
)

// Options steer the figure of a fit, by itself and in the page. All are optional.
type Options struct {
	// X names the predictor along the x axis. The default is the one with the most values.
	X              string
	XScale, YScale Scale
	// These replace the names of the columns, and the lack of a title.
	XLabel, YLabel, Title string
}

// Scale is the kind of an axis.
type Scale int

// The kinds.
const (
	Natural Scale = iota // logarithmic where the values span decades
	Linear
	Logarithmic
)

func (o Options) label(c *chart) {
	c.X.Label, c.Y.Label = cmp.Or(o.XLabel, c.X.Label), cmp.Or(o.YLabel, c.Y.Label)
	if c.Below != nil {
		c.Below.X = c.X
	}
}

// axis returns one of this kind for some values.
func (s Scale) axis(label string, margin float64, values []float64) axis {
	switch {
	case s == Natural:
		return naturalAxis(label, margin, values)
	case s == Logarithmic && slices.ContainsFunc(values, func(v float64) bool { return v > tiny }):
		return logAxis(label, margin, values)
	}
	return linearAxis(label, margin, values)
}

// isLogFor reports whether responses get a logarithmic axis. By nature they must fill decades, and not merely come near 0 at times.
func (s Scale) isLogFor(responses []float64) bool {
	const decades = 100
	sorted := sortedFinite(responses)
	if !s.axis("", 0, sorted).Log || s == Logarithmic {
		return s.axis("", 0, sorted).Log
	}
	n := len(sorted)
	return sorted[n/10] > 0 && decades*sorted[n/5] < sorted[n-1]
}

// frameInDecades is frame for a logarithmic axis, at whose foot lies whatever is not above 0.
func (c *chart) frameInDecades(label string) {
	const margin = 0.06
	var data [][]float64
	for _, l := range c.Layers {
		if l.Mark == dots {
			data = append(data, l.Y)
		}
	}
	c.Y = logAxis(label, margin, slices.Concat(data...))
	for i := range c.Layers {
		l := &c.Layers[i]
		if l.Mark == dots {
			l.Y = c.Y.place(l.Y)
			continue
		}
		l.Y, l.Top = slices.Clone(l.Y), slices.Clone(l.Top)
		for _, values := range [...]series{l.Y, l.Top} {
			for k, v := range values {
				values[k] = math.Max(v, c.Y.Min/2)
			}
		}
	}
}
