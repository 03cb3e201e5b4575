package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// A predictor is one call of predict.
type predictor struct {
	files                 fileFlags
	where, solve, outPath string
	streams               bool

	command   *cobra.Command
	result    *fit.Result
	condition *model.Condition // nil without --where
	notes     predictionNotes
	// isPartition says that the rows are some of a Dask frame's, beside which the client puts the answer.
	isPartition bool
}

// predictionNotes are what is told on standard error, once all the rows are done.
type predictionNotes struct {
	rows, skipped, leftOut, unsolved int
	judged, right                    float64 // rows with a class
	meanings                         []string
}

func predictCommand() *cobra.Command {
	var p predictor
	c := &cobra.Command{
		Use:   "predict RESULT FILE...",
		Short: "Evaluate a saved result on new rows, with 95% bands, as CSV",
		Example: `  langevin fit 'y ~ a*exp(-b*x) + c' data.csv --where 'x < 8' --out result.json
  langevin predict result.json data.csv --where 'x >= 8'
  langevin predict result.json readings.csv --solve x`,
		Args: cobra.MinimumNArgs(2),
		RunE: p.run,
	}
	p.files.addFlags(c)
	c.Flags().StringVar(&p.where, "where", "", "predict only the rows that meet a `condition`")
	c.Flags().StringVar(&p.solve, "solve", "", "from each row's response, find the value of a `column`, with its interval")
	c.Flags().StringVar(&p.outPath, "out", "", "write the CSV to a `file`")
	addStreamFlag(c, &p.streams)
	return c
}

func (p *predictor) run(c *cobra.Command, args []string) (err error) {
	p.command = c
	if err := cmp.Or(p.files.check(), checkTargets(expanded(args), []*string{&p.outPath})); err != nil {
		return err
	}
	if p.result, err = readResult(args[0]); err != nil {
		return blame("result", err)
	}
	opts, err := p.tableOptions()
	if err != nil {
		return blame("data", err)
	}
	var write func(io.Writer) error
	client := requestOf(c)
	p.isPartition = client != nil && client.frame.rows != nil
	if p.isPartition && p.joinsRows() {
		return blame("data", errJoinedRows)
	}
	if !p.streams {
		write, err = p.atOnce(args[1:], opts)
	}
	if p.isPartition && errors.Is(err, model.ErrNoRows) {
		return nil
	}
	if _, isShort := errors.AsType[*memory.Shortage](err); p.streams || isShort && canReadAgain(args[1:]) {
		write, err = p.byBlocks(args[1:], opts)
	}
	if err != nil {
		return blame("data", err)
	}
	if p.outPath == "" {
		err = write(c.OutOrStdout())
	} else {
		err = disk.ReplaceBy(p.outPath, write)
	}
	if err == nil {
		p.notes.tell(c.ErrOrStderr())
	}
	return blame("output", err)
}

func (p *predictor) tableOptions() (opts table.Options, err error) {
	opts = p.result.TableOptions()
	if p.where == "" {
		return opts, nil
	}
	if p.result.Schema.Joined && !p.result.Schema.History && p.where != p.result.Options.Where {
		return opts, errors.New("the model's rows depend on one another, so --where would change those that it keeps; predict them all, and choose among the output")
	}
	p.condition, err = model.CompileCondition(p.where)
	forResult := opts.Select
	opts.Select = func(names []string) (table.Selection, error) {
		first, _ := forResult(names)
		return p.condition.Select(names, first)
	}
	return opts, err
}

// atOnce returns a way to write the CSV.
func (p *predictor) atOnce(paths []string, opts table.Options) (write func(io.Writer) error, err error) {
	const workspace = 16 * 8 // bytes a row
	t, err := p.files.readAll(p.command, paths, opts, usesFileColumn(p.result))
	if err != nil {
		return nil, err
	}
	if err := memory.Require(workspace * int64(t.Len())); err != nil && canReadAgain(paths) && p.whyNotByBlocks(paths) == nil {
		return nil, err
	}
	return p.predict(t)
}

func (p *predictor) whyNotByBlocks(paths []string) error {
	switch {
	case !canReadAgain(paths):
		return errors.New("--stream needs data files, and no pipe")
	case p.joinsRows():
		return errJoinedRows
	}
	return nil
}

var errJoinedRows = errors.New("the model's rows depend on one another, so it needs them all in memory")

func (p *predictor) joinsRows() bool {
	return p.result.Schema.Joined || p.result.Schema.History || slices.ContainsFunc(p.result.Schema.Columns, func(use fit.ColumnUse) bool { return use.Amount })
}

