//go:build unix

// Command sweep times every feature, through the library and through the command, beside a floor:
// what its arithmetic and memory traffic cost on their own. bench/README.md explains the table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

// A row is one feature at one size.
type row struct {
	name    string
	prepare func(*lab) trial
}

// A trial is work that is ready to be timed. It may lack either of its two routes.
type trial struct {
	library func()
	floor   floor
	// The command has the same floor, plus an empty Go program and what it must do besides, such as reading its file.
	args    []string
	besides floor
	// rows, if set, makes the figures those of one row.
	rows int
}

// A size is a number of rows. Features that are slow by nature take a share of it.
type size struct {
	name string
	rows int
}

func allRows(sizes ...size) (rows []row) {
	for _, s := range sizes {
		for _, r := range slices.Concat(formulaRows(s.rows), fileRows(s.rows), featureRows(s.rows), pictureRows(s.rows)) {
			rows = append(rows, row{r.name + "/" + s.name, r.prepare})
		}
	}
	rows = append(rows, startRows()...)
	slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a.name, b.name) })
	return rows
}

func main() {
	filter := flag.String("run", "", "run only the rows whose names match a `regexp`")
	large := flag.Int("large", 1e6, "the `rows` of a large table")
	patience := flag.Duration("time", 40*time.Millisecond, "the least CPU time to spend on each figure")
	list := flag.Bool("list", false, "name the rows, and run none")
	profile := flag.String("cpuprofile", "", "profile the library call of one row for three seconds, into a `file`")
	flag.Parse()
	log.SetFlags(0)
	pattern, err := regexp.Compile(*filter)
	if err != nil {
		log.Fatal(err)
	}
	rows := slices.DeleteFunc(allRows(size{"small", 250}, size{"large", *large}), func(r row) bool { return !pattern.MatchString(r.name) })
	switch {
	case len(rows) == 0:
		err = errors.New("no row matches; -list names them")
	case *list:
		for _, r := range rows {
			fmt.Println(r.name)
		}
	case *profile == "":
		err = inLab(func(l *lab) error { return sweep(os.Stdout, l, rows, *patience) })
	case len(rows) > 1:
		err = fmt.Errorf("a profile is of one row, and %d match; -list names them", len(rows))
	default:
		err = inLab(func(l *lab) error { return writeProfile(*profile, rows[0].prepare(l)) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

// sweep prints a Markdown table. A row that fails does not stop the rest.
func sweep(w io.Writer, l *lab, rows []row, patience time.Duration) (err error) {
	fmt.Fprintf(w, "| %-36s | Through | %12s | %12s | Ratio | The floor is |\n|---|---|--:|--:|--:|---|\n", "Row", "CPU", "Floor")
	for _, r := range rows {
		if failure := try(func() {
			t := r.prepare(l)
			line := func(route string, cost, floor float64, basis floor) {
				fmt.Fprintf(w, "| %-36s | %s | %12s | %12s | %5.1f | %v |\n", r.name, route, spell(cost, t.rows), spell(floor, t.rows), cost/floor, basis)
			}
			least := t.floor.seconds(patience)
			if t.library != nil {
				line("library", seconds(t.library, patience), least, t.floor)
			}
			if t.args != nil {
				extra := t.besides.seconds(patience) + l.startUp(patience)
				line("command", processSeconds(l.langevin(), t.args, patience), least+extra, slices.Concat(t.floor, t.besides, floor{{what: "start-up"}}))
			}
		}); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.name, failure))
		}
	}
	return err
}

func spell(seconds float64, rows int) string {
	switch {
	case rows > 0:
		return fmt.Sprintf("%.2f ns/row", 1e9*seconds/float64(rows))
	case seconds < 1e-3:
		return fmt.Sprintf("%.1f µs", 1e6*seconds)
	default:
		return fmt.Sprintf("%.1f ms", 1e3*seconds)
	}
}

func writeProfile(path string, t trial) error {
	if t.library == nil {
		return errors.New("this row has no library call")
	}
	file := must(os.Create(path))
	check(pprof.StartCPUProfile(file))
	for began := time.Now(); time.Since(began) < 3*time.Second; {
		t.library()
	}
	pprof.StopCPUProfile()
	return file.Close()
}

// A failure is the panic by which check ends a row, and which try catches.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}
