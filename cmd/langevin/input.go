package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/formula/syntax"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/petab"
	"github.com/langevin/langevin/table"
)

// input is the flags that say what the problem is.
type input struct {
	options        model.Options
	set            []string
	start          []string
	sigmaX         []string
	files          fileFlags
	by             string
	seed           uint64
	workers        int
	streams        bool
	covariancePath string
	// mayStartAtRandom is set by the commands whose start is not a mere hint.
	mayStartAtRandom bool

	// These are set by load.
	startValues    map[string]float64
	startsAtRandom bool
	selection      table.Selection
	translated     *petab.Problem
}

func (in *input) addFlags(c *cobra.Command, startUsage string) {
	flags := c.Flags()
	flags.StringVar(&in.options.Where, "where", "", "use only the rows that meet a `condition`, such as 'dose > 0'")
	flags.StringArrayVar(&in.set, "set", nil, "override a constant of the model, as in `N=3`")
	flags.StringVar(&in.options.Sigma, "sigma", "", "divide each residual by the standard deviation in a `column`, or an expression of columns")
	flags.StringVar(&in.covariancePath, "covariance", "", "a `file` with the noise's covariance matrix, in place of --sigma")
	flags.StringArrayVar(&in.sigmaX, "sigma-x", nil, "the standard deviation of a predictor, as `x=EXPRESSION`, for a fit by orthogonal distances")
	flags.StringVar(&in.options.Weights, "weights", "", "multiply each row's term by the weight in a `column`, or an expression of columns")
	flags.TextVar(&in.options.Loss, "loss", model.Squares, "a robust `loss`: huber, soft_l1, cauchy or tukey")
	flags.Float64Var(&in.options.Scale, "scale", 0, "the residuals' scale for a robust loss (default: estimated)")
	flags.StringArrayVar(&in.start, "start", nil, startUsage+", as `a=1,b=2` or @RESULT")
	in.files.addFlags(c)
	flags.Uint64Var(&in.seed, "seed", 1, "picks the random streams")
	flags.IntVar(&in.workers, "workers", 0, "threads (default: all)")
}

// modelAndFile checks the arguments MODEL FILE…, of which the files may be optional.
func modelAndFile(needsFile bool) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || len(args) == 1 && needsFile && !isPEtab(args[0]):
			return fmt.Errorf("usage: langevin %s", c.Use)
		case len(args) > 2 && !exists(args[1]) && !hasParts(args[1]):
			return fmt.Errorf("got %d arguments, but expected a model and its files; put the model in single quotes", len(args))
		case c.Flags().Changed("sigma") && c.Flags().Changed("weights"):
			return errors.New("give either --sigma or --weights, not both; a weight is 1/sigma²")
		}
		return nil
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || path == "-"
}

// sources lists the files that a call reads.
func (in *input) sources(args []string) []string {
	paths := expanded(args[1:])
	if isPEtab(args[0]) {
		if problem, err := in.petab(args[0]); err == nil {
			paths = append(paths, problem.Files...)
		}
	}
	if info, err := os.Stdin.Stat(); slices.Equal(paths, []string{"-"}) {
		paths = nil
		if err == nil && info.Mode().IsRegular() {
			paths = []string{"/dev/stdin"}
		}
	}
	if in.covariancePath != "" {
		paths = append(paths, in.covariancePath)
	}
	for _, text := range append([]string{args[0]}, in.start...) {
		if path, ok := strings.CutPrefix(text, "@"); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

func (in *input) load(c *cobra.Command, args []string, line *progressLine) (m *model.Model, t *table.Table, err error) {
	if in.options.Set, err = assignments("--set", in.set); err != nil {
		return nil, nil, err
	}
	if in.covariancePath != "" {
		if in.options.Covariance, err = readCovariance(c.Context(), in.covariancePath); err != nil {
			return nil, nil, blame("data", err)
		}
	}
	if in.options.SigmaX, err = predictorErrors(in.sigmaX); err != nil {
		return nil, nil, err
	}
	if in.workers < 0 {
		return nil, nil, errors.New("--workers cannot be negative")
	}
	if err := in.files.check(); err != nil {
		return nil, nil, err
	}
	if err := in.readStart(); err != nil {
		return nil, nil, err
	}
	if isPEtab(args[0]) {
		return in.loadPEtab(args)
	}
	if m, err = in.compile(args[0]); err != nil || len(args) < 2 {
		return m, nil, blame("model", err)
	}
	if in.streams {
		return m, nil, nil
	}
	opts := in.tableOptions(m)
	opts.Progress = line.reading
	if t, err = in.files.readAll(c, args[1:], opts, false); err == nil && t.Len() > 1<<18 {
		allowGrowth(growthWithLongColumns)
	}
	return m, t, blame("data", err)
}

func (in *input) tableOptions(m *model.Model) table.Options {
	return table.Options{Workers: in.workers, Select: func(names []string) (_ table.Selection, err error) {
		in.selection, err = fit.Select(m, in.by)(names)
		return in.selection, blame("model", err)
	}}
}

func (in *input) compile(argument string) (m *model.Model, err error) {
	text := argument
	if path, ok := strings.CutPrefix(argument, "@"); ok {
		if text, err = readText(path, syntax.MaxLength+1); err != nil {
			return nil, err
		}
	}
	m, err = model.Compile(text, &in.options)
	if argument != "-" && exists(argument) {
		return nil, fmt.Errorf("%s is a file, but the model comes first; to read a model from a file, write @%[1]s", argument)
	}
	return m, err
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

// predictorErrors reads the values of --sigma-x.
func predictorErrors(flags []string) (map[string]string, error) {
	sigmas := map[string]string{}
	for _, flag := range flags {
		name, sigma, _ := strings.Cut(flag, "=")
		name, sigma = strings.Trim(strings.TrimSpace(name), "`"), strings.TrimSpace(sigma)
		if name == "" || sigma == "" || sigmas[name] != "" {
			return nil, fmt.Errorf("--sigma-x takes each predictor once, with its error, as in x=0.1 or x=x_error; but got %q", flag)
		}
		sigmas[name] = sigma
	}
	return sigmas, nil
}