// byBlocks is atOnce for a table beyond memory, which is read as the CSV is written.
func (p *predictor) byBlocks(paths []string, opts table.Options) (write func(io.Writer) error, err error) {
	if err := p.whyNotByBlocks(paths); err != nil {
		return nil, err
	}
	rows, err := p.files.open(p.command, paths, opts)
	p.notes, p.streams = predictionNotes{}, true
	return func(w io.Writer) error {
		var heading []byte
		var text bytes.Buffer
		var noRows error
		err := rows.Each(p.command.Context(), nil, func(block *table.Table) error {
			write, err := p.predict(block)
			if errors.Is(err, model.ErrNoRows) {
				noRows = err
				return nil
			} else if err != nil {
				return err
			}
			text.Reset()
			write(&text) // a buffer cannot fail
			if heading == nil {
				records := csv.NewReader(bytes.NewReader(text.Bytes()))
				records.Read() // which has just been written
				heading = bytes.Clone(text.Bytes()[:records.InputOffset()])
			} else if !bytes.HasPrefix(text.Next(len(heading)), heading) {
				return errors.New("the groups in two stretches of the table have different columns; choose those of one kind with --where")
			}
			_, err = text.WriteTo(w)
			return blame("output", err)
		})
		if err == nil && heading == nil {
			err = noRows
		}
		return blame("data", err)
	}, err
}

// predict does the rows of a table that meet the condition, and returns a way to write them.
func (p *predictor) predict(t *table.Table) (write func(io.Writer) error, err error) {
	p.notes.skipped += t.Skipped() + len(t.Summaries())
	whole := t
	if p.condition != nil {
		if t, err = p.condition.Filter(t); err != nil {
			return nil, err
		}
	}
	ctx, echoed := p.command.Context(), t
	if p.isPartition { // the lines are enough
		rows, _ := t.RowNumbers() // they were given
		echoed, _ = new(table.Options).NewPart(rows)
	}
	err = untilInterrupted(ctx, func() error {
		if p.solve != "" && t != whole && p.joinsRows() {
			return errors.New("the model's rows depend on one another, so --solve takes no --where")
		} else if p.solve != "" {
			readings, err := fit.Solve(ctx, p.result, t, p.solve)
			p.notes.addReadings(readings)
			write = func(w io.Writer) error { return report.ReadingsCSV(w, p.result, echoed, p.solve, readings) }
			return err
		}
		prediction, err := fit.PredictAmong(ctx, p.result, whole, t)
		p.notes.add(t.Len(), prediction)
		if err == nil && (p.isPartition || p.streams) {
			p.padObserved(prediction, t)
		}
		write = func(w io.Writer) error { return report.PredictionCSV(w, p.result, echoed, prediction) }
		return err
	})
	if err != nil {
		return nil, err
	}
	return write, nil
}

// padObserved gives every part of a table the same columns, though one may have only blanks for a response.
func (p *predictor) padObserved(prediction *fit.Prediction, t *table.Table) {
	hasResponse := false
	for i, use := range p.result.Schema.Columns {
		hasResponse = hasResponse || use.Response && slices.Contains(t.Names(), p.result.Columns[i])
	}
	for i, curve := range prediction.Curves {
		if hasResponse && curve.Observed == nil {
			prediction.Curves[i].Observed = slices.Repeat([]float64{math.NaN()}, len(prediction.Rows))
		}
	}
}

func (n *predictionNotes) addReadings(readings []fit.Reading) {
	n.rows += len(readings)
	for _, reading := range readings {
		if reading.Outcome != fit.Solved {
			n.unsolved++
		}
	}
}

// add takes nil for rows none of which could be predicted.
func (n *predictionNotes) add(rows int, p *fit.Prediction) {
	n.rows, n.leftOut = n.rows+rows, n.leftOut+rows
	if p == nil {
		return
	}
	n.leftOut, n.meanings = n.leftOut-len(p.Rows), nil
	for _, curve := range p.Curves {
		if curve.Meaning != "" || strings.HasPrefix(curve.Name, "log(") {
			n.meanings = append(n.meanings, fmt.Sprintf("the curve is that of %s, and is its %s", curve.Name, cmp.Or(curve.Meaning, "mean")))
		}
	}
	if p.Classes != nil && !math.IsNaN(p.Classes.Accuracy) {
		judged := float64(len(slices.DeleteFunc(slices.Clone(p.Classes.Observed), math.IsNaN)))
		n.judged, n.right = n.judged+judged, n.right+judged*p.Classes.Accuracy
	}
}

func (n *predictionNotes) tell(w io.Writer) {
	if n.skipped > 0 {
		fmt.Fprintf(w, "lines passed over as titles, units, comments or statistics: %d\n", n.skipped)
	}
	if n.unsolved > 0 {
		fmt.Fprintf(w, "%d of %d rows have no single solution among the fitted values; see the column outcome\n", n.unsolved, n.rows)
	}
	if n.leftOut > 0 {
		fmt.Fprintf(w, "%d of %d rows lack a predictor or a fit, and were left out\n", n.leftOut, n.rows)
	}
	for _, meaning := range n.meanings {
		fmt.Fprintln(w, meaning)
	}
	if n.judged > 0 {
		fmt.Fprintf(w, "accuracy %.4f\n", n.right/n.judged)
	}
}
