package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/memory"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// A loaded call has its model and its data.
type loaded struct {
	model *model.Model
	// table is nil if there are no data, or they are streamed. Groups bind their own problems.
	table   *table.Table
	stream  *table.Stream
	cluster *table.Cluster
	problem *model.Problem
}

// loadProblem holds the table in memory if it fits, and otherwise streams it.
func (k *call) loadProblem(c *cobra.Command, args []string, line *progressLine) (l loaded, err error) {
	if client := requestOf(c); client != nil && client.IsSpread {
		return k.loadCluster(c, args, client, line)
	}
	l.model, l.table, err = k.in.load(c, args, line)
	if err == nil && !k.in.streams && k.in.by == "" && !k.printsModel {
		l.problem, err = l.model.Bind(l.table)
		err = blame("model", err)
	}
	_, isShort := errors.AsType[*memory.Shortage](err)
	switch canStream := len(args) > 1 && canReadAgain(args[1:]); {
	case !isShort && (err != nil || !k.in.streams || k.printsModel):
		return l, err
	case k.in.streams && !canStream:
		return l, errors.New("--stream needs data files that can be read more than once")
	case !canStream || l.model == nil:
		return l, err
	case k.in.by != "" && k.out.pictures.areWanted():
		return l, blame("data", engine.NeedsAllRows("a figure of groups"))
	}
	l.table = nil
	if l.stream, err = k.in.files.open(c, args[1:], k.in.tableOptions(l.model)); err != nil {
		return l, blame("data", err)
	}
	l.stream.Progress = line.passing()
	if k.in.by != "" && k.task.checkpoint != "" { // which must know the data by their digest
		return l, blame("data", l.stream.Each(c.Context(), nil, func(*table.Table) error { return nil }))
	}
	if k.in.by != "" {
		return l, nil
	}
	l.problem, err = l.model.BindStream(c.Context(), l.stream)
	return l, blame("data", err)
}

func addStreamFlag(c *cobra.Command, streams *bool) {
	c.Flags().BoolVar(streams, "stream", false, "read the table a block at a time, even if it would fit in memory")
}
