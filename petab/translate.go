package petab

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/table"
)

// Columns of the table of measurements. Those that the translation adds have a dot in their names, as no id can.
const (
	timeColumn        = "time"
	measurementColumn = "measurement"
	observableColumn  = "observableId"
	preequilibration  = "preequilibrationConditionId"
)

// A translator writes only what the measurements depend on, as it comes upon it.
type translator struct {
	model                               *sbml
	measurements                        []row
	parameters, conditions, observables map[string]row
	posterior, settles                  bool

	columns           []table.Column
	definitions       []string
	isDone, set       map[string]bool
	aliases           map[string]string
	states, estimated []string
	written           []*element // the events
}

func newTranslator(model *sbml, measurements []row) *translator {
	return &translator{model: model, measurements: measurements, isDone: map[string]bool{}, set: map[string]bool{}, aliases: map[string]string{}}
}

// define returns its target, or the estimated parameter that this would only rename, and so report twice.
func (t *translator) define(target string, body func() string) string {
	switch isDone, isBegun := t.isDone[target]; {
	case isBegun && !isDone:
		refuse("%s is defined in terms of itself", target)
	case !isBegun:
		t.isDone[target] = false
		text := body()
		t.isDone[target] = true
		if name := strings.Trim(text, "() "); slices.Contains(t.estimated, name) && !strings.Contains(target, "(") {
			t.aliases[target] = name
		} else {
			t.definitions = append(t.definitions, target+" = "+text)
		}
	}
	return cmp.Or(t.aliases[target], target)
}

func (t *translator) addColumn(c table.Column) string {
	if !slices.ContainsFunc(t.columns, func(known table.Column) bool { return known.Name == c.Name }) {
		t.columns = append(t.columns, c)
	}
	return c.Name
}

func (t *translator) numbers(name string, of func(row) float64) string {
	c := table.Column{Name: name}
	for _, r := range t.measurements {
		c.Numbers = append(c.Numbers, of(r))
	}
	return t.addColumn(c)
}

// flag spells a condition on the measurements.
func (t *translator) flag(name string, holds func(row) bool) string {
	return t.numbers(name, func(r row) float64 { return map[bool]float64{true: 1}[holds(r)] })
}

// choice spells a value that a cell gives each measurement: a number, an id, or nothing. Rows whose cell is skipped do not need it.
func (t *translator) choice(name string, cells []string, spellID func(id string) string, otherwise func() string) string {
	const number, none = "a number", "none"
	values, sources := table.Column{Name: name + ".number"}, table.Column{Name: name + ".source"}
	var kinds, terms []string
	for _, cell := range cells {
		value, isNumber := parseNumber(cell)
		source := cmp.Or(cell, none)
		if isNumber {
			source = number
		}
		if cell != skipped && !slices.Contains(kinds, source) {
			kinds = append(kinds, source)
		}
		values.Numbers, sources.Labels = append(values.Numbers, value), append(sources.Labels, source)
	}
	for _, kind := range kinds {
		var term string
		switch kind {
		case number:
			terms = append(terms, t.addColumn(values))
			continue
		case none:
			term = otherwise()
		default:
			t.nameOf(kind)
			term = spellID(kind)
		}
		if len(kinds) > 1 {
			term = fmt.Sprintf("if(%s == %q, %s, 0)", t.addColumn(sources), kind, term)
		}
		terms = append(terms, term)
	}
	return "(" + strings.Join(terms, " + ") + ")"
}

const skipped = "not this observable"

// parameter spells one of the table.
func (t *translator) parameter(id string) string {
	r, name := t.parameters[id], t.nameOf(id)
	switch r.need("estimate") {
	case "0", "0.0":
		return t.define(name, func() string { return spell(r.number("nominalValue")) })
	case "1", "1.0":
	default:
		refuse("%s: estimate must be 0 or 1", r.place)
	}
	if !slices.Contains(t.estimated, id) {
		t.estimated = append(t.estimated, id)
	}
	return name
}

