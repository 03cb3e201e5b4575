package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/internal/kernel"
)

// addVersion gives root the command version, and the flag --version.
func addVersion(root *cobra.Command) {
	root.Version = fmt.Sprintf("%s (%s, %s/%s, %s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.InstructionSet())
	root.Flags().Bool("version", false, "print the version") // declared here, or it would take -v too
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version, and the vector instructions in use",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(c.OutOrStdout(), root.Name(), "version", root.Version)
			return blame("output", err)
		},
	})
}

// version is the module's tag. Without one, the go command makes a version of the commit's time and hash.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
