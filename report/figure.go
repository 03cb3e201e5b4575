package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/table"
)

// Format is a figure's kind of file.
type Format string

// The formats, each named as its files' extension.
const (
	SVG Format = "svg"
	PNG Format = "png" // at 300 dots to the inch
	PDF Format = "pdf"
)

const (
	figureWidth = 6.5 * vg.Inch
	mostPanels  = 20
)

// Figure draws r, 6.5 inches wide: the data, the curve with its bands, and the residuals.
// The table is the one that was fitted, or nil for a model without data.
// What it draws for other kinds of result is in docs/reports.md.
func Figure(w io.Writer, format Format, r *fit.Result, t *table.Table) error {
	return Options{}.Figure(w, format, r, t)
}

// Figure is the function of that name, with options.
func (o Options) Figure(w io.Writer, format Format, r *fit.Result, t *table.Table) (err error) {
	defer survive(&err)
	charts, note, err := o.figureCharts(context.Background(), r, t)
	if err != nil {
		return err
	}
	columns, height := 1, 3.6*vg.Inch
	if len(charts) > 1 {
		columns = min(int(math.Ceil(math.Sqrt(float64(len(charts))))), 4)
		height = 0.8 * figureWidth / vg.Length(columns)
	}
	if charts[0].Below != nil {
		height *= 1.25
	}
	rows := (len(charts) + columns - 1) / columns
	const margin, noteHeight, titleHeight = 6, 14, 20
	total, foot := vg.Length(rows)*height, vg.Length(0)
	if note != "" {
		foot = noteHeight
	}
	if o.Title != "" {
		total += titleHeight
	}
	canvas, err := newCanvas(format, figureWidth, total+foot)
	if err != nil {
		return err
	}
	sheet := draw.New(canvas)
	sheet.SetColor(white)
	sheet.Fill(sheet.Rectangle.Path())
	if note != "" {
		sheet.FillText(lettering(7.5), vg.Point{X: margin, Y: margin}, note)
	}
	if o.Title != "" {
		drawChart(draw.Crop(sheet, 0, 0, 0, -margin), &chart{Title: o.Title}, 12)
		sheet.Max.Y -= titleHeight
	}
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadTop: margin, PadBottom: margin + foot, PadLeft: margin, PadRight: 2 * margin, PadX: margin, PadY: margin}
	for i, c := range charts {
		drawChart(tiles.At(sheet, i%columns, i/columns), c, vg.Length(10.5-0.75*float64(columns)))
	}
	_, err = canvas.WriteTo(w)
	return err
}

// survive, when deferred, turns a panic into an error, so that no fault in drawing costs the caller its result.
func survive(err *error) {
	if value := recover(); value != nil {
		*err = parallel.Recovered(value)
	}
}

// figureCharts picks the most telling charts that r allows: at least one.
func (o Options) figureCharts(ctx context.Context, r *fit.Result, t *table.Table) (charts []*chart, note string, err error) {
	if r.GroupCount() > 0 {
		return o.groupPanels(ctx, r, t)
	}
	view, err := o.viewFit(ctx, r, t, fullDetail)
	switch {
	case err != nil:
		return nil, "", err
	case len(view.charts) > 0:
		return view.charts, view.note, nil
	case hasDraws(r):
		return marginalCharts(r), firstOf(mostMarginals, len(r.Parameters), "parameter"), nil
	case len(r.Search.Ends) > 1:
		return []*chart{searchChart(r)}, "", nil
	}
	return []*chart{valuesChart(r)}, "", nil
}

// firstOf says that only some are shown, if so.
func firstOf(shown, total int, noun string) string {
	if shown >= total {
		return ""
	}
	return fmt.Sprintf("The first %d of %s are shown.", shown, plural(total, noun))
}

func newCanvas(format Format, width, height vg.Length) (vg.CanvasWriterTo, error) {
	switch format {
	case SVG:
		return svgCanvas{vgsvg.New(width, height)}, nil
	case PNG:
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(300))}, nil
	case PDF:
		return pdfCanvas{vgpdf.New(width, height)}, nil
	}
	return nil, fmt.Errorf("a figure's format is svg, png or pdf, not %q", format)
}

// svgCanvas names fonts of the same widths for readers who lack Liberation Sans.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var b bytes.Buffer
	if _, err := c.Canvas.WriteTo(&b); err != nil {
		return 0, err
	}
	const family = `style="font-family:Liberation Sans`
	n, err := w.Write(bytes.ReplaceAll(b.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return int64(n), err
}

// pdfCanvas draws text beyond ASCII as outlines, because vgpdf would garble it.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	const em = 1000
	scale := face.Font.Size / (em << 6)
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + scale*vg.Length(p.X), Y: at.Y - scale*vg.Length(p.Y)}
	}
	var path vg.Path
	for _, r := range text {
		// A letter that the font lacks has index 0, which is an empty box.
		index, _ := face.Face.GlyphIndex(nil, r)
		segments, _ := face.Face.LoadGlyph(nil, index, fixed.I(em), nil)
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(point(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(point(s.Args[0]))
			case sfnt.SegmentOpQuadTo:
				from, control, to := path[len(path)-1].Pos, point(s.Args[0]).Scale(2), point(s.Args[1])
				path.CubeTo(from.Add(control).Scale(1.0/3), to.Add(control).Scale(1.0/3), to)
			}
		}
		at.X += face.Width(string(r))
	}
	c.Fill(path)
}
