package petab

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A moment is when a symbol's value is wanted. Each has definitions of its own, whose names end in it.
type moment string

const (
	inRates moment = ".now"
	atRow   moment = ".seen"
	atStart moment = ".start" // under the simulation's condition
	// Pre-equilibration lasts from a time of −inf to 0, under its own condition.
	longBefore moment = ".before"
)

// reserved are the ids that mean something else in the language or in a translation, or are columns of the table.
var reserved = func() []string {
	ids := strings.Fields("and or not pi inf col if experiment when doses normal lognormal uniform double_exponential")
	for _, form := range slices.Concat(slices.Collect(maps.Values(forms)), slices.Collect(maps.Values(plainFunctions))) {
		ids = append(ids, regexp.MustCompile(`[a-z]\w+`).FindAllString(form, -1)...)
	}
	return append(ids, timeColumn, measurementColumn, observableColumn)
}()

func (t *translator) nameOf(id string) string {
	if !identifier.MatchString(id) {
		refuse("%q is not a valid id", id)
	}
	if slices.Contains(reserved, id) {
		return id + ".id"
	}
	return id
}

// isSet reports whether any condition gives an id a value.
func (t *translator) isSet(id string) bool {
	if _, known := t.set[id]; !known {
		t.set[id] = false
		for _, c := range t.conditions {
			t.set[id] = t.set[id] || c.cells[id] != "" && id != "conditionId" && id != "conditionName"
		}
	}
	return t.set[id]
}

// at returns the function that spells ids at a moment.
func (t *translator) at(m moment) func(id string) string {
	return func(id string) string { return t.value(id, m) }
}

func (t *translator) value(id string, m moment) string {
	s := t.model.symbols[id]
	switch {
	case id == timeID:
		return t.time(m)
	case strings.HasPrefix(id, ratePrefix):
		return t.rateOf(strings.TrimPrefix(id, ratePrefix), m)
	case s != nil && s.assigned != nil:
		if t.isSet(id) || t.parameters[id].cells != nil {
			refuse("%s has an assignment rule, so no table can give it a value", id)
		}
		return t.define(id+string(m), func() string { return t.formula(s.assigned, t.at(m)) })
	case s != nil && s.name() == "reaction":
		return t.define(id+string(m), func() string { return t.kinetics(s, m) })
	case t.isState(id) && m == inRates:
		return t.asSymbol(id, t.state(id), m)
	case t.isState(id) && m == atRow:
		return t.asSymbol(id, t.state(id)+"("+timeColumn+")", m)
	case t.settles && s != nil && s.name() == "species" && !t.isState(id): // it stays as pre-equilibration left it
		return t.initial(id, longBefore)
	case m == atRow || m == inRates && !t.settles:
		return t.initial(id, atStart)
	case m != inRates:
		return t.initial(id, m)
	}
	before, during := t.initial(id, longBefore), t.initial(id, atStart)
	if before == during {
		return during
	}
	return t.define(id+string(m), func() string { return fmt.Sprintf("if(%s < 0, %s, %s)", timeColumn, before, during) })
}

// time is that of the SBML model. Pre-equilibration reads its inputs as they end up.
func (t *translator) time(m moment) string {
	switch {
	case m == atStart || m == longBefore:
		return "0"
	case m == inRates && t.settles:
		return t.define("model.time", func() string { return fmt.Sprintf("if(%s < 0, 1e12, %[1]s)", timeColumn) })
	}
	return timeColumn
}

// initial spells a value at the start, which a condition may override.
func (t *translator) initial(id string, m moment) string {
	s := t.model.symbols[id]
	switch {
	case t.isSet(id):
		return t.define(id+string(m), func() string {
			return t.choice(id+string(m), t.overrides(id, m), t.unconditional(m), func() string { return t.stated(id, m) })
		})
	case t.parameters[id].cells == nil && s != nil && s.initial != nil:
		return t.define(id+string(m), func() string { return t.stated(id, m) })
	}
	return t.stated(id, m)
}

// unconditional spells the ids in a condition's cells.
func (t *translator) unconditional(m moment) func(id string) string {
	return func(id string) string { return t.stated(id, m) }
}

// overrides lists, for each measurement, what its condition says of an id.
func (t *translator) overrides(id string, m moment) (cells []string) {
	for _, r := range t.measurements {
		condition := r.need("simulationConditionId")
		if m == longBefore {
			condition = cmp.Or(r.cells[preequilibration], condition)
		}
		cells = append(cells, t.conditions[condition].cells[id])
	}
	return cells
}

// stated spells a value as the table of parameters or else the SBML model has it.
func (t *translator) stated(id string, m moment) string {
	if t.parameters[id].cells != nil {
		return t.parameter(id)
	}
	s := t.model.symbols[id]
	switch {
	case s == nil:
		refuse("%s is neither in the SBML model nor in the table of parameters", id)
	case s.assigned != nil || s.name() == "reaction":
		return t.value(id, m)
	case s.initial != nil:
		return t.formula(s.initial, t.at(m))
	}
	for _, attribute := range [...]string{"value", "size", "stoichiometry", "initialConcentration", "initialAmount"} {
		value, ok := parseNumber(s.get(attribute))
		switch isAmount := s.is("hasOnlySubstanceUnits"); {
		case !ok:
		case attribute == "initialConcentration" && isAmount:
			return "(" + spell(value) + "*" + t.value(s.get("compartment"), m) + ")"
		case attribute == "initialAmount" && !isAmount:
			return "(" + spell(value) + "/" + t.value(s.get("compartment"), m) + ")"
		case s.name() == "species" || t.isState(id):
			return spell(value)
		default:
			return t.define(t.nameOf(id), func() string { return spell(value) })
		}
	}
	if dimensions, ok := parseNumber(s.get("spatialDimensions")); ok && dimensions == 0 { // a point, whose species are amounts
		return "1"
	}
	refuse("%s gives %s no value", t.model.path, id)
	return ""
}

func (t *translator) kinetics(reaction *symbol, m moment) string {
	law := reaction.child("kineticLaw")
	if law.math() == nil {
		t.model.refuse("no kinetic law for " + reaction.get("id"))
	}
	locals := slices.Concat(law.list("Parameters"), law.list("LocalParameters"))
	return t.formula(law.math(), func(id string) string {
		i := slices.IndexFunc(locals, func(e *element) bool { return e.get("id") == strings.TrimPrefix(id, ratePrefix) })
		switch {
		case i < 0:
			return t.value(id, m)
		case strings.HasPrefix(id, ratePrefix):
			return "0"
		case t.model.symbols[id] == nil && t.parameters[id].cells != nil && !t.isInObservables(id):
			refuse("%s: %s is local to the reaction %s, so no table can give it a value; make it a parameter of the model", t.parameters[id].place, id, reaction.get("id"))
		}
		return t.literal(&element{Text: locals[i].get("value")})
	})
}
