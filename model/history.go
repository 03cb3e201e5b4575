package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/table"
)

// Under differential equations a row that is no reading can still give a dose, or a covariate's next value. Such a row stays, with a blank for its response.

// withoutResponses returns a table in which the rows that pass a test have none.
func (m *Model) withoutResponses(t *table.Table, h lower.Header, passes func(row int) bool) (*table.Table, error) {
	for _, place := range m.source.LeftColumns(h) {
		values, err := t.Numbers(place)
		if err != nil {
			return nil, err
		}
		values = slices.Clone(values)
		for row := range values {
			if passes(row) {
				values[row] = math.NaN()
			}
		}
		if t, err = t.With(t.Names()[place], values); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// withoutNonReadings blanks the responses of the records that are none, and says which those are.
func (m *Model) withoutNonReadings(t *table.Table, h lower.Header) (_ *table.Table, are []bool, err error) {
	if are, err = m.source.NonReadings(t, h); are == nil {
		return t, nil, err
	}
	t, err = m.withoutResponses(t, h, func(row int) bool { return are[row] })
	return t, are, err
}

// keepHistories applies the condition to the readings alone. A subject who keeps one keeps all the rows that bear on it.
func (p *Problem) keepHistories() (err error) {
	source := p.model.source
	t, isSilent, err := p.model.withoutNonReadings(p.table, p.header)
	if err != nil {
		return err
	}
	p.table, p.silent = t, map[table.Place]bool{}
	isDose := source.DoseRows(t, p.header)
	for row := range t.Len() {
		if isDose != nil && isDose[row] || isSilent != nil && isSilent[row] {
			p.silent[t.Place(row)] = true
		}
	}
	if p.model.where == nil {
		return nil
	}
	chosen := *p
	if err := chosen.applyCondition(); err != nil {
		return err
	}
	p.dropped, p.droppedRows = chosen.dropped, chosen.droppedRows
	subjects, meets, isKept := source.Subjects(t, p.header), make([]bool, t.Len()), map[int32]bool{}
	for _, row := range chosen.origins {
		meets[row] = true
		isKept[subjects[row]] = isKept[subjects[row]] || !p.silent[t.Place(row)]
	}
	var rows []int
	for row := range t.Len() {
		place, isOfKept := t.Place(row), isKept[subjects[row]]
		switch {
		case meets[row] && isOfKept:
			rows = append(rows, row)
		case isOfKept && (p.silent[place] || source.StatesExperiments()):
			rows, p.silent[place] = append(rows, row), true
		}
	}
	if rows == nil {
		return emptyError{fmt.Errorf("no reading meets the condition %s", p.model.options.Where)}
	}
	if p.table, err = p.model.withoutResponses(t, p.header, func(row int) bool { return !meets[row] }); err != nil {
		return err
	}
	return p.keep(rows)
}

// checkDoses refuses one that lacks a label, and so may belong to anyone.
func checkDoses(t *table.Table, isDose []bool, labelled []int) error {
	for _, place := range labelled {
		labels, _ := t.Labels(place) // any mistake is told later
		for row, code := range labels.Codes {
			if isDose != nil && isDose[row] && (code < 0 || labels.Levels[code] == ".") { // NONMEM's blank
				return fmt.Errorf("%v gives a dose, but lacks %s", t.Place(row), Quote(t.Names()[place]))
			}
		}
	}
	return nil
}

// IsDosed reports, for package fit, whether the rows of a file with these columns give doses.
func (m *Model) IsDosed(names []string) bool {
	return m.source != nil && m.source.IsDosed(m.source.Header(m.namesFor(names)))
}

// CheckGroups refuses, for package fit, to group a table by a column that would part a subject's readings from its doses.
func (m *Model) CheckGroups(t *table.Table, place int) error {
	if err := m.checkCovarianceOf(t); err != nil {
		return err
	}
	h := m.source.Header(m.namesFor(t.Names()))
	if !m.source.HasHistory(h) {
		return nil
	}
	if row := m.source.PartedRow(t, h, place); row >= 0 {
		return fmt.Errorf("%v differs in %s from an earlier row of its subject, so groups would part readings from their doses. Choose the readings with Options.Where, or index the parameters, as in CL[%[2]s]",
			t.Place(row), Quote(t.Names()[place]))
	}
	return nil
}

// Records returns the columns of a file that the model looks at though it may not name them: NONMEM's, under differential equations.
func (m *Model) Records(names []string) table.Selection { return m.source.Records(names) }
