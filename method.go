package langevin

import (
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/local"
)

// Method is one of the paper's three algorithms, which differ only in how they estimate the gradient.
// The zero Method leaves the choice to [Minimize]. As text it is "gld", "sgld", "svrg-ld" or "auto".
type Method = engine.Method

// The methods.
const (
	GLD    = engine.GLD    // Algorithm 1: all terms
	SGLD   = engine.SGLD   // Algorithm 2: a random batch
	SVRGLD = engine.SVRGLD // Algorithm 3: a random batch, against a snapshot's full gradient
)

// Descent is the local method that takes a search from each move to the next minimum.
type Descent = local.Method

// The descents.
const (
	LevenbergMarquardt = local.ByLevenbergMarquardt // for sums of squares
	TrustRegion        = local.ByTrustRegion        // for a BlackBox
	LBFGS              = local.ByLBFGS              // for all else
)
