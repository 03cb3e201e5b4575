package langevin_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/objective"
)

// A fuse is an objective that ends a context after so many evaluations.
type fuse struct {
	langevin.Objective
	left, used atomic.Int64
	blow       context.CancelFunc
}

func (f *fuse) NewEvaluator() langevin.Evaluator { return fused{f.Objective.NewEvaluator(), f} }

func (f *fuse) Describe() (d objective.Description) {
	_, d.Redundant = f.Objective.(redundant)
	return d
}

type fused struct {
	langevin.Evaluator
	fuse *fuse
}

func (e fused) Eval(grad, x []float64) (float64, error) {
	e.fuse.used.Add(1)
	if e.fuse.left.Add(-1) == 0 {
		e.fuse.blow()
	}
	return e.Evaluator.Eval(grad, x)
}

// alike is many equal terms. It is quick, but the search takes it to be slow, and so rests and keeps bookmarks.
type alike struct {
	n, dim int
	term   func(grad, x []float64) float64
}

func (a alike) Size() (n, dim int)               { return a.n, a.dim }
func (a alike) NewEvaluator() langevin.Evaluator { return a }
func (alike) Select(langevin.Rows)               {}

func (a alike) Eval(grad, x []float64) (float64, error) {
	clear(grad)
	if grad == nil {
		grad = make([]float64, a.dim)
	}
	return a.term(grad, x), nil
}

func ripples(grad, x []float64) (f float64) {
	for i := range x {
		next := (i + 1) % len(x)
		z := x[i] + 0.6*x[next] - math.Cos(float64(i))
		f += z*z + 3 - 3*math.Cos(4*z)
		grad[i] += 2*z + 12*math.Sin(4*z)
		grad[next] += 0.6 * (2*z + 12*math.Sin(4*z))
	}
	return f
}

func valley(grad, x []float64) (f float64) {
	for i := range len(x) - 1 {
		bend, slope := x[i+1]-x[i]*x[i], 1-x[i]
		f += 100*bend*bend + slope*slope
		grad[i] -= 400*bend*x[i] + 2*slope
		grad[i+1] += 200 * bend
	}
	return f
}

func twoWells(grad, x []float64) float64 {
	grad[0], grad[1] = 4*x[0]*(x[0]*x[0]-1)+0.1-2*x[0]*(x[1]-x[0]*x[0]), x[1]-x[0]*x[0]
	return math.Pow(x[0]*x[0]-1, 2) + 0.1*x[0] + grad[1]*grad[1]/2
}

func funnel(grad, x []float64) (f float64) {
	f, grad[0] = x[0]*x[0]/4, x[0]/2
	for i := 1; i < len(x); i++ {
		grad[i] = x[i] * math.Exp(-x[0])
		f += (x[i]*grad[i] + x[0]) / 2
		grad[0] += (1 - x[i]*grad[i]) / 2
	}
	return f
}

func scatteredMean(n int) langevin.Objective {
	return langevin.Terms(n, 2, func(i int, grad, x []float64) float64 {
		u := math.Sin(float64(i))
		r := x[0] + x[1]*u - math.Cos(7*float64(i))
		if grad != nil {
			grad[0], grad[1] = r, r*u
		}
		return r * r / 2
	})
}

// redundant has an objective sampled as a network is.
type redundant struct{ langevin.Objective }

