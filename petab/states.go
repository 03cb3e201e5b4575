package petab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/langevin/langevin/table"
)

func (t *translator) isState(id string) bool {
	s := t.model.symbols[id]
	if s == nil || s.assigned != nil {
		return false
	}
	isReset := s.name() == "species" && t.isSet(id) && (t.settles || !s.is("constant"))
	return s.rate != nil || s.changes != nil || s.events != nil || isReset || t.isSolvedAsAmount(s)
}

// isSolvedAsAmount reports whether a symbol is a concentration in a compartment that changes size, which dilutes it.
func (t *translator) isSolvedAsAmount(s *symbol) bool {
	return s.isConcentration() && s.assigned == nil && s.rate == nil && t.changesInTime(s.get("compartment"), map[string]bool{})
}

func (t *translator) changesInTime(id string, seen map[string]bool) (changes bool) {
	s := t.model.symbols[id]
	if s == nil || seen[id] {
		return s == nil && t.parameters[id].cells == nil // the time, or a rate
	}
	seen[id] = true
	if s.assigned != nil {
		t.formula(s.assigned, func(other string) string {
			changes = changes || t.changesInTime(other, seen)
			return other
		})
		return changes
	}
	return s.name() == "reaction" || s.name() == "species" || s.rate != nil || s.events != nil
}

// state returns the name of one, whose equations are written later.
func (t *translator) state(id string) string {
	if !slices.Contains(t.states, id) {
		t.states = append(t.states, id)
	}
	switch {
	case t.isSolvedAsAmount(t.model.symbols[id]):
		return id + ".amount"
	case t.parameters[id].cells != nil: // which names its first value
		return id + ".state"
	}
	return t.nameOf(id)
}

// asState turns a symbol's value into its state's, and asSymbol does the reverse.
func (t *translator) asState(id, value string, m moment) string { return t.bySize(id, value, "*", m) }

func (t *translator) asSymbol(id, value string, m moment) string { return t.bySize(id, value, "/", m) }

func (t *translator) bySize(id, value, operator string, m moment) string {
	if s := t.model.symbols[id]; t.isSolvedAsAmount(s) {
		return "(" + value + operator + t.value(s.get("compartment"), m) + ")"
	}
	return value
}

func (t *translator) equations(id string) (lines []string) {
	name, rate := t.state(id), t.rate(t.model.symbols[id], inRates)
	first := func(m moment) string { return t.asState(id, t.initial(id, m), m) }
	if !t.settles {
		return []string{fmt.Sprintf("d%s/d%s = %s", name, timeColumn, rate), fmt.Sprintf("%s(0) = %s", name, first(atStart))}
	}
	if slices.ContainsFunc(t.measurements, func(r row) bool { return r.cells[preequilibration] == "" }) {
		rate = fmt.Sprintf("if(%s < 0 and not %s, 0, %s)", timeColumn, t.flag("is.settled", func(r row) bool { return r.cells[preequilibration] != "" }), rate)
	}
	lines = []string{fmt.Sprintf("d%s/d%s = %s", name, timeColumn, rate), fmt.Sprintf("%s(-inf) = %s", name, first(longBefore))}
	if t.isSet(id) {
		if t.isSolvedAsAmount(t.model.symbols[id]) {
			t.model.refuse("a compartment of changing size around " + id + ", a species that a condition sets after pre-equilibration")
		}
		value := t.choice(id+".reset", t.overrides(id, atStart), t.unconditional(atStart), func() string { return name })
		lines = append(lines, fmt.Sprintf("%s(0) += %s - %[1]s", name, value))
	}
	return lines
}

// rate spells that of a symbol's state.
func (t *translator) rate(s *symbol, m moment) string {
	if s.rate != nil {
		return t.formula(s.rate, t.at(m))
	}
	var terms []string
	for _, c := range s.changes {
		terms = append(terms, c.sign+" "+t.stoichiometry(c.reference, m)+t.value(c.reaction, m))
	}
	if terms == nil {
		return "0"
	}
	sum := "(" + strings.TrimPrefix(strings.Join(terms, " "), "+ ") + ")"
	if factor := cmp.Or(s.get("conversionFactor"), t.model.conversionFactor); factor != "" {
		sum += "*" + t.value(factor, m)
	}
	if s.isConcentration() && !t.isSolvedAsAmount(s) {
		sum += "/" + t.value(s.get("compartment"), m)
	}
	return sum
}

// stoichiometry spells a factor, with its sign of multiplication.
func (t *translator) stoichiometry(reference *element, m moment) string {
	switch id, formula := reference.get("id"), reference.child("stoichiometryMath").math(); {
	case formula != nil:
		return t.formula(formula, t.at(m)) + "*"
	case id != "" && (t.model.find(id).hasFormula() || t.isSet(id) || t.parameters[id].cells != nil):
		return t.value(id, m) + "*"
	case cmp.Or(reference.get("stoichiometry"), "1") != "1":
		return t.literal(&element{Text: reference.get("stoichiometry")}) + "*"
	}
	return ""
}

// rateOf spells SBML's function of that name.
func (t *translator) rateOf(id string, m moment) string {
	s := t.model.symbols[id]
	if s != nil && (s.assigned != nil || s.name() == "reaction") {
		t.model.refuse("the rateOf " + id + ", which has a formula")
	}
	if !t.isState(id) {
		return "0"
	}
	return t.define(id+".rate"+string(m), func() string {
		if !t.isSolvedAsAmount(s) {
			return t.rate(s, m)
		}
		compartment := s.get("compartment")
		return fmt.Sprintf("(%s - %s*%s)/%s", t.rate(s, m), t.value(id, m), t.rateOf(compartment, m), t.value(compartment, m))
	})
}

// experiments spells the statement that keeps apart the measurements whose conditions differ in the SBML model, if any do.
func (t *translator) experiments() []string {
	ids := slices.DeleteFunc(slices.Clone(t.model.ids), func(id string) bool { return !t.isSet(id) })
	numbers := map[string]int{}
	var labels []string
	for _, r := range t.measurements {
		cells := []string{fmt.Sprint(r.cells[preequilibration] == "")}
		for _, id := range ids {
			cells = append(cells, t.conditions[r.cells["simulationConditionId"]].cells[id], t.conditions[r.cells[preequilibration]].cells[id])
		}
		key := strings.Join(cells, "\t")
		numbers[key] = cmp.Or(numbers[key], len(numbers)+1)
		labels = append(labels, fmt.Sprint(numbers[key]))
	}
	if len(numbers) < 2 || t.states == nil {
		return nil
	}
	return []string{"experiment(" + t.addColumn(table.Column{Name: "experiment.number", Labels: labels}) + ")"}
}
