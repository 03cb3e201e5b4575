//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/langevin/langevin/fit"
)

// writeWaves makes a table of noisy waves in some groups.
func writeWaves(t *testing.T, folder string, groups, rows int) {
	text, random := []byte("g,x,y\n"), rand.New(rand.NewPCG(1, 1))
	for g := range groups {
		for range rows {
			x := 10 * random.Float64()
			text = fmt.Appendf(text, "%d,%.4f,%.4f\n", g, x, 2*math.Sin((1+float64(g%7)/3)*x+1)+math.Sin(0.4*x*x)+0.3*random.NormFloat64())
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "waves.csv"), text, 0o666); err != nil {
		t.Fatal(err)
	}
}

// outputs returns what a call wrote, without the time that it took.
func outputs(folder string) string {
	result, _ := os.ReadFile(filepath.Join(folder, "result.json"))
	stream, _ := os.ReadFile(filepath.Join(folder, "stream.csv"))
	return regexp.MustCompile(`"seconds": .*`).ReplaceAllString(string(result), "") + string(stream)
}

func TestKilledAtRandomMoments(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes half a minute")
	}
	const kills = 20 // of each job
	for name, c := range map[string]struct {
		groups, rows int
		model, flags string
	}{
		"run":      {1, 2000, "y ~ a*sin(w*x + p)", "run waves.csv --method svrg-ld --step-size 1e-3 --beta 100 --batch 16 --epoch 50 --steps 1000000 --trace stream.csv --every 100"},
		"minimize": {0, 0, "sum(i=1..21, sum(j=i+1..22, r(i,j)^-6 - 2*r(i,j)^-3)); r(i,j) = sum(k=1..3, (x[i,k] - x[j,k])^2); -2 < x < 2", "minimize"},
		"fit":      {1, 700, "y ~ a*sin(w*x + p) + b*sin(k*x^2)", "fit waves.csv --loss cauchy --profile"},
		"groups":   {150, 40, "y ~ a*sin(w*x + p) + b*sin(k*x^2)", "fit waves.csv --by g"},
		"sample":   {30, 300, "y ~ student_t(4, m[g] + a*sin(x), s); m ~ normal(0, 1)", "sample waves.csv --save-draws stream.csv"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder, random := t.TempDir(), rand.New(rand.NewPCG(2, uint64(len(name))))
			writeWaves(t, folder, c.groups, c.rows)
			words := strings.Fields(c.flags + " --out result.json")
			command := func(extra ...string) *exec.Cmd {
				call := exec.Command("langevin", slices.Concat(words[:1], []string{c.model}, words[1:], extra)...)
				call.Dir, call.Stderr = folder, new(bytes.Buffer)
				return call
			}
			began := time.Now()
			if call := command("--workers", "1"); call.Run() != nil {
				t.Fatal(call.Stderr)
			}
			want, span := outputs(folder), time.Since(began)

			checkpoint, resumed := filepath.Join(folder, "progress"), 0
			for killed := 0; ; {
				call := command("--checkpoint", "progress", "--workers", fmt.Sprint(1+random.IntN(2)))
				if _, err := os.Stat(checkpoint); err == nil {
					resumed++
				}
				if err := call.Start(); err != nil {
					t.Fatal(err)
				}
				signal := [...]os.Signal{os.Kill, os.Kill, syscall.SIGTERM, os.Interrupt}[random.IntN(4)]
				killer := time.AfterFunc(time.Duration(random.Float64()*float64(span)/2), func() { call.Process.Signal(signal) })
				if killed >= kills {
					killer.Stop()
				}
				err := call.Wait()
				killer.Stop()
				if file, _ := os.ReadFile(filepath.Join(folder, "result.json")); file != nil {
					if _, err := fit.Read(bytes.NewReader(file)); err != nil {
						t.Fatalf("after %v: %v", signal, err)
					}
				}
				if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && (exit.ExitCode() == exitInterrupted || !exit.Exited()) {
					killed++
					continue
				}
				if err != nil || outputs(folder) != want {
					t.Fatalf("after %d kills the outputs differ: %v %s", killed, err, call.Stderr)
				}
				if killed >= kills {
					break
				}
				os.Remove(checkpoint)
			}
			if resumed == 0 {
				t.Error("no call found a checkpoint")
			}
		})
	}
}
