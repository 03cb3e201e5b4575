package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table"
)

// ErrNoRows is the kind of error which says that no row of a table counts. That is no fault in a block of a stream.
var ErrNoRows = errors.New("no row counts")

// An emptyError is such an error, in its own words.
type emptyError struct{ error }

func (emptyError) Is(kind error) bool { return kind == ErrNoRows }

// chooseRows narrows the table to the rows that count, and finds their weights.
func (p *Problem) chooseRows() error {
	if p.table.Len() == 0 {
		return errors.New("the table has no rows")
	}
	var err error
	if p.model.source != nil && p.model.source.GoesAlongRows() {
		if _, err := p.table.RowNumbers(); err != nil {
			return fmt.Errorf("arma takes a step for each row, and %w", err)
		}
	}
	if p.model.source.HasHistory(p.header) {
		err = p.keepHistories()
	} else if p.model.where != nil {
		err = p.applyCondition()
	}
	if err == nil {
		err = p.chooseComplete()
	}
	if err != nil || p.model.source == nil {
		return err
	}
	return p.model.source.CheckRecords(p.table, p.Seen(), p.header, p.needs)
}

// chooseComplete leaves out the rows that lack a value.
func (p *Problem) chooseComplete() error {
	responses, amounts := p.model.source.Spared(p.header)
	needs := p.needs
	if p.model.source != nil && p.mayHaveBlanks() {
		weighing, _ := p.model.options.sources(p.header) // they have been read once
		blanks := lower.BlanksIn(p.header, append(weighing, p.model.source)...)
		if err := p.checkBlanks(blanks, amounts); err != nil {
			return err
		}
		needs, p.withBlanks = withoutValued(needs, blanks.Valued), blanks.Valued
	}
	if len(responses)+len(amounts) > 0 || p.silent != nil || p.model.source.KeepsGaps() {
		return p.chooseAmongSeen(needs, responses, amounts)
	}
	if err := p.dropMissing(needs); err != nil {
		return err
	}
	return p.weigh()
}

func (p *Problem) applyCondition() error {
	needs, err := p.model.where.Needs(p.header)
	if err != nil {
		return err
	}
	blanks := lower.BlanksIn(p.header, p.model.where)
	if err := p.checkLabels(blanks, p.meetingCondition); err != nil {
		return err
	}
	if err := p.checkUnjudged(needs); err != nil && p.silent == nil {
		return err
	}
	if err := p.dropMissing(withoutValued(needs, blanks.Valued)); err != nil {
		return err
	}
	rows, err := p.meetingCondition()
	if err != nil {
		return fmt.Errorf("in the condition on rows: %w", err)
	}
	if len(rows) == 0 {
		return emptyError{fmt.Errorf("no row meets the condition %s", p.model.options.Where)}
	}
	return p.keep(rows)
}

// checkUnjudged refuses a condition on a response that is missing from a row which still affects the others.
func (p *Problem) checkUnjudged(condition table.Selection) error {
	responses, _ := p.model.source.Spared(p.header)
	for _, place := range responses {
		values, _ := p.table.Numbers(place) // any mistake is told later
		if row := slices.IndexFunc(values, math.IsNaN); row >= 0 && slices.Contains(condition.Numbers, place) {
			return option.Errorf("Where", "%v has no %s, so Options.Where cannot tell whether it stays, and other rows depend on it; "+
				"give the condition as Options.Weights, which keeps the effect of every row", p.table.Place(row), Quote(p.table.Names()[place]))
		}
	}
	return nil
}

func (p *Problem) meetingCondition() (rows []int, err error) {
	err = p.model.where.Values(p.table, p.header, func(first int, values []float64) error {
		err := memory.Grow(&rows, len(values))
		for i := 0; i < len(values) && err == nil; i++ {
			if values[i] != 0 {
				rows = append(rows, first+i)
			}
		}
		return err
	})
	return rows, err
}

// chooseAmongSeen is for a model in which a row without a term can still affect the others.
func (p *Problem) chooseAmongSeen(needs table.Selection, responses, amounts []int) error {
	without := func(places ...[]int) table.Selection {
		isSpared := func(place int) bool { return slices.Contains(slices.Concat(places...), place) }
		return table.Selection{Numbers: slices.DeleteFunc(slices.Clone(needs.Numbers), isSpared), Labels: needs.Labels}
	}
	weighing, _ := p.model.options.needs(p.header) // they have been found once
	own, _ := p.model.source.Needs(p.header)
	weights := slices.DeleteFunc(weighing.Numbers, func(place int) bool { return slices.Contains(own.Numbers, place) })
	isDose := p.model.source.DoseRows(p.table, p.header)
	if err := checkDoses(p.table, isDose, needs.Labels); err != nil {
		return err
	}
	needed := without(responses, amounts, weights)
	if p.model.source.KeepsGaps() {
		needed.Numbers = nil
	}
	if err := p.dropMissingBut(needed, isDose); err != nil {
		return err
	}
	p.seen = p.table
	for row := range p.seen.Len() {
		p.counted = append(p.counted, row)
	}
	if err := p.dropMissing(without(amounts)); err != nil {
		return err
	}
	if err := p.weigh(); err != nil {
		return err
	}
	// A row that gives an amount is not missed.
	jumps := map[table.Place]bool{}
	maps.Copy(jumps, p.silent)
	if p.model.source.HasRecords() { // which say for themselves whether they are readings
		amounts = nil
	}
	for _, place := range amounts {
		values, err := p.seen.Numbers(place)
		if err != nil {
			return err
		}
		for row, v := range values {
			jumps[p.seen.Place(row)] = jumps[p.seen.Place(row)] || !math.IsNaN(v)
		}
	}
	if p.dropped = slices.DeleteFunc(p.dropped, func(place table.Place) bool { return jumps[place] }); len(p.dropped) == 0 {
		p.dropped = nil
	}
	return nil
}

