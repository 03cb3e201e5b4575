package model

import (
	"fmt"

	"github.com/langevin/langevin/internal/noise"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/table"
)

// StatesNoise reports whether Sigma or Covariance is set.
func (o Options) StatesNoise() bool { return o.Sigma != "" || o.Covariance != nil }

func (o Options) checkCovariance() error {
	switch {
	case o.Covariance == nil:
		return nil
	case o.weighing() != "" || o.SigmaX != nil || o.Loss != Squares:
		return option.Errorf("Covariance", "a covariance says all about the noise, so it cannot be combined with sigmas, weights or a robust loss")
	case len(o.Covariance) > noise.MostDenseRows:
		return option.Errorf("Covariance", "a covariance is limited to %d rows, but this has %d; for a long series, use arma or gp", noise.MostDenseRows, len(o.Covariance))
	}
	if err := noise.CheckMatrix(o.Covariance); err != nil {
		return option.Errorf("Covariance", "%v", err)
	}
	return nil
}

// checkCovarianceOf says whether Options.Covariance, if that is set, has a row for each of a table's. A subset only needs its own.
func (m *Model) checkCovarianceOf(t *table.Table) error {
	if size := len(m.options.Covariance); m.options.Covariance != nil && (t == nil || t.Len() != size && !t.IsSubset()) {
		rows := 0
		if t != nil {
			rows = t.Len()
		}
		return option.Errorf("Covariance", "the covariance has the wrong size: it is %d by %[1]d, but the data have %d rows. It needs one for each, even those that are left out", size, rows)
	}
	return nil
}

// factorCovariance takes that of the rows which count. Each is weighed by its variance given those before it.
func (p *Problem) factorCovariance() (*noise.Process, error) {
	matrix := p.model.options.Covariance
	numbers, err := p.table.RowNumbers()
	if err != nil {
		return nil, fmt.Errorf("the rows cannot be matched with the covariance's: %w", err)
	}
	rows, isTaken := make([]int, len(numbers)), make([]bool, len(matrix))
	for i, number := range numbers {
		if rows[i] = int(number); rows[i] >= len(matrix) || isTaken[rows[i]] {
			return nil, option.Errorf("Covariance", "the covariance has no row of its own for %v; it must go with one file, and have a row for each of that file's", p.table.Place(i))
		}
		isTaken[rows[i]] = true
	}
	process, spreads, err := noise.Stated(matrix, rows)
	if err != nil {
		return nil, option.Errorf("Covariance", "%v", err)
	}
	p.weights = spreads
	for i, spread := range spreads {
		p.weights[i] = 1 / (spread * spread)
	}
	return process, nil
}
