package reference

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Match returns, for each fitted parameter, the name of the one in Params whose value it has within a relative tolerance.
// Names or signs may differ only by a symmetry of the formula, as when two like terms change places.
func (c Case) Match(fitted map[string]float64, tolerance float64) (map[string]string, error) {
	p, err := c.bind()
	if err != nil {
		return nil, err
	}
	names := p.Parameters()
	if len(fitted) != len(names) || len(c.Params) != len(names) {
		return nil, fmt.Errorf("%v and %v are not both values of %v", fitted, c.Params, names)
	}
	// The symmetry is tried at a point that is in no way special.
	random := rand.New(rand.NewPCG(1, 2))
	point, image := make([]float64, len(names)), make([]float64, len(names))
	for i, name := range names {
		point[i] = c.Params[name] * (1 + 0.01*random.Float64())
	}
	matches, free := map[string]string{}, slices.Clone(names)
	for i, name := range names {
		sameSize := func(other string) bool { return math.Abs(math.Abs(fitted[name]/c.Params[other])-1) <= tolerance }
		j := i
		if !sameSize(free[j]) {
			j = slices.IndexFunc(free, sameSize)
		}
		if j < 0 {
			return nil, fmt.Errorf("%s = %.10g is not among %v", name, fitted[name], c.Params)
		}
		matches[name], free[j] = names[j], ""
		image[i] = math.Copysign(point[j], fitted[name])
	}
	n, _ := p.Size()
	e := p.NewEvaluator()
	e.Select(langevin.Rows{Count: n})
	here, _ := e.Eval(nil, point) // the sizes are right
	there, _ := e.Eval(nil, image)
	if !(math.Abs(there-here) <= 1e-9*math.Abs(here)) {
		return nil, fmt.Errorf("%v is not %v under any symmetry of the formula", fitted, c.Params)
	}
	return matches, nil
}

func (c Case) bind() (*model.Problem, error) {
	m, err := model.Compile(c.Formula, &model.Options{Sigma: c.Sigma})
	if err != nil {
		return nil, err
	}
	var data *table.Table
	if c.Data != "" {
		if data, err = table.ReadFile(context.Background(), c.Data, nil); err != nil {
			return nil, err
		}
	}
	return m.Bind(data)
}