// Seen returns the rows of Table and, among them, those without a response that still take part, as doses or in operations across rows.
func (p *Problem) Seen() *table.Table { return cmp.Or(p.seen, p.table) }

// arranged returns the rows that count and then the others that are seen, with the place of each row of the file; or the former and nil if there are no others.
func (p *Problem) arranged() (_ *table.Table, order []int32) {
	if p.seen == nil || p.seen.Len() == len(p.counted) {
		return p.table, nil
	}
	rows := slices.Clone(p.counted)
	for row := range p.seen.Len() {
		place, counts := slices.BinarySearch(p.counted, row)
		if !counts {
			place, rows = len(rows), append(rows, row)
		}
		order = append(order, int32(place))
	}
	return p.seen.Subset(rows), order
}

// dropMissing leaves out, and counts, the rows that lack a value in one of the columns.
func (p *Problem) dropMissing(columns table.Selection) error { return p.dropMissingBut(columns, nil) }

// dropMissingBut spares some rows, unless that is nil.
func (p *Problem) dropMissingBut(columns table.Selection, isSpared []bool) error {
	t := p.table
	var missing []bool
	var culprit string
	count := 0
	mark := func(place, row int) {
		if isSpared != nil && isSpared[row] {
			return
		}
		if missing == nil {
			missing, culprit = make([]bool, t.Len()), t.Names()[place]
		}
		if !missing[row] {
			missing[row], count = true, count+1
		}
	}
	for _, place := range columns.Numbers {
		if t.Sparse() != nil && place > 0 {
			break // a sparse feature that is absent is 0
		}
		values, err := t.Numbers(place)
		if err != nil {
			return err
		}
		if !math.IsNaN(kernel.Sum(values)) {
			continue
		}
		for row, v := range values {
			if math.IsNaN(v) {
				mark(place, row)
			}
		}
	}
	for _, place := range columns.Labels {
		labels, err := t.Labels(place)
		if err != nil {
			return err
		}
		for row, code := range labels.Codes {
			if code < 0 {
				mark(place, row)
			}
		}
	}
	if missing == nil {
		return nil
	}
	if err := memory.Grow(&p.dropped, count); err != nil {
		return err
	}
	for row, drop := range missing {
		if drop {
			p.dropped, p.droppedRows = append(p.dropped, t.Place(row)), append(p.droppedRows, p.origin(row))
		}
	}
	if count == t.Len() {
		return emptyError{fmt.Errorf("every row lacks a value in %s or another column that the model uses", culprit)}
	}
	return p.keepIf(t.Len()-count, func(row int) bool { return !missing[row] })
}

// keepIf narrows the table to the rows that pass a test, of which there are count.
func (p *Problem) keepIf(count int, passes func(row int) bool) error {
	var rows []int
	if err := memory.Grow(&rows, count); err != nil {
		return err
	}
	for row := range p.table.Len() {
		if passes(row) {
			rows = append(rows, row)
		}
	}
	return p.keep(rows)
}

func (p *Problem) origin(row int) int {
	if p.origins == nil {
		return row
	}
	return p.origins[row]
}

// keep narrows the table to a copy of some rows, whose list it takes over.
func (p *Problem) keep(rows []int) error {
	needs := p.needs
	if where := p.model.where; where != nil {
		more, _ := where.Needs(p.header) // they have been found once
		needs = merge(needs, more)
	}
	const lineNumbers = 16 // bytes a row, if the rows are scattered
	size := len(rows) * (lineNumbers + 4*len(needs.Labels))
	if sparse := p.table.Sparse(); sparse == nil {
		size += len(rows) * 8 * len(needs.Numbers)
	} else {
		for _, row := range rows {
			size += 16 + 12*(sparse.Start[row+1]-sparse.Start[row])
		}
	}
	err := memory.Require(int64(size))
	if err == nil {
		p.table = p.table.Subset(rows)
		for i := 0; p.seen != nil && i < len(rows); i++ {
			p.counted[i] = p.counted[rows[i]]
		}
		p.counted = p.counted[:min(len(rows), len(p.counted))]
		for i, row := range rows {
			rows[i] = p.origin(row)
		}
		p.origins = rows
	}
	return err
}

func (p *Problem) weigh() error {
	options := p.model.options
	name := options.weighing()
	if name == "" {
		return nil
	}
	values, err := valuesOf(name, p.table, p.header)
	if err != nil {
		return err
	}
	if err := memory.Grow(&p.weights, len(values)); err != nil {
		return err
	}
	for row, v := range values {
		weight := options.weightOf(v)
		if options.Sigma != "" && (!(v > 0) || weight == 0 || math.IsInf(weight, 0)) {
			return fmt.Errorf("%v: the sigma in %s is %g, but must be above 0, with a square that fits a float64", p.table.Place(row), name, v)
		}
		if !(weight >= 0) || math.IsInf(weight, 0) {
			return fmt.Errorf("%v: the weight in %s is %g, but must be finite, and 0 or more", p.table.Place(row), name, v)
		}
		if weight > 0 {
			p.weights = append(p.weights, weight)
		}
	}
	switch len(p.weights) {
	case 0:
		return emptyError{fmt.Errorf("every weight in %s is 0", name)}
	case len(values):
		return nil
	}
	p.hasZeroWeights = true
	return p.keepIf(len(p.weights), func(row int) bool { return values[row] != 0 })
}
