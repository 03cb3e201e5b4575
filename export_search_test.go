package langevin

import (
	"context"

	"github.com/langevin/langevin/internal/search"
)

// SearchWithout lets the external tests turn parts of the search off.
func SearchWithout(objective Objective, settings search.Settings) (*search.Result, error) {
	problem, err := analyse(objective, nil)
	if err != nil {
		return nil, err
	}
	return search.Run(context.Background(), problem, settings)
}
