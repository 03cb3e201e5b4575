package model

import (
	"fmt"

	"github.com/langevin/langevin/internal/formula/lower"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/table"
)

// Condition is a test on rows, as Options.Where takes it.
type Condition struct{ model Model }

// CompileCondition reads a condition such as "dose > 0".
func CompileCondition(text string) (*Condition, error) {
	where, err := lower.ParseExpression(text)
	if err != nil {
		return nil, fmt.Errorf("in the condition on rows: %w", err)
	}
	return &Condition{Model{where: where, options: Options{Where: text}, countsRows: syntax.CountsRows(text)}}, nil
}

// Select adds the columns that the condition reads to a selection.
func (c *Condition) Select(names []string, others table.Selection) (table.Selection, error) {
	own, err := c.model.where.Needs(lower.NewHeader(c.model.namesFor(names)))
	return merge(others, inFile(own, names)), err
}

// Filter returns the rows that meet the condition.
func (c *Condition) Filter(t *table.Table) (*table.Table, error) {
	t, err := c.model.numbered(t)
	if err != nil {
		return nil, err
	}
	p := &Problem{model: &c.model, table: t, header: lower.NewHeader(t.Names())}
	err = p.chooseRows()
	return p.table, err
}
