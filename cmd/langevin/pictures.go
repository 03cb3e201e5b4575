package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// pictures is the flags that ask for a figure or a page.
type pictures struct {
	plot, report string
	log          []string
	options      report.Options
}

func (p *pictures) addFlags(c *cobra.Command) {
	c.Flags().StringVar(&p.plot, "plot", "", "draw a figure in a `file` that ends in .svg, .png or .pdf")
	c.Flags().StringVar(&p.report, "report", "", "write a self-contained HTML page to a `file`")
	c.Flags().StringVar(&p.options.X, "x", "", "draw along this `column` (default: the predictor with the most values)")
	c.Flags().StringSliceVar(&p.log, "log", nil, "make these `axes` logarithmic: x, y, x,y or none (default: those that span decades)")
	c.Flags().StringVar(&p.options.XLabel, "xlabel", "", "the `text` under the x axis")
	c.Flags().StringVar(&p.options.YLabel, "ylabel", "", "the `text` beside the y axis")
	c.Flags().StringVar(&p.options.Title, "title", "", "the `text` above the figure")
	c.MarkFlagFilename("plot", string(report.SVG), string(report.PNG), string(report.PDF))
	c.MarkFlagFilename("report", "html")
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// isPage reports whether a name suits one. It may have no extension, as a pipe has none.
func isPage(path string) bool { return slices.Contains([]string{"", "html", "htm"}, extension(path)) }

// check reads --log, and finds a file name that does not suit its contents.
func (p *pictures) check() error {
	for _, axis := range p.log {
		switch strings.TrimSpace(axis) {
		case "x":
			p.options.XScale = report.Logarithmic
		case "y":
			p.options.YScale = report.Logarithmic
		case "none":
			p.options.XScale, p.options.YScale = report.Linear, report.Linear
		default:
			return fmt.Errorf("--log takes x, y, x,y or none, but not %q", axis)
		}
	}
	if f := report.Format(extension(p.plot)); p.plot != "" && f != report.SVG && f != report.PNG && f != report.PDF {
		return fmt.Errorf("--plot takes its format from the file's name, so %s must end in .svg, .png or .pdf", p.plot)
	}
	if !isPage(p.report) {
		return fmt.Errorf("--report writes a web page, so %s must end in .html", p.report)
	}
	return nil
}

func (p *pictures) areWanted() bool { return p.plot != "" || p.report != "" }

// write saves whichever were asked for. Either may fail without losing the other.
func (p *pictures) write(ctx context.Context, r *fit.Result, t *table.Table) error {
	return errors.Join(
		savePicture(ctx, p.plot, func(w io.Writer) error { return p.options.Figure(w, report.Format(extension(p.plot)), r, t) }),
		savePicture(ctx, p.report, namingFlags(func(w io.Writer) error { return p.options.Page(w, r, t) })))
}

func savePicture(ctx context.Context, path string, render func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var b bytes.Buffer
	if err := untilInterrupted(ctx, func() error { return render(&b) }); err != nil {
		return fmt.Errorf("cannot draw %s: %w", path, err)
	}
	return disk.Replace(path, b.Bytes())
}
