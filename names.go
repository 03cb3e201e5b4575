package langevin

import (
	"errors"
	"fmt"

	"github.com/langevin/langevin/internal/search"
)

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

// explainUndefined adds advice to the search's complaint that F is nowhere finite. It passes on any other error.
func explainUndefined(objective Objective, err error) error {
	var undefined *search.UndefinedError
	switch {
	case !errors.As(err, &undefined):
		return err
	case undefined.Gradient:
		return errors.New("the gradient of F is not finite at any point tried, although F is; look for a root or a power of 0, or a division by 0")
	case undefined.Term >= 0:
		return fmt.Errorf("%s is not finite for any parameters tried; look there for a log of 0, a division by 0 or the like", termName(objective, undefined.Term))
	}
	return fmt.Errorf("%w; look for a log or a root of a negative number, or give bounds or a start", err)
}
