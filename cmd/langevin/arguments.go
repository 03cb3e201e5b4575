package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// withModelApart puts a command's arguments after --, if the first is a model that starts with a minus.
func withModelApart(root *cobra.Command, args []string) []string {
	c, _, err := root.Find(args[:min(len(args), 1)])
	if err != nil || !strings.Contains(c.Use, "MODEL") {
		return args
	}
	c.InitDefaultHelpFlag()
	var flags, others []string
	for rest := args[1:]; len(rest) > 0; {
		word, count := rest[0], 1
		name, _, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flag := c.Flags().Lookup(name)
		switch {
		case word == "--":
			others, count = append(others, rest[1:]...), len(rest)
		case strings.HasPrefix(word, "--") || word == "-h" || strings.HasPrefix(word, "-") && word != "-" && (flag != nil || others != nil):
			if flag != nil && flag.NoOptDefVal == "" && !hasValue {
				count++
			}
			if count > len(rest) {
				return args
			}
			flags = append(flags, rest[:count]...)
		default:
			others = append(others, word)
		}
		rest = rest[count:]
	}
	if len(others) == 0 || !strings.HasPrefix(others[0], "-") {
		return args
	}
	return slices.Concat(args[:1], flags, []string{"--"}, others)
}
