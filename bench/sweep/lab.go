//go:build unix

package main

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/langevin/langevin/bench/internal/command"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A lab is a scratch folder, and the programs that are built in it when a row first needs them.
type lab struct {
	folder   string
	langevin func() command.Program
	empty    float64 // the seconds of an empty Go program, once known
}

func inLab(work func(*lab) error) (err error) {
	folder, err := os.MkdirTemp("", "sweep")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	l := &lab{folder: folder}
	l.langevin = sync.OnceValue(func() command.Program { return must(command.Build(command.Langevin, l.path("langevin"))) })
	failed := try(func() { err = work(l) })
	return errors.Join(err, failed)
}

func (l *lab) startUp(patience time.Duration) float64 {
	if l.empty == 0 {
		source := l.write("empty.go", []byte("package main\n\nfunc main() {}\n"))
		l.empty = processSeconds(must(command.Build(source, l.path("empty"))), nil, 2*patience)
	}
	return l.empty
}

func (l *lab) path(name string) string { return filepath.Join(l.folder, name) }

func (l *lab) write(name string, data []byte) (path string) {
	check(os.WriteFile(l.path(name), data, 0o666))
	return l.path(name)
}

// save writes columns for the command, and returns the floor of reading them.
func (l *lab) save(columns []table.Column) (path string, reading floor) {
	path = l.write("data.csv", delimited(columns, ','))
	return path, append(scan(path, asItIs), fresh(len(columns)*len(columns[0].Numbers)))
}

// delimited spells columns to 7 digits. Labels are written as they stand.
func delimited(columns []table.Column, separator byte) (text []byte) {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	text = append(text, strings.Join(names, string(separator))+"\n"...)
	for i := range cmp.Or(len(columns[0].Numbers), len(columns[0].Labels)) {
		for _, c := range columns {
			if c.Labels != nil {
				text = append(text, c.Labels[i]...)
			} else {
				text = strconv.AppendFloat(text, c.Numbers[i], 'g', 7, 64)
			}
			text = append(text, separator)
		}
		text[len(text)-1] = '\n'
	}
	return text
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// column has cell(i) in row i, laid out as a file's would be.
func column(name string, n int, cell func(i int) float64) table.Column {
	c := table.Column{Name: name, Numbers: memory.Aligned(n)}
	for i := range n {
		c.Numbers[i] = cell(i)
	}
	return c
}

func labels(name string, n int, cell func(i int) string) table.Column {
	c := table.Column{Name: name, Labels: make([]string, n)}
	for i := range n {
		c.Labels[i] = cell(i)
	}
	return c
}

func bind(text string, opts model.Options, columns []table.Column) *model.Problem {
	return must(must(model.Compile(text, &opts)).Bind(must(table.New(columns...))))
}
