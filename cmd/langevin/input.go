package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"

	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/syntax"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// input is the flags that say what the problem is.
type input struct {
	options model.Options
	set     []string
	start   []string
	files   fileFlags
	by      string
	seed    uint64
	workers int
}

func (in *input) addFlags(c *cobra.Command, startUsage string) {
	flags := c.Flags()
	flags.StringVar(&in.options.Where, "where", "", "use only the rows that meet a `condition`, such as 'dose > 0'")
	flags.StringArrayVar(&in.set, "set", nil, "override a constant of the model, as in `N=3`")
	flags.StringVar(&in.options.Sigma, "sigma", "", "divide each residual by the standard deviation in a `column`")
	flags.StringVar(&in.options.Weights, "weights", "", "multiply each row's term by the weight in a `column`")
	flags.TextVar(&in.options.Loss, "loss", model.Squares, "a robust `loss`: huber, soft_l1, cauchy or tukey")
	flags.Float64Var(&in.options.Scale, "scale", 0, "the residuals' scale for a robust loss (default: estimated)")
	flags.StringArrayVar(&in.start, "start", nil, startUsage+", as `a=1,b=2` or @RESULT")
	in.files.addFlags(c)
	flags.Uint64Var(&in.seed, "seed", 1, "picks the random streams")
	flags.IntVar(&in.workers, "workers", 0, "threads (default: all)")
	c.MarkFlagsMutuallyExclusive("sigma", "weights")
}

// modelAndFile checks the arguments MODEL FILE, of which the file may be optional.
func modelAndFile(needsFile bool) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || len(args) == 1 && needsFile:
			return fmt.Errorf("usage: langevin %s", c.Use)
		case len(args) > 2:
			return fmt.Errorf("got %d arguments, but expected a model and a file; put the model in single quotes", len(args))
		}
		return nil
	}
}

// sources lists the files that a call reads.
func (in *input) sources(args []string) []string {
	paths := args[1:len(args):len(args)]
	for _, text := range append([]string{args[0]}, in.start...) {
		if path, ok := strings.CutPrefix(text, "@"); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// problem compiles the model, reads the columns that it needs, and binds the two.
func (in *input) problem(c *cobra.Command, args []string, line *progressLine) (*model.Problem, error) {
	m, t, err := in.load(c, args, line)
	if err != nil {
		return nil, err
	}
	p, err := m.Bind(t)
	return p, blame("model", err)
}

func (in *input) load(c *cobra.Command, args []string, line *progressLine) (m *model.Model, t *table.Table, err error) {
	if in.options.Set, err = assignments("--set", in.set); err != nil {
		return nil, nil, err
	}
	if in.workers < 0 {
		return nil, nil, errors.New("--workers cannot be negative")
	}
	if err := in.files.check(); err != nil {
		return nil, nil, err
	}
	if m, err = in.compile(args[0]); err != nil || len(args) < 2 {
		return m, nil, blame("model", err)
	}
	opts := table.Options{Workers: in.workers, Progress: line.reading}
	opts.Select = func(names []string) (table.Selection, error) {
		selection, err := fit.Select(m, in.by)(names)
		return selection, blame("model", err)
	}
	if t, err = in.files.read(c, args[1], opts); err == nil && t.Len() > 1<<18 {
		debug.SetGCPercent(5) // columns hold no pointers, so collecting often is cheap, and garbage never doubles them
	}
	return m, t, blame("data", err)
}

func (in *input) compile(argument string) (m *model.Model, err error) {
	text := argument
	if path, ok := strings.CutPrefix(argument, "@"); ok {
		if text, err = readText(path, syntax.MaxLength+1); err != nil {
			return nil, err
		}
	}
	m, err = model.Compile(text, &in.options)
	if _, statErr := os.Stat(argument); statErr == nil {
		return nil, fmt.Errorf("%s is a file, but the model comes first; to read a model from a file, write @%[1]s", argument)
	}
	return m, err
}

// A job answers one problem on so many threads. Only one that runs alone is given a line for its progress.
type job func(ctx context.Context, p *model.Problem, workers int, line *progressLine) (*fit.Result, error)

// answer loads the problem, and does the job on it or, under --by, on each of its groups.
func (in *input) answer(c *cobra.Command, args []string, do job) (*fit.Result, *table.Table, error) {
	line := newProgressLine(c.ErrOrStderr())
	defer line.close()
	m, t, err := in.load(c, args, line)
	if err != nil {
		return nil, nil, err
	}
	if in.by != "" {
		debug.SetGCPercent(600) // each group leaves garbage, and little stays live
		solve := func(ctx context.Context, p *model.Problem, workers int) (*fit.Result, error) {
			return do(ctx, p, workers, new(progressLine))
		}
		r, err := fit.ByGroup(c.Context(), m, t, fit.GroupOptions{By: in.by, Solve: solve, Workers: in.workers, Progress: line.counting()})
		return r, t, err
	}
	p, err := m.Bind(t)
	if err != nil {
		return nil, nil, blame("model", err)
	}
	r, err := do(c.Context(), p, in.workers, line)
	return r, p.Table(), err
}

func (in *input) addGroupFlag(c *cobra.Command) {
	c.Flags().StringVar(&in.by, "by", "", "give a separate result for each value of a `column`")
}

// readText reads up to limit bytes of a file, in whichever encoding its byte order mark names.
func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit))
	return string(text), err
}

// startingPoint returns the point that --start gives, with fill where it is silent, or nil.
func (in *input) startingPoint(p *model.Problem, fill float64) ([]float64, error) {
	if in.start == nil {
		return nil, nil
	}
	values := map[string]float64{}
	for _, text := range in.start {
		if path, ok := strings.CutPrefix(text, "@"); ok {
			saved, err := readResult(path)
			if err != nil {
				return nil, blame("start", err)
			}
			for _, parameter := range saved.Parameters {
				if parameter.Value.Exists() {
					values[parameter.Name] = float64(parameter.Value)
				}
			}
			continue
		}
		given, err := assignments("--start", []string{text})
		if err != nil {
			return nil, err
		}
		maps.Copy(values, given)
	}
	x, err := fit.Start(p, values, fill)
	return x, blame("start", err)
}

func readResult(path string) (*fit.Result, error) {
	const limit = 1 << 30
	text, err := readText(path, limit)
	if err != nil {
		return nil, err
	}
	saved, err := fit.Read(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return saved, nil
}

// assignments reads lists such as a=1,u[2,3]=4, in which a name may hold commas.
func assignments(flag string, lists []string) (values map[string]float64, err error) {
	for _, list := range lists {
		for rest := list; rest != ""; {
			name, after, _ := strings.Cut(rest, "=")
			var number string
			number, rest, _ = strings.Cut(after, ",")
			value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return nil, fmt.Errorf("%s takes names with finite numbers, as in a=1,b=2.5, but got %q", flag, list)
			}
			if values == nil {
				values = map[string]float64{}
			}
			values[strings.TrimSpace(name)] = value
		}
	}
	return values, nil
}
