package main

import (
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
	decimal string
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
	flags.StringVar(&in.decimal, "decimal", "", "the file's decimal `mark`, . or , (default: inferred)")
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
func (in *input) problem(c *cobra.Command, args []string, line *progressLine) (p *model.Problem, err error) {
	if in.options.Set, err = assignments("--set", in.set); err != nil {
		return nil, err
	}
	if in.decimal != "" && in.decimal != "." && in.decimal != "," {
		return nil, fmt.Errorf("--decimal is . or , but not %q", in.decimal)
	}
	if in.workers < 0 {
		return nil, errors.New("--workers cannot be negative")
	}
	text := args[0]
	if path, ok := strings.CutPrefix(text, "@"); ok {
		if text, err = readText(path, syntax.MaxLength+1); err != nil {
			return nil, blame("model", err)
		}
	}
	m, err := model.Compile(text, &in.options)
	if err != nil {
		if _, statErr := os.Stat(args[0]); statErr == nil {
			err = fmt.Errorf("%s is a file, but the model comes first; to read a model from a file, write @%[1]s", args[0])
		}
		return nil, blame("model", err)
	}
	var t *table.Table
	if len(args) > 1 {
		if t, err = in.read(c, m, args[1], line); err != nil {
			return nil, blame("data", err)
		}
	}
	if t != nil && t.Len() > 1<<18 {
		debug.SetGCPercent(5) // columns hold no pointers, so collecting often is cheap, and garbage never doubles them
	}
	p, err = m.Bind(t)
	return p, blame("model", err)
}

func (in *input) read(c *cobra.Command, m *model.Model, path string, line *progressLine) (*table.Table, error) {
	opts := &table.Options{Workers: in.workers, Progress: line.reading}
	opts.Select = func(names []string) (table.Selection, error) {
		selection, err := m.Select(names)
		return selection, blame("model", err)
	}
	if in.decimal != "" {
		opts.Decimal = rune(in.decimal[0])
	}
	if path == "-" {
		return table.Read(c.Context(), c.InOrStdin(), opts)
	}
	return table.ReadFile(c.Context(), path, opts)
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
