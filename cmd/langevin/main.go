// Command langevin fits formulas to data, and minimises functions, with no starting values.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/memory"
)

// Exit statuses.
const (
	exitFailed      = 1
	exitWrongCall   = 2
	exitUnconfirmed = 3
	exitInterrupted = 130
)

func main() {
	allowGrowth(usualGrowth)
	memory.Govern()
	os.Exit(execute(untilSignalled(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// A failure is an error with the code that --json gives it, and its exit status.
type failure struct {
	error
	code   string
	status int
}

func (f *failure) Unwrap() error { return f.error }

// blame marks err, unless it is nil or marked already, as a failure of one stage of the work.
func blame(code string, err error) error {
	if marked := (*failure)(nil); err == nil || errors.As(err, &marked) {
		return err
	}
	if errors.Is(err, context.Canceled) {
		return &failure{errors.New("interrupted"), "interrupted", exitInterrupted}
	}
	if _, unusable := errors.AsType[*langevin.CheckpointError](err); unusable {
		code = "checkpoint"
	}
	return &failure{err, code, exitFailed}
}

// A verdict is an exit status that follows a result, and needs no message.
type verdict int

func (v verdict) Error() string { return fmt.Sprint("exit status ", int(v)) }

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "langevin",
		Short:         "Fit formulas to data, and minimise functions, with no starting values",
		Example:       "  langevin fit 'y ~ a*exp(-b*x) + c' data.csv",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(fitCommand(), minimizeCommand(), sampleCommand(), runCommand(), planCommand(), predictCommand(), simulateCommand(), plotCommand(), compareCommand(), mergeCommand(), serveCommand())
	addVersion(root)
	root.SetArgs(withModelApart(root, args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if status := verdict(0); err == nil || errors.As(err, &status) {
		return int(status)
	}

	// What no stage has claimed came from the flags.
	f := &failure{err, "usage", exitWrongCall}
	hint := ""
	if !errors.As(err, &f) {
		hint = fmt.Sprintf("\nSee '%s --help'.", command.CommandPath())
	}
	message := asFlags.Replace(f.Error())
	fmt.Fprintf(stderr, "langevin: %s%s\n", message, hint)
	if end := slices.Index(append(args, "--"), "--"); slices.Contains(args[:end], "--json") {
		encoder := json.NewEncoder(stdout)
		encoder.SetEscapeHTML(false)
		encoder.Encode(map[string]map[string]string{"error": {"code": f.code, "message": message}})
	}
	return f.status
}
