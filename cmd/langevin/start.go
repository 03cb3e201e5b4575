package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
)

// startingPoint returns the point that --start gives, with fill where it is silent, or nil.
func (in *input) startingPoint(p *model.Problem, fill float64) ([]float64, error) {
	if in.startValues == nil || in.startsAtRandom {
		return nil, nil
	}
	x, err := fit.Start(p, in.startValues, fill)
	return x, blame("start", err)
}

func (in *input) readStart() (err error) {
	switch in.startsAtRandom = slices.Contains(in.start, "random"); {
	case !in.startsAtRandom:
		in.startValues, err = readStart(in.start)
	case !in.mayStartAtRandom:
		err = errors.New("the search starts at random anyway; --start random is for run and plan")
	case len(in.start) > 1:
		err = errors.New("--start random cannot be combined with values")
	}
	return err
}

func readStart(texts []string) (map[string]float64, error) {
	if texts == nil {
		return nil, nil
	}
	values := map[string]float64{}
	for _, text := range texts {
		if path, ok := strings.CutPrefix(text, "@"); ok {
			saved, err := readResult(path)
			if err != nil {
				return nil, blame("start", err)
			}
			for _, parameter := range saved.Parameters {
				if parameter.Value.Exists() {
					values[parameter.Name] = float64(parameter.Value)
				}
			}
			continue
		}
		given, err := assignments("--start", []string{text})
		if err != nil {
			return nil, err
		}
		maps.Copy(values, given)
	}
	return values, nil
}

// assignments reads lists such as a=1,u[2,3]=4, in which a name may hold commas.
func assignments(flag string, lists []string) (values map[string]float64, err error) {
	for _, list := range lists {
		for rest := list; rest != ""; {
			name, after, _ := strings.Cut(rest, "=")
			var number string
			number, rest, _ = strings.Cut(after, ",")
			value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("%s takes names with finite numbers, as in a=1,b=2.5, but got %q", flag, list)
			}
			if values == nil {
				values = map[string]float64{}
			}
			values[strings.TrimSpace(name)] = value
		}
	}
	return values, nil
}

// spell is the inverse of assignments.
func spell(values map[string]float64) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, fmt.Sprint(name, "=", values[name]))
	}
	return strings.Join(pairs, ",")
}
