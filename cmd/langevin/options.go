package main

import (
	"io"
	"strings"
)

// asFlags respells the library's options, where a message names one, as the flags that set them. Longer spellings come first.
var asFlags = strings.NewReplacer(
	"Options.Dates = DayFirst", "--dates dmy",
	"Options.Dates = MonthFirst", "--dates mdy",
	"Options.Decimal = ','", "--decimal ,",
	"Options.Decimal = '.'", "--decimal .",
	"Options.Header = NoHeader", "--header none",
	"Options.Header", "--header",
	"Options.Skip", "--skip",
	"Options.Last", "--last",
	"Options.Encoding", "--encoding",
	`Options.Sigma = "sigma"`, "--sigma sigma",
	"Options.SigmaX", "--sigma-x",
	"Options.AbsoluteSigma", "--absolute-sigma",
	"Options.Batch", "--batch",
	"Options.Beta", "--beta",
	"Options.Chains", "--chains",
	"Options.Draws", "--draws",
	"Options.Effort", "--effort",
	"Options.Epoch", "--epoch",
	"Options.Every", "--every",
	"Options.Exact", "--exact",
	"Options.LOO", "--loo",
	"Options.Loss", "--loss",
	"Options.Method", "--method",
	"Options.Pointwise", "--save-log-lik",
	"Options.Partial", "--partial",
	"Options.Profile", "--profile",
	"Options.REML", "--reml",
	"Options.Replicates", "--save-replicates",
	"Options.Save", "--save-draws",
	"Options.Scale", "--scale",
	"Options.Shard", "--shard",
	"Options.Sheet", "--sheet",
	"Options.Sigma", "--sigma",
	"Options.Covariance", "--covariance",
	"Options.Start", "--start",
	"Options.StepSize", "--step-size",
	"Options.Steps", "--steps",
	"Options.TimeLimit", "--time-limit",
	"Options.Trace", "--trace",
	"Options.Weights", "--weights",
	"Options.Where", "--where",
	"Options.X", "--x",
	"Result.Write", "--out",
)

// namingFlags returns a render that names flags in place of options.
func namingFlags(render func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error {
		var text strings.Builder
		if err := render(&text); err != nil {
			return err
		}
		_, err := io.WriteString(w, asFlags.Replace(text.String()))
		return err
	}
}
