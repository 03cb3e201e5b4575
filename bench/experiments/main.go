// Command experiments puts the paper's claims to the test. Run from the root of the
// repository, it redraws the figures and rewrites the tables of docs/experiments.md:
//
//	go run ./bench/experiments [name ...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An experiment returns its tables in Markdown, and the panels of its figure.
type experiment struct {
	name string
	run  func() (tables string, figure []panel)
}

func main() {
	log.SetFlags(0)
	experiments := []experiment{
		{"error", errorParts}, {"complexity", complexity}, {"question", question},
		{"seconds", seconds}, {"noise", noise}, {"vast", vast}, {"plans", plans},
	}
	docs := flag.String("docs", "docs", "the `folder` that holds experiments.md and figures")
	format := flag.String("format", "svg", "the figures' `format`: svg, png or pdf")
	flag.Parse()
	var names []string
	for _, e := range experiments {
		names = append(names, e.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("no experiment is called %q; choose among %s", name, strings.Join(names, ", "))
		}
	}
	page := filepath.Join(*docs, "experiments.md")
	if _, err := os.Stat(page); err != nil {
		log.Fatalf("%v; run this from the root of the repository, or give -docs", err)
	}
	check(os.MkdirAll(filepath.Join(*docs, "figures"), 0o777))
	for _, e := range experiments {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), e.name) {
			continue
		}
		tables, figure := e.run()
		fmt.Printf("## %s\n\n%s\n", e.name, tables)
		check(splice(page, e.name, tables))
		if figure != nil {
			check(drawFigure(filepath.Join(*docs, "figures", "experiment-"+e.name), *format, figure))
		}
	}
}

// splice replaces what lies between an experiment's two markers in the page.
func splice(page, name, tables string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	begin, end := "<!-- "+name+" -->\n", "<!-- end -->"
	before, rest, begun := strings.Cut(string(text), begin)
	_, after, ended := strings.Cut(rest, end)
	if !begun || !ended {
		return fmt.Errorf("%s lacks the markers %q and %q", page, begin, end)
	}
	return os.WriteFile(page, []byte(before+begin+tables+end+after), 0o666)
}

// check stops at an error, which with these fixed inputs is a bug or a full disk.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// markdown builds tables.
type markdown struct{ strings.Builder }

func (m *markdown) header(cells ...string) {
	m.WriteByte('\n')
	m.row("%s", strings.Join(cells, " | "))
	m.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
}

func (m *markdown) row(format string, args ...any) { fmt.Fprintf(m, "| "+format+" |\n", args...) }

func (m *markdown) text() string { return m.String() + "\n" }
