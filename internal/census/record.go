package census

import (
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// A record is what a checkpoint stores of a census. The names of its fields are the format.
type record struct {
	Best  *search.Record
	Modes []modeRecord
}

type modeRecord struct {
	Minimum search.PointRecord
	Visits  int
}

func save(part *checkpoint.Part, best *search.Result, modes []Mode) {
	r := record{Best: search.NewRecord(best)}
	for _, m := range modes {
		r.Modes = append(r.Modes, modeRecord{search.PointRecord(m.Minimum), m.Visits})
	}
	part.Conclude(r)
}

// load returns nil if nothing was saved.
func load(part *checkpoint.Part, dim int) (best *search.Result, modes []Mode, err error) {
	var r record
	if found, err := part.Load(&r); !found || err != nil {
		return nil, nil, err
	}
	if r.Best == nil || !r.Best.Suits(dim) || r.Modes == nil {
		return nil, nil, part.Damaged()
	}
	for _, m := range r.Modes {
		if len(m.Minimum.X) != dim {
			return nil, nil, part.Damaged()
		}
		modes = append(modes, Mode{landscape.Minimum(m.Minimum), m.Visits})
	}
	return r.Best.Restore(), modes, nil
}
