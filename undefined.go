package langevin

import (
	"errors"
	"fmt"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/landscape"
)

// explainUndefined adds advice to the search's complaint that F is nowhere finite. It passes on any other error.
func explainUndefined(p engine.Problem, err error) error {
	var undefined *landscape.UndefinedError
	switch {
	case !errors.As(err, &undefined):
		return err
	case undefined.Infeasible, p.IsConstrained() && !undefined.Gradient && undefined.Term < 0:
		return errors.New("no point was found that meets all the constraints, with F finite there; look for two that contradict each other or a bound, or give a start")
	case undefined.Gradient:
		return errors.New("the gradient of F is not finite at any point tried, although F is; look for a root or a power of 0, or a division by 0")
	case undefined.Term >= 0:
		return fmt.Errorf("%s is not finite for any parameters tried; look there for a log of 0, a division by 0 or the like", p.TermName(undefined.Term))
	}
	return fmt.Errorf("%w; look for a log or a root of a negative number, or give bounds or a start", err)
}