func (t *translator) translate(nominal map[string]float64) string {
	t.check()
	lines := t.likelihood()
	for i := 0; i < len(t.states); i++ {
		lines = append(lines, slices.Concat(t.equations(t.states[i]), t.events(t.states[i]))...)
	}
	lines = slices.Concat(lines, t.experiments(), t.definitions)
	for _, id := range t.estimated {
		lines = append(lines, t.boundsAndPrior(t.parameters[id], t.nameOf(id))...)
		if value, ok := parseNumber(t.parameters[id].cells["nominalValue"]); ok {
			nominal[t.nameOf(id)] = value
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func (t *translator) check() {
	if len(t.measurements) == 0 {
		refuse("there are no measurements")
	}
	for _, r := range t.measurements {
		t.settles = t.settles || r.cells[preequilibration] != ""
		for _, id := range [...]string{r.need("simulationConditionId"), r.cells[preequilibration]} {
			if id != "" && t.conditions[id].cells == nil {
				refuse("%s: there is no condition %s", r.place, id)
			}
		}
		if id := r.need(observableColumn); t.observables[id].cells == nil || !identifier.MatchString(id) {
			refuse("%s: there is no observable %s", r.place, id)
		}
		if r.number(timeColumn) < 0 {
			refuse("%s: the time is below 0", r.place)
		}
	}
	for _, c := range t.conditions {
		for id := range c.cells {
			if t.model.symbols[id] == nil && id != "conditionId" && id != "conditionName" && !t.isInObservables(id) {
				refuse("%s: %s is not in the SBML model", c.place, id)
			}
		}
	}
}

func (t *translator) isInObservables(id string) bool {
	for _, o := range t.observables {
		if slices.Contains(word.FindAllString(o.cells["observableFormula"]+" "+o.cells["noiseFormula"], -1), id) {
			return true
		}
	}
	return false
}

// option returns what an observable says in a column, which must be one of some words. The first is the default.
func (t *translator) option(measurement row, column string, words ...string) string {
	o := t.observables[measurement.cells[observableColumn]]
	given := cmp.Or(o.cells[column], words[0])
	if !slices.Contains(words, given) {
		refuse("%s: the %s %s cannot be translated", o.place, column, given)
	}
	return given
}

func (t *translator) likelihood() (lines []string) {
	t.numbers(timeColumn, func(r row) float64 { return r.number(timeColumn) })
	t.numbers(measurementColumn, func(r row) float64 { return r.number(measurementColumn) })
	scale := func(r row) string { return t.option(r, "observableTransformation", "lin", "log", "log10") }
	isLog := func(r row) bool { return scale(r) != "lin" }
	isLaplace := func(r row) bool { return t.option(r, "noiseDistribution", "normal", "laplace") == "laplace" }
	labels := table.Column{Name: observableColumn}
	var ids, centres, noises []string
	for _, r := range t.measurements {
		id := r.cells[observableColumn]
		labels.Labels = append(labels.Labels, id)
		if slices.Contains(ids, id) {
			continue
		}
		centre, noise := t.observed(id, "observableFormula"), t.observed(id, "noiseFormula")
		if isLog(r) {
			centre = "log(" + centre + ")"
		}
		if scale(r) == "log10" {
			noise += "*log(10)"
		}
		ids, centres, noises = append(ids, id), append(centres, centre), append(noises, noise)
	}
	t.addColumn(labels)
	for i := 0; i < len(ids) && len(ids) > 1; i++ {
		centres[i], noises[i] = fmt.Sprintf("if(%s == %q, %s, 0)", observableColumn, ids[i], centres[i]), fmt.Sprintf("if(%s == %q, %s, 0)", observableColumn, ids[i], noises[i])
	}
	left, right := measurementColumn, "normal(row.centre, row.noise)"
	switch isNormal := func(r row) bool { return !isLaplace(r) }; {
	case !slices.ContainsFunc(t.measurements, isNormal):
		right = "double_exponential(row.centre, row.noise)"
	case slices.ContainsFunc(t.measurements, isLaplace):
		right = fmt.Sprintf("if(%s, double_exponential(row.centre, row.noise), %s)", t.flag("is.laplace", isLaplace), right)
	}
	if slices.ContainsFunc(t.measurements, isLog) {
		left = fmt.Sprintf("if(%s, log(%s), %[2]s)", t.flag("is.log", isLog), measurementColumn)
		lines = []string{fmt.Sprintf("if(is.log, log(%s), 0)   # the density is that of the measurement itself", measurementColumn)}
	}
	return slices.Concat([]string{left + " ~ " + right}, lines, []string{"row.centre = " + strings.Join(centres, "\n  + "), "row.noise = " + strings.Join(noises, "\n  + ")})
}

// observed spells one of an observable's two formulas.
func (t *translator) observed(observable, column string) string {
	return t.define(observable+"."+strings.TrimSuffix(column, "Formula"), func() string {
		return t.plain(t.observables[observable], column, func(id string) string {
			for _, kind := range [...]string{"observableParameter", "noiseParameter"} {
				digits, isOwn := strings.CutSuffix(strings.TrimPrefix(id, kind), "_"+observable)
				if n, err := strconv.Atoi(digits); isOwn && err == nil && strings.HasPrefix(id, kind) {
					return t.define(id, func() string { return t.placeholder(id, observable, kind+"s", n) })
				}
			}
			switch {
			case t.model.symbols[id] != nil || t.parameters[id].cells != nil:
			case id == timeColumn || id == "t":
				return timeColumn
			case t.observables[id].cells != nil:
				return t.observed(id, "observableFormula")
			}
			return t.value(id, atRow)
		})
	})
}

func (t *translator) placeholder(name, observable, column string, n int) string {
	var cells []string
	for _, r := range t.measurements {
		switch given := strings.Split(r.cells[column], ";"); {
		case r.cells[observableColumn] != observable:
			cells = append(cells, skipped)
		case n < 1 || n > len(given) || strings.TrimSpace(given[n-1]) == "":
			refuse("%s: the %s lack a value for %s", r.place, column, name)
		default:
			cells = append(cells, strings.TrimSpace(given[n-1]))
		}
	}
	return t.choice(name, cells, t.at(atRow), nil)
}

func (t *translator) boundsAndPrior(r row, name string) (lines []string) {
	lower, upper := r.number("lowerBound"), r.number("upperBound")
	if !math.IsInf(lower, 0) {
		lines = append(lines, fmt.Sprintf("%s > %v", name, lower))
	}
	if !math.IsInf(upper, 0) {
		lines = append(lines, fmt.Sprintf("%s < %v", name, upper))
	}
	if len(lines) == 2 {
		lines = []string{fmt.Sprintf("%v < %s < %v", lower, name, upper)}
	}
	scale := cmp.Or(r.cells["parameterScale"], "lin")
	scaled := map[string]string{"lin": name, "log": "log(" + name + ")", "log10": "log10(" + name + ")"}[scale]
	if scaled == "" {
		refuse("%s: the parameterScale %s cannot be translated", r.place, scale)
	}
	kind := cmp.Or(r.cells["objectivePriorType"], "parameterScaleUniform")
	// A density of the logarithm needs this to be one of the parameter.
	jacobian := fmt.Sprintf("log(%s)/%d", name, len(t.measurements))
	if kind == "logLaplace" || t.posterior && scale != "lin" && strings.HasPrefix(kind, "parameterScale") {
		lines = append(lines, jacobian)
	}
	if r.cells["objectivePriorParameters"] == "" && (kind == "uniform" || kind == "parameterScaleUniform") {
		return lines
	}
	form := map[string]string{
		"uniform": name + " ~ uniform", "normal": name + " ~ normal", "laplace": name + " ~ double_exponential",
		"logNormal": name + " ~ lognormal", "logLaplace": "log(" + name + ") ~ double_exponential",
		"parameterScaleUniform": scaled + " ~ uniform", "parameterScaleNormal": scaled + " ~ normal", "parameterScaleLaplace": scaled + " ~ double_exponential",
	}[kind]
	first, second, _ := strings.Cut(r.need("objectivePriorParameters"), ";")
	a, hasFirst := parseNumber(strings.TrimSpace(first))
	b, hasSecond := parseNumber(strings.TrimSpace(second))
	if form == "" || !hasFirst || !hasSecond {
		refuse("%s: the prior %s(%s) cannot be translated", r.place, kind, r.cells["objectivePriorParameters"])
	}
	return append(lines, fmt.Sprintf("%s(%s, %s)", form, spell(a), spell(b)))
}
