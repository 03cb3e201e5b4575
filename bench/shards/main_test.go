package main

import (
	"math"
	"testing"
)

func TestMeanLeast(t *testing.T) {
	// Of the six pairs, three hold 1, two more hold 2, and the last holds 4.
	for count, want := range map[int]float64{1: 15.0 / 4, 2: 11.0 / 6, 4: 1} {
		if got := meanLeast([]float64{4, 1, 8, 2}, count); math.Abs(got-want) > 1e-15 {
			t.Errorf("the least of %d averages %v, want %v", count, got, want)
		}
	}
}
