package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/formats"
)

// fileFlags is the flags that say how to read a data file.
type fileFlags struct {
	decimal, sheet, dates, timeUnit string
	header, encoding                string
	skip, last                      int
	grid                            bool
}

func (f *fileFlags) addFlags(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVar(&f.decimal, "decimal", "", "the file's decimal `mark`, . or , (default: inferred)")
	flags.StringVar(&f.header, "header", "", "the `line` that names the columns, or none (default: inferred)")
	flags.IntVar(&f.skip, "skip", 0, "pass over so many `lines` at the top")
	flags.IntVar(&f.last, "last", 0, "read no further than this `line`")
	flags.BoolVar(&f.grid, "grid", false, "read a matrix of pixels as the columns x, y and z")
	flags.StringVar(&f.encoding, "encoding", "", "the `name` of the text's encoding, such as windows-1252 (default: UTF-8)")
	flags.StringVar(&f.sheet, "sheet", "", "the workbook's `sheet`, by name or number (default: the first with data)")
	flags.StringVar(&f.dates, "dates", "", "the `order` of dates such as 03/04/2020: dmy or mdy (default: inferred)")
	flags.StringVar(&f.timeUnit, "time-unit", "", "count dates and times in this `unit`: seconds, minutes, hours or days (default: to suit their span)")
	offer := func(flag string, choices ...string) {
		cobra.CheckErr(c.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
	offer("decimal", ".", ",")
	offer("dates", "dmy", "mdy")
	offer("time-unit", "seconds", "minutes", "hours", "days")
}

func (f *fileFlags) check() error { return f.apply(new(table.Options)) }

// apply sets the options that the flags give.
func (f *fileFlags) apply(opts *table.Options) error {
	opts.Sheet, opts.Skip, opts.Encoding = f.sheet, f.skip, f.encoding
	opts.Last, opts.Grid = f.last, f.grid
	switch line, err := strconv.Atoi(f.header); {
	case f.header == "":
	case f.header == "none":
		opts.Header = table.NoHeader
	case err == nil && line > 0:
		opts.Header = line
	default:
		return fmt.Errorf("--header is the number of a line, or none, but not %q", f.header)
	}
	switch f.decimal {
	case "":
	case ".", ",":
		opts.Decimal = rune(f.decimal[0])
	default:
		return fmt.Errorf("--decimal is . or , but not %q", f.decimal)
	}
	switch f.dates {
	case "":
	case "dmy":
		opts.Dates = table.DayFirst
	case "mdy":
		opts.Dates = table.MonthFirst
	default:
		return fmt.Errorf("--dates is dmy or mdy, but not %q", f.dates)
	}
	switch f.timeUnit {
	case "":
	case "seconds", "second", "s":
		opts.TimeUnit = time.Second
	case "minutes", "minute", "min":
		opts.TimeUnit = time.Minute
	case "hours", "hour", "h":
		opts.TimeUnit = time.Hour
	case "days", "day", "d":
		opts.TimeUnit = 24 * time.Hour
	default:
		return fmt.Errorf("--time-unit is seconds, minutes, hours or days, but not %q", f.timeUnit)
	}
	return nil
}

// read reads the file at path, or standard input if that is "-".
func (f *fileFlags) read(c *cobra.Command, path string, opts table.Options) (*table.Table, error) {
	if err := f.apply(&opts); err != nil {
		return nil, err
	}
	if client := requestOf(c); client != nil && path == "-" {
		return client.frame.table(&opts)
	}
	if path == "-" {
		return formats.Read(c.Context(), c.InOrStdin(), &opts)
	}
	return formats.ReadFile(c.Context(), path, &opts)
}
