//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"
)

// TestEveryRowRuns keeps the sweep in step with the product. It judges no figure.
func TestEveryRowRuns(t *testing.T) {
	var printed strings.Builder
	rows := allRows(size{"tiny", 30})
	if err := inLab(func(l *lab) error { return sweep(&printed, l, rows, 0) }); err != nil {
		t.Error(err)
	}
	for _, r := range rows {
		if !regexp.MustCompile(`(?m)^\| ` + r.name + ` .*\| +\d+\.\d \| \w`).MatchString(printed.String()) {
			t.Errorf("%s has no ratio", r.name)
		}
	}
}
