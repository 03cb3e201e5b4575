package langevin

import "fmt"

// named is an Objective, such as a formula, that can say what its parameters and terms are called.
type named interface {
	Parameters() []string
	Line(row int) int
}

func parameterName(objective Objective, i int) string {
	if o, ok := objective.(named); ok {
		return o.Parameters()[i]
	}
	return fmt.Sprintf("x[%d]", i)
}

func termName(objective Objective, i int) string {
	if o, ok := objective.(named); ok {
		return fmt.Sprintf("line %d of the file", o.Line(i))
	}
	return fmt.Sprintf("term %d", i)
}
