// Package petab translates a problem in PEtab 1, with its SBML model, into the model language and a table.
// What it cannot translate it refuses by name. docs/dynamics.md lists both.
package petab

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/langevin/langevin/table"
)

// Problem is a translation.
type Problem struct {
	// Model is for model.Compile, and Table has a row for each measurement.
	Model string
	Table *table.Table
	// Nominal has the nominal values of those estimated parameters that have one.
	Nominal map[string]float64
	// Files lists all that were read.
	Files []string
}

// Options are all optional.
type Options struct {
	// Posterior makes a parameter without a prior uniform on its own scale, as a sampler needs.
	Posterior bool
}

// mostBytes is the limit of each file.
const mostBytes = 64 << 20

// A refusal is a fault in the files, which the translation panics with.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

type index struct {
	Version    string    `yaml:"format_version"`
	Parameters yaml.Node `yaml:"parameter_file"`
	Extensions yaml.Node `yaml:"extensions"`
	Problems   []struct {
		Models       []string `yaml:"sbml_files"`
		Conditions   []string `yaml:"condition_files"`
		Measurements []string `yaml:"measurement_files"`
		Observables  []string `yaml:"observable_files"`
		Mappings     []string `yaml:"mapping_files"`
	}
}

// Read translates the problem that a YAML file describes. Nil options work.
func Read(path string, opts *Options) (p *Problem, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case refusal:
			p, err = nil, fault.error
		default:
			panic(fault)
		}
	}()
	p = &Problem{Nominal: map[string]float64{}}
	var ix index
	if err := yaml.Unmarshal(p.read(path), &ix); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	parameterFiles := []string{ix.Parameters.Value}
	switch major, _, _ := strings.Cut(ix.Version, "."); {
	case major != "1":
		refuse("%s has the format_version %q, but only PEtab 1 can be read", path, ix.Version)
	case len(ix.Problems) != 1 || len(ix.Problems[0].Models) != 1:
		refuse("%s must have one problem, with one file in sbml_files", path)
	case len(ix.Extensions.Content) > 0 || len(ix.Problems[0].Mappings) > 0:
		refuse("%s has extensions or mapping_files, which cannot be read", path)
	case ix.Parameters.Kind == yaml.SequenceNode && ix.Parameters.Decode(&parameterFiles) != nil || ix.Parameters.IsZero():
		refuse("%s needs a parameter_file", path)
	}
	files := ix.Problems[0]
	beside := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	rows := func(names []string) (all []row) {
		for _, name := range names {
			all = append(all, p.readRows(beside(name))...)
		}
		return all
	}
	t := newTranslator(readSBML(beside(files.Models[0]), p.read(beside(files.Models[0]))), rows(files.Measurements))
	t.parameters, t.conditions, t.observables = byID(rows(parameterFiles), "parameterId"), byID(rows(files.Conditions), "conditionId"), byID(rows(files.Observables), "observableId")
	t.posterior = opts != nil && opts.Posterior
	p.Model = t.translate(p.Nominal)
	p.Table, err = table.New(t.columns...)
	return p, err
}

func (p *Problem) read(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		refuse("%w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), mostBytes+1))
	if err == nil && len(text) > mostBytes {
		err = fmt.Errorf("it is over the limit of %d MiB", mostBytes>>20)
	}
	if err != nil {
		refuse("%s: %w", path, err)
	}
	p.Files = append(p.Files, path)
	return text
}

// A row is one of a table, by the names of its columns. A cell that is NaN is empty.
type row struct {
	cells map[string]string
	place string
}

func (p *Problem) readRows(path string) (rows []row) {
	reader := csv.NewReader(bytes.NewReader(p.read(path)))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = '\t', true, -1
	var header []string
	for {
		cells, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return rows
		case err != nil:
			refuse("%s: %w", path, err)
		case header == nil:
			header = cells
			continue
		}
		line, _ := reader.FieldPos(0)
		r := row{map[string]string{}, fmt.Sprintf("%s, line %d", path, line)}
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); cell != "" && i >= len(header) {
				refuse("%s: there are more cells than the header has", r.place)
			} else if cell != "" && !strings.EqualFold(cell, "nan") {
				r.cells[strings.TrimSpace(header[i])] = cell
			}
		}
		if len(r.cells) > 0 {
			rows = append(rows, r)
		}
	}
}

func (r row) need(column string) string {
	if r.cells[column] == "" {
		refuse("%s: the %s is missing", r.place, column)
	}
	return r.cells[column]
}

func (r row) number(column string) float64 {
	value, ok := parseNumber(r.need(column))
	if !ok {
		refuse("%s: the %s is %q, which is no number", r.place, column, r.cells[column])
	}
	return value
}

func byID(rows []row, column string) map[string]row {
	known := map[string]row{}
	for _, r := range rows {
		id := r.need(column)
		if known[id].cells != nil {
			refuse("%s: %s is there twice", r.place, id)
		}
		known[id] = r
	}
	return known
}
