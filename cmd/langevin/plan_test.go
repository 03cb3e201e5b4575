package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
)

func TestPlannedCommandRunsFromAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no POSIX shell")
	}
	call := func(result any, args ...string) {
		t.Helper()
		var stdout, stderr bytes.Buffer
		if status := execute(t.Context(), args, nil, &stdout, &stderr); status != 0 {
			t.Fatalf("%q: status %d: %s", args, status, &stderr)
		}
		if err := json.Unmarshal(stdout.Bytes(), result); err != nil {
			t.Fatal(err)
		}
	}
	var plan savedPlan
	call(&plan, "plan", "--json", "--epsilon", "0.001", "--effort", "0.05", "--set", "c=3", "--", "-c*log(x) + x # it's $x\nc = 1; x > 2")
	words, err := exec.Command("sh", "-c", `langevin() { shift; printf '%s\0' "$@"; }; `+plan.Run).Output()
	if err != nil {
		t.Fatal(err)
	}
	var run struct {
		Model     string
		Objective float64
	}
	call(&run, append([]string{"run", "--json"}, strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00")...)...)
	const least = -0.29583686600432912 // 3 − 3 ln 3
	if gap := run.Objective - least; run.Model != plan.Model || gap < 0 || gap > 0.01 {
		t.Errorf("%s ran %q to a gap of %g", plan.Run, run.Model, gap)
	}
}
