package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/langevin/langevin/internal/store/job"
	"github.com/langevin/langevin/table"
)

// incidental lists the flags that change no result, and those that describe gives in another form.
var incidental = []string{"json", "csv", "out", "strict", "plot", "report", "x", "log", "xlabel", "ylabel", "title", "save-draws", "save-log-lik", "save-replicates", "trace", "workers", "checkpoint", "shard",
	"decimal", "header", "skip", "last", "grid", "encoding", "sheet", "dates", "time-unit", "set", "start", "stream"}

// describe lists all that the result of a call depends on.
func (in *input) describe(c *cobra.Command, l loaded) job.Description {
	m, t := l.model, l.table
	d := job.Description{"the command": c.Name(), "the model": strings.TrimSpace(strings.ReplaceAll(m.String(), "\r\n", "\n"))}
	c.Flags().Visit(func(flag *pflag.Flag) {
		if value := flag.Value.String(); value != flag.DefValue && !slices.Contains(incidental, flag.Name) {
			d["--"+flag.Name] = value
		}
	})
	if t != nil {
		d["the data"] = fmt.Sprintf("%d rows with the digest %x", t.Len(), digest(t, in.selection))
	}
	if l.stream != nil {
		d["the data"] = "a stream with the digest " + l.stream.Digest()
	}
	if l.cluster != nil {
		d["the data"] = "a cluster with the digest " + l.cluster.Digest()
	}
	if matrix := in.options.Covariance; matrix != nil {
		sum := sha256.New()
		for _, row := range matrix {
			binary.Write(sum, binary.LittleEndian, row) // a hash cannot fail
		}
		d["--covariance"] = fmt.Sprintf("a matrix with the digest %x", sum.Sum(nil))
	}
	return d.With("--set", spell(in.options.Set)).With("--start", spell(in.startValues)).With("--start random", in.startsAtRandom)
}

// digest sums up the columns that were read, whatever file and format they came from.
func digest(t *table.Table, read table.Selection) []byte {
	sum := sha256.New()
	if sparse := t.Sparse(); sparse != nil {
		fmt.Fprint(sum, sparse.Start)
		hashCells(sum, sparse.Column)
		hashCells(sum, sparse.Value)
		read = table.Selection{Numbers: []int{0}}
	}
	// A column that cannot be had is refused when the model is bound.
	for _, place := range read.Numbers {
		numbers, _ := t.Numbers(place)
		fmt.Fprintf(sum, "%q", t.Names()[place])
		hashCells(sum, numbers)
	}
	for _, place := range read.Labels {
		labels, _ := t.Labels(place)
		fmt.Fprintf(sum, "%q%q", t.Names()[place], labels.Levels)
		hashCells(sum, labels.Codes)
	}
	return sum.Sum(nil)[:8]
}

func hashCells[T float64 | int32](sum io.Writer, cells []T) {
	var buffer []byte
	for part := range slices.Chunk(cells, 1<<12) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, part) // numbers cannot fail
		sum.Write(buffer)
	}
}
