package petab

import (
	"fmt"
	"slices"
	"strings"
)

// addEvent leaves out one that can never fire, and any assignment that has no formula.
func (m *sbml) addEvent(event *element) {
	for _, part := range [...]string{"delay", "priority"} {
		if event.child(part).math() != nil {
			m.refuse("an event with a " + part)
		}
	}
	for _, assignment := range event.list("EventAssignments") {
		if event.child("trigger").math() != nil && assignment.math() != nil {
			target := m.find(assignment.get("variable"))
			target.events = append(target.events, event)
		}
	}
}

// begun is a state that turns from 0 to 1 at the start, so that a condition which holds from the first becomes true.
const begun = "model.begun"

// events spells those that set a state, unless that has been done.
func (t *translator) events(id string) (lines []string) {
	s := t.model.symbols[id]
	events := s.events
	if t.isDilutedByEvents(s) {
		events = slices.Concat(events, t.model.find(s.get("compartment")).events)
	}
	for _, event := range events {
		if slices.Contains(t.written, event) {
			continue
		}
		t.written = append(t.written, event)
		if t.settles {
			t.model.refuse("events beside a pre-equilibration")
		}
		trigger := event.child("trigger")
		condition := t.formula(trigger.math(), t.at(inRates))
		t.checkOrder(event, condition)
		if trigger.get("initialValue") != "" && !trigger.is("initialValue") {
			condition += " and " + begun + " > 0.5"
			if !t.isDone[begun] {
				t.isDone[begun], lines = true, append(lines, fmt.Sprintf("d%s/d%s = 0", begun, timeColumn), begun+"(0) += 1")
			}
		}
		lines = append(lines, fmt.Sprintf("when(%s, %s)", condition, strings.Join(t.assignments(event), ", ")))
	}
	return lines
}

// checkOrder refuses events that fire together, if one could cancel or change another. SBML leaves their order open.
func (t *translator) checkOrder(event *element, condition string) {
	isFirm := func(e *element) bool {
		return e.get("useValuesFromTriggerTime") != "false" && e.child("trigger").get("persistent") != "false"
	}
	for _, other := range t.written {
		if other != event && !(isFirm(event) && isFirm(other)) && t.formula(other.child("trigger").math(), t.at(inRates)) == condition {
			t.model.refuse("two events with one trigger, whose order matters")
		}
	}
}

// assignments keeps the amount of each species whose compartment the event resizes.
func (t *translator) assignments(event *element) (sets []string) {
	values := map[string]string{}
	for _, assignment := range event.list("EventAssignments") {
		if assignment.math() != nil {
			values[assignment.get("variable")] = t.formula(assignment.math(), t.at(inRates))
		}
	}
	for _, id := range t.model.ids {
		s := t.model.symbols[id]
		value, compartment := values[id], s.get("compartment")
		if size := values[compartment]; size != "" && t.isDilutedByEvents(s) {
			if value == "" {
				value = t.value(id, inRates)
			}
			value += "*" + t.value(compartment, inRates) + "/" + size
		}
		if value != "" {
			sets = append(sets, t.state(id)+" = "+t.asState(id, value, inRates))
		}
	}
	return sets
}

// isDilutedByEvents reports whether a species is solved as a concentration, though events can resize its compartment.
func (t *translator) isDilutedByEvents(s *symbol) bool {
	return s.isConcentration() && s.rate != nil && t.model.find(s.get("compartment")).events != nil
}
