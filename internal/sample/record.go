package sample

import (
	"math/rand/v2"
	"time"

	"github.com/langevin/langevin/internal/engine"
)

// These types are what a checkpoint stores, and serve nothing else. Package gob makes the
// names of their fields a format: add a field, but never rename one.

// A samplerRecord is the sampler between two rounds, or else its result.
type samplerRecord struct {
	Result *resultRecord

	Elapsed                  time.Duration
	Modes                    []modeRecord
	Adopted, Crowded         bool
	Symmetries               []exchangeRecord
	Opinions                 []opinionRecord
	Dilations                []dilationRecord
	Rejection                float64
	Stride                   *scheduleRecord
	Tuning                   *adaptationRecord
	Retunings, Drawn, Wanted int
	Whole                    potentialRecord
	Chains                   []chainRecord
}

type modeRecord struct {
	Peak, Centre                  []float64
	Diagonal, Root                []float64 // one of the two is the metric
	LogMass, Chance, Step, Length float64
}

type exchangeRecord struct {
	A, B       []int
	Key, Share int
	Flip       bool
}

type opinionRecord struct{ Precision, Pull []float64 }

type dilationRecord struct {
	Coordinate int
	Centre     float64
}

type scheduleRecord struct {
	Plan  engine.PlanRecord
	Size  float64
	Tries int
	Heavy []int
}

type adaptationRecord struct {
	Effort, Mode, Grown, Strayed int
	Settled                      bool
	Window                       windowRecord
	Round, Rounds                int
}

type windowRecord struct {
	Draws, Slopes matrixRecord
	Length        int
}

type matrixRecord struct {
	Data               []float64
	Rows, Cols, Stride int
}

type potentialRecord struct {
	Calls, Retired int64
	Plan           engine.PlanRecord
	Estimator      engine.EstimatorState
}

type chainRecord struct {
	Random     *rand.PCG
	Noise      engine.NoiseState
	Potential  potentialRecord
	U, X, Grad []float64
	Level      float64
	Mode       int
	Record     historyRecord
}

type historyRecord struct {
	Draws                   []float64
	Labels                  []uint8
	Divergences             int
	Acceptance, Transitions float64
	Positions, Slopes       []float64
}

// An ensembleRecord is an ensemble between two rounds.
type ensembleRecord struct {
	Elapsed  time.Duration
	Thinning int
	Walkers  []walkerRecord
}

type walkerRecord struct {
	Noise                        engine.NoiseState
	Potential                    potentialRecord
	Tuning                       engine.BatchesState
	Steps                        int
	Draws, Vectors               [][]float64
	Curvature, Scatter, StepSize float64
}

type resultRecord struct {
	Chains               [][]float64
	Marginals            []marginalRecord
	Doubts               []doubtRecord
	Improper             []int
	Modes                []peakRecord
	Aligned              bool
	Plan                 engine.PlanRecord
	StepSize, Acceptance float64
	Divergences          int
	Steps, Gradients     int64
}

type marginalRecord struct {
	Mean, SD, Q025, Q05, Median, Q95, Q975, RHat, BulkESS, TailESS, MCSE float64
}

type doubtRecord struct {
	Kind         Kind
	Slot         int
	Found, Limit float64
}

type peakRecord struct {
	X      []float64
	Weight float64
}