func TestInterruptedCallsEndAsUnbrokenOnes(t *testing.T) {
	type call func(context.Context, langevin.Objective, int) (string, error)
	minimize := func(method langevin.Method) call {
		return func(ctx context.Context, o langevin.Objective, workers int) (string, error) {
			r, err := langevin.Minimize(ctx, o, &langevin.Options{Seed: 3, Workers: workers, Method: method})
			if err != nil {
				return "", err
			}
			r.Elapsed, r.Curvature = 0, nil
			return fmt.Sprint(*r), nil
		}
	}
	sample := func(opts langevin.SampleOptions) call {
		return func(ctx context.Context, o langevin.Objective, workers int) (string, error) {
			opts.Workers = workers
			p, err := langevin.Sample(ctx, o, &opts)
			if err != nil {
				return "", err
			}
			p.Elapsed = 0
			return fmt.Sprint(*p), nil
		}
	}
	for name, c := range map[string]struct {
		objective langevin.Objective
		call      call
	}{
		"many chains":        {alike{1, 6, ripples}, minimize(0)},
		"long chains":        {alike{400, 40, ripples}, minimize(0)},
		"rungs and batches":  {alike{100_000, 12, ripples}, minimize(langevin.SVRGLD)},
		"long descents":      {alike{300, 150, valley}, minimize(0)},
		"two modes":          {alike{1000, 2, twoWells}, sample(langevin.SampleOptions{Beta: 6, Draws: 4000})},
		"retuning":           {alike{1, 5, funnel}, sample(langevin.SampleOptions{})},
		"a diagonal metric":  {alike{1, 210, bowl}, sample(langevin.SampleOptions{Draws: 200})},
		"an ensemble":        {redundant{alike{1000, 210, bowl}}, sample(langevin.SampleOptions{Draws: 60})},
		"unadjusted batches": {scatteredMean(200), sample(langevin.SampleOptions{Options: langevin.Options{Method: langevin.SVRGLD}, Draws: 6000})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole := &fuse{Objective: c.objective}
			want, err := c.call(t.Context(), whole, 1)
			if err != nil {
				t.Fatal(err)
			}
			// No attempt gets a third of the evaluations, so the work ends only if each goes on from the last.
			const mostAttempts = 200
			path, random := filepath.Join(t.TempDir(), "progress"), rand.New(rand.NewPCG(1, 2))
			for attempt := range mostAttempts {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				ctx, finish, err := langevin.WithCheckpoint(ctx, path, nil)
				if err != nil {
					t.Fatal(err)
				}
				broken := &fuse{Objective: c.objective, blow: func() { cancel(); time.Sleep(time.Millisecond) }}
				broken.left.Store(1 + int64(float64(whole.used.Load())*math.Pow(random.Float64(), 3)/3))
				got, err := c.call(ctx, broken, 1+attempt%3)
				if err := finish(); err != nil {
					t.Fatal(err)
				}
				if errors.Is(err, context.Canceled) {
					continue
				}
				if err != nil || got != want || attempt < 2 {
					t.Fatalf("after %d interruptions: %v\n got %.300s\nwant %.300s", attempt, err, got, want)
				}
				return
			}
			t.Fatalf("no result after %d attempts", mostAttempts)
		})
	}
}

func bowl(grad, x []float64) (f float64) {
	for i, v := range x {
		grad[i] = v * float64(1+i)
		f += v * grad[i] / 2
	}
	return f
}

func TestCheckpointRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "progress")
	attempt := func(job map[string]string, opts *langevin.Options) error {
		ctx, finish, err := langevin.WithCheckpoint(t.Context(), path, job)
		if err != nil {
			return err
		}
		_, err = langevin.Minimize(ctx, alike{1, 2, twoWells}, opts)
		return errors.Join(err, finish())
	}
	job := map[string]string{"the data": "March"}
	if err := attempt(job, nil); err != nil {
		t.Fatal(err)
	}
	good, _ := os.ReadFile(path)
	refused := func(content []byte, job map[string]string, opts *langevin.Options, want string) {
		t.Helper()
		os.WriteFile(path, content, 0o666)
		if err := attempt(job, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want a refusal with %q", err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != string(content) {
			t.Fatal("the refused file was changed")
		}
	}
	refused(good, map[string]string{"the data": "April"}, nil, `the data is "April", but "March" in the checkpoint`)
	refused(good, job, &langevin.Options{Seed: 7}, `the seed is "7", but not set in the checkpoint`)
	refused([]byte(strings.Replace(string(good), "format 1", "format 9", 1)), job, nil, "it has format 9")
	for at := 0; at < len(good); at += 7 {
		refused(good[:at], job, nil, "damaged")
		flipped := []byte(string(good))
		flipped[at] ^= 0x40
		refused(flipped, job, nil, "damaged")
	}
}

func TestChainGoesOnFromItsState(t *testing.T) {
	for _, n := range [...]int{50, 10_000} { // batches are dealt from a deck, or drawn freely
		for _, method := range [...]langevin.Method{langevin.GLD, langevin.SGLD, langevin.SVRGLD} {
			opts := langevin.ChainOptions{Method: method, StepSize: 0.05, Beta: 10, Batch: 7, Epoch: 9, Seed: 5}
			whole, _ := langevin.NewChain(scatteredMean(n), opts)
			pieces, _ := langevin.NewChain(scatteredMean(n), opts)
			for steps := range 20 {
				state, err := pieces.MarshalBinary()
				pieces, _ = langevin.NewChain(scatteredMean(n), opts)
				if err = errors.Join(err, pieces.UnmarshalBinary(state), pieces.Run(t.Context(), steps), whole.Run(t.Context(), steps)); err != nil {
					t.Fatal(err)
				}
			}
			if got, want := fmt.Sprint(pieces.X(), pieces.Steps(), pieces.GradientEvaluations()), fmt.Sprint(whole.X(), 190, whole.GradientEvaluations()); got != want {
				t.Errorf("%v on %d terms: got %s, want %s", method, n, got, want)
			}
		}
	}
}
