package engine

import (
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// These types are what a checkpoint stores, and serve nothing else. Package gob makes the
// names of their fields a format: add a field, but never rename one.
type (
	// PlanRecord is a Plan.
	PlanRecord struct {
		Method       Method
		Batch, Epoch int
	}

	// NoiseState is all that a Noise needs to go on.
	NoiseState struct {
		Stream streamRecord
		Unused []float64
	}

	// EstimatorState is all that an Estimator needs to go on, besides its plan.
	EstimatorState struct {
		Evaluations    int64
		Age            int
		Snapshot, Full []float64
		Stream         streamRecord
		Unused         []uint64
		Deck, Coming   []int
	}

	// BatchesState is all that Batches need to go on.
	BatchesState struct {
		Stream       streamRecord
		Unused       []uint64
		Deck, Coming []int
	}

	streamRecord struct{ State [4][8]uint64 }
)

// State returns a copy of z's state.
func (z *Noise) State() NoiseState {
	return NoiseState{streamRecord(z.stream), slices.Clone(z.buffer[z.used:])}
}

// Restore takes up a state, and reports whether it suits z.
func (z *Noise) Restore(s NoiseState) bool {
	if len(s.Unused) > len(z.buffer) {
		return false
	}
	z.stream, z.used = kernel.Stream(s.Stream), len(z.buffer)-len(s.Unused)
	copy(z.buffer[z.used:], s.Unused)
	return true
}

// State returns a copy of b's state.
func (b *Batches) State() BatchesState {
	return BatchesState{streamRecord(b.stream), slices.Clone(b.random[b.used:]), slices.Clone(b.deck), slices.Clone(b.coming)}
}

// Restore takes up a state, and reports whether it suits b, whose rows are among n.
func (b *Batches) Restore(s BatchesState, n int) bool {
	if len(s.Unused) > len(b.random) || len(s.Deck) != len(b.deck) || !AllBelow(s.Deck, n) {
		return false
	}
	if len(s.Coming) != 0 && len(s.Coming) != b.size || !AllBelow(s.Coming, n) {
		return false
	}
	b.coming = append(b.coming[:0], s.Coming...)
	b.stream, b.used = kernel.Stream(s.Stream), len(b.random)-len(s.Unused)
	copy(b.random[b.used:], s.Unused)
	copy(b.deck, s.Deck)
	return true
}

// State returns a copy of e's state.
func (e *Estimator) State() EstimatorState {
	var b BatchesState
	if e.batches != nil {
		b = e.batches.State()
	}
	return EstimatorState{e.Evaluations, e.age, slices.Clone(e.snapshot), slices.Clone(e.full), b.Stream, b.Unused, b.Deck, b.Coming}
}

// Restore takes up a state, and reports whether it suits e, whose sum must be of all the rows.
func (e *Estimator) Restore(s EstimatorState) bool {
	if len(s.Snapshot) != len(e.snapshot) || len(s.Full) != len(e.full) {
		return false
	}
	e.Evaluations, e.age = s.Evaluations, s.Age
	copy(e.snapshot, s.Snapshot)
	copy(e.full, s.Full)
	return e.batches == nil || e.batches.Restore(BatchesState{s.Stream, s.Unused, s.Deck, s.Coming}, e.sum.Rows().Count)
}

// AllBelow reports whether each of some indices is at least 0, and less than count.
func AllBelow(indices []int, count int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= count })
}
