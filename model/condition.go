package model

import (
	"fmt"

	"github.com/langevin/langevin/internal/formula/lower"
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
	return &Condition{Model{where: where, options: Options{Where: text}}}, nil
}

// Select adds the columns that the condition reads to a selection.
func (c *Condition) Select(names []string, others table.Selection) (table.Selection, error) {
	own, err := c.model.where.Needs(lower.NewHeader(names))
	return merge(others, own), err
}

// Filter returns the rows that meet the condition.
func (c *Condition) Filter(t *table.Table) (*table.Table, error) {
	p := &Problem{model: &c.model, table: t, header: lower.NewHeader(t.Names())}
	err := p.chooseRows()
	return p.table, err
}
