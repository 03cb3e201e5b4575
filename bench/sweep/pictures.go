//go:build unix

package main

import (
	"bytes"
	"compress/flate"
	"image/png"
	"io"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// A painter draws a result.
type painter func(io.Writer, *fit.Result, *table.Table) error

func figure(format report.Format) painter {
	return func(w io.Writer, r *fit.Result, t *table.Table) error { return report.Figure(w, format, r, t) }
}

// pictureRows time the drawing alone in the library, and with the fit in the command.
// The floor is a pass for the residuals, and the quickest encoding of what is drawn.
func pictureRows(n int) (rows []row) {
	for _, p := range []struct {
		flag, extension string
		paint           painter
		model           painter // draws what the floor encodes
		encode          func([]byte) floor
	}{
		{"plot", "svg", figure(report.SVG), figure(report.SVG), spelt},
		{"plot", "pdf", figure(report.PDF), figure(report.SVG), deflated},
		{"plot", "png", figure(report.PNG), figure(report.PNG), rastered},
		{"report", "html", report.Page, report.Page, spelt},
	} {
		rows = append(rows, row{p.flag + "/" + p.extension, func(l *lab) trial {
			d := peak.on(share(n, 10))
			result, data, fitting := d.solve(fit.Options{}), must(table.New(d.columns...)), d.fit(l, fit.Options{})
			return trial{
				library: func() { check(p.paint(io.Discard, result, data)) },
				floor:   append(p.encode(written(func(w io.Writer) error { return p.model(w, result, data) })), part{"a pass", 1, d.pass}),
				args:    append(fitting.args, "--"+p.flag, l.path("picture."+p.extension)),
				besides: append(fitting.besides, fitting.floor...),
			}
		}})
	}
	return rows
}

func spelt(text []byte) floor { return floor{spelling(text)} }

func deflated(text []byte) floor {
	w := must(flate.NewWriter(nil, flate.BestSpeed))
	return append(spelt(text), part{"deflate", 1, func() {
		w.Reset(io.Discard)
		must(w.Write(text))
		check(w.Close())
	}})
}

func rastered(file []byte) floor {
	pixels, encoder := must(png.Decode(bytes.NewReader(file))), png.Encoder{CompressionLevel: png.BestSpeed}
	return floor{{"encoding the pixels", 1, func() { check(encoder.Encode(io.Discard, pixels)) }}}
}
