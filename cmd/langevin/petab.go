package main

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/petab"
	"github.com/langevin/langevin/table"
)

func isPEtab(argument string) bool {
	ending := strings.ToLower(filepath.Ext(argument))
	return (ending == ".yaml" || ending == ".yml") && !strings.HasPrefix(argument, "@") && !strings.Contains(argument, "~ ")
}

func (in *input) petab(path string) (_ *petab.Problem, err error) {
	if in.translated == nil {
		in.translated, err = petab.Read(path, &petab.Options{Posterior: in.options.Posterior})
	}
	return in.translated, err
}

// loadPEtab takes the nominal values as a hint, where --start is silent.
func (in *input) loadPEtab(args []string) (*model.Model, *table.Table, error) {
	if len(args) > 1 {
		return nil, nil, errors.New("a PEtab problem names its own files, so no other can follow it")
	}
	problem, err := in.petab(args[0])
	if err != nil {
		return nil, nil, blame("data", err)
	}
	maps.Copy(problem.Nominal, in.startValues)
	if len(problem.Nominal) > 0 {
		in.startValues = problem.Nominal
	}
	m, err := model.Compile(problem.Model, &in.options)
	if err == nil {
		in.selection, err = m.Select(problem.Table.Names())
	}
	return m, problem.Table, blame("model", err)
}
