package petab

import (
	"cmp"
	"fmt"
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

// reserved are the ids that mean something else in the language, or are columns of the table.
var reserved = []string{"and", "or", "not", "pi", "inf", "col", "exp", "log", "if", "experiment", "normal", "lognormal", timeColumn, measurementColumn, observableColumn}

func (t *translator) nameOf(id string) string {
	if !identifier.MatchString(id) {
		refuse("%q is not a valid id", id)
	}
	if slices.Contains(reserved, id) {
		return id + ".id"
	}
	return id
}

func (t *translator) isState(id string) bool {
	s := t.model.symbols[id]
	return s != nil && s.assigned == nil && (s.rate != nil || s.changes != nil || s.name() == "species" && t.isSet(id) && !s.is("constant"))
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
	case s != nil && s.assigned != nil:
		if t.isSet(id) || t.parameters[id].cells != nil {
			refuse("%s has an assignment rule, so no table can give it a value", id)
		}
		return t.define(id+string(m), func() string { return t.formula(s.assigned, t.at(m)) })
	case s != nil && s.name() == "reaction":
		return t.define(id+string(m), func() string { return t.kinetics(s, m) })
	case t.isState(id) && m == inRates:
		return t.state(id)
	case t.isState(id) && m == atRow:
		return t.state(id) + "(" + timeColumn + ")"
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
		case s.name() == "species":
			return spell(value)
		default:
			return t.define(t.nameOf(id), func() string { return spell(value) })
		}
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
		i := slices.IndexFunc(locals, func(e *element) bool { return e.get("id") == id })
		if i < 0 || t.model.symbols[id] == nil && t.parameters[id].cells != nil {
			return t.value(id, m)
		}
		return t.literal(&element{Text: locals[i].get("value")})
	})
}

// state returns the name of one, whose equations are written later.
func (t *translator) state(id string) string {
	if !slices.Contains(t.states, id) {
		t.states = append(t.states, id)
	}
	return t.nameOf(id)
}

func (t *translator) equations(id string) (lines []string) {
	name, rate := t.nameOf(id), t.rate(t.model.symbols[id])
	if !t.settles {
		return []string{fmt.Sprintf("d%s/d%s = %s", name, timeColumn, rate), fmt.Sprintf("%s(0) = %s", name, t.initial(id, atStart))}
	}
	if slices.ContainsFunc(t.measurements, func(r row) bool { return r.cells[preequilibration] == "" }) {
		rate = fmt.Sprintf("if(%s < 0 and not %s, 0, %s)", timeColumn, t.flag("is.settled", func(r row) bool { return r.cells[preequilibration] != "" }), rate)
	}
	lines = []string{fmt.Sprintf("d%s/d%s = %s", name, timeColumn, rate), fmt.Sprintf("%s(-inf) = %s", name, t.initial(id, longBefore))}
	if t.isSet(id) {
		value := t.choice(id+".reset", t.overrides(id, atStart), t.unconditional(atStart), func() string { return name })
		lines = append(lines, fmt.Sprintf("%s(0) += %s - %[1]s", name, value))
	}
	return lines
}

func (t *translator) rate(s *symbol) string {
	if s.rate != nil {
		return t.formula(s.rate, t.at(inRates))
	}
	var terms []string
	for _, c := range s.changes {
		share := ""
		switch formula := c.reference.child("stoichiometryMath").math(); {
		case formula != nil:
			share = t.formula(formula, t.at(inRates)) + "*"
		case c.reference.get("id") != "" && t.model.find(c.reference.get("id")).hasFormula():
			share = t.value(c.reference.get("id"), inRates) + "*"
		case cmp.Or(c.reference.get("stoichiometry"), "1") != "1":
			share = t.literal(&element{Text: c.reference.get("stoichiometry")}) + "*"
		}
		terms = append(terms, c.sign+" "+share+t.value(c.reaction, inRates))
	}
	sum := strings.TrimPrefix(strings.Join(terms, " "), "+ ")
	if sum == "" || s.is("hasOnlySubstanceUnits") {
		return cmp.Or(sum, "0")
	}
	compartment := s.get("compartment")
	if t.changesInTime(compartment, map[string]bool{}) {
		t.model.refuse("the compartment " + compartment + ", whose size changes")
	}
	return "(" + sum + ")/" + t.value(compartment, inRates)
}

func (t *translator) changesInTime(id string, seen map[string]bool) (changes bool) {
	s := t.model.symbols[id]
	if s != nil && s.assigned != nil && !seen[id] {
		seen[id] = true
		t.formula(s.assigned, func(other string) string {
			changes = changes || t.changesInTime(other, seen)
			return other
		})
	}
	return changes || id == timeID || t.isState(id) || s != nil && s.name() == "reaction"
}
