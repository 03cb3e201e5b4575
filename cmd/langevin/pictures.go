package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// pictures is the flags that ask for a figure or a page.
type pictures struct{ plot, report string }

func (p *pictures) addFlags(c *cobra.Command) {
	c.Flags().StringVar(&p.plot, "plot", "", "draw a figure in a `file` that ends in .svg, .png or .pdf")
	c.Flags().StringVar(&p.report, "report", "", "write a self-contained HTML page to a `file`")
	c.MarkFlagFilename("plot", string(report.SVG), string(report.PNG), string(report.PDF))
	c.MarkFlagFilename("report", "html")
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// check finds a file name that does not suit its contents. A page may have no extension, as a pipe has none.
func (p *pictures) check() error {
	if f := report.Format(extension(p.plot)); p.plot != "" && f != report.SVG && f != report.PNG && f != report.PDF {
		return fmt.Errorf("--plot takes its format from the file's name, so %s must end in .svg, .png or .pdf", p.plot)
	}
	if e := extension(p.report); e != "" && e != "html" && e != "htm" {
		return fmt.Errorf("--report writes a web page, so %s must end in .html", p.report)
	}
	return nil
}

// write saves whichever were asked for. Either may fail without losing the other.
func (p *pictures) write(r *fit.Result, t *table.Table) error {
	return errors.Join(
		savePicture(p.plot, func(w io.Writer) error { return report.Figure(w, report.Format(extension(p.plot)), r, t) }),
		savePicture(p.report, namingFlags(func(w io.Writer) error { return report.Page(w, r, t) })))
}

func savePicture(path string, render func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var b bytes.Buffer
	if err := render(&b); err != nil {
		return fmt.Errorf("cannot draw %s: %w", path, err)
	}
	return disk.Replace(path, b.Bytes())
}
