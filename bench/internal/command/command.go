// Package command builds and times programs, for the benchmarks.
package command

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Langevin is the package of our command.
const Langevin = "github.com/langevin/langevin/cmd/langevin"

// A Program is the path of an executable.
type Program string

// Build compiles a main package, or a Go file, to the given path. It works from anywhere in the checkout.
func Build(source, path string) (Program, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = Program("go").Run(nil, "build", "-o", path, source)
	}
	return Program(path), err
}

// Run returns the CPU time of the whole process. A nil stdout discards what it prints.
func (p Program) Run(stdout io.Writer, args ...string) (time.Duration, error) {
	var stderr strings.Builder
	c := exec.Command(string(p), args...)
	c.Stdout, c.Stderr = stdout, &stderr
	if err := c.Run(); err != nil {
		return 0, fmt.Errorf("%s %q: %w: %s", filepath.Base(string(p)), args, err, strings.TrimSpace(stderr.String()))
	}
	return c.ProcessState.UserTime() + c.ProcessState.SystemTime(), nil
}
