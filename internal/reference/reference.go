// Package reference reads problems whose best answer is known, for tests and benchmarks.
//
// The folder that LANGEVIN_CASES names has a folder for each set, and in that a file cases.jsonl with a Case on each line.
package reference

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// Folder returns LANGEVIN_CASES, which is empty if there are no cases.
func Folder() string { return os.Getenv("LANGEVIN_CASES") }

// A Case is a model, its data, and the best that is known of it.
type Case struct {
	Name, Formula string
	// Data is the path of the file, if there is one. Sigma names its column of standard deviations, if any.
	Data, Sigma string
	// Objective is the least F. A fit has RSS in its place, or neither if it has no one best answer.
	Objective, RSS *float64
	// Tolerance is relative. Floor is a value that counts as 0, where the data are exact.
	Tolerance, Floor float64
	// Params is the best point. Stderr is given only where both are certified.
	Params, Stderr map[string]float64
	// Expect is the code of a warning that the result must have.
	Expect string
}

// Read returns the cases of a set.
func Read(set string) (cases []Case, err error) {
	path := filepath.Join(Folder(), set, "cases.jsonl")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var c Case
		if err := json.Unmarshal(line, &c); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(cases)+1, err)
		}
		if c.Data != "" {
			c.Data = filepath.Join(filepath.Dir(path), c.Data)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// Goal returns the highest F, or for a fit the highest RSS, that counts as the best.
func (c Case) Goal() float64 {
	const slack = 1e-6
	switch tolerance := max(c.Tolerance, slack); {
	case c.RSS != nil:
		return max(*c.RSS*(1+tolerance), c.Floor)
	case c.Objective == nil:
		return math.Inf(1)
	case c.Tolerance == 0:
		return *c.Objective + slack*max(math.Abs(*c.Objective), 1)
	default:
		return *c.Objective + tolerance*math.Abs(*c.Objective)
	}
}
