package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestARunAboveTheBestKnownIsWrong(t *testing.T) {
	s := study{kinds: regexp.MustCompile("circuits"), without: regexp.MustCompile("heirs"), count: 2, longRuns: 1, known: map[string]float64{"circuits 1": -1}}
	var out strings.Builder
	s.run(&out)
	for _, want := range []string{"| circuits | 2 | 1 | 1 | 1 |", "| heirs | 2 | 1 | 1 | 1 |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("there is no %q in\n%s", want, out.String())
		}
	}
}
