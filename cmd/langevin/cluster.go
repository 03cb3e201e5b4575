package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/wire"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// On a cluster, the client's own process runs the command, and a process beside each partition answers its asks.

// An ask has the client carry a job to every partition. The other fields are those of a [table.Request].
type ask struct {
	Job      partitionJob `json:"job"`
	Numbers  []string     `json:"numbers"`
	Labels   []string     `json:"labels"`
	Together string       `json:"together"`
	// Points takes the place of all those in the ask of a callback. It has their coordinates, as the bytes of float64s.
	Points []byte `json:"points,omitempty"`
}

type partitionJob struct {
	Version   string
	Request   []byte
	HasGroups bool
	// Index is the partition's, and is set by the client.
	Index int `json:",omitempty"`
}

// do puts its reply in Stdout, as JSON spells bytes.
func (j *partitionJob) do(ctx context.Context, f frame) reply {
	if j.Version != version() {
		return reply{Status: exitFailed, Stderr: fmt.Sprintf("a worker has langevin %s, and the client %s; install the same on all", version(), j.Version)}
	}
	respond := model.Respond
	if j.HasGroups {
		respond = func(question []byte, rows *table.Table) ([]byte, table.Choice, error) {
			answer, err := answerGroups(ctx, question, rows)
			return answer, table.Choice{}, err
		}
	}
	encoded, err := table.Serve(j.Request, table.Partition{Index: j.Index, Columns: f.columns, Rows: f.rows}, respond)
	if err != nil {
		return reply{Status: exitFailed, Stderr: err.Error()}
	}
	return reply{Stdout: base64.StdEncoding.EncodeToString(encoded)}
}

// loadCluster is loadProblem for a request that is spread.
func (k *call) loadCluster(c *cobra.Command, args []string, client *request, line *progressLine) (l loaded, err error) {
	k.in.streams = true
	if l.model, _, err = k.in.load(c, args, line); err != nil || k.printsModel {
		return l, err
	}
	if k.in.by != "" && (k.task.checkpoint != "" || k.task.shardText != "" || k.timeLimit > 0 || k.out.pictures.areWanted()) {
		return l, blame("data", engine.NeedsAllRows("a job of groups with a checkpoint, a shard, a time limit or a figure"))
	}
	opts := k.in.tableOptions(l.model)
	if err := errors.Join(k.in.files.apply(&opts), checkOptionsOfFrame(&opts)); err != nil {
		return l, err
	}
	var names []string
	for _, column := range client.Columns {
		names = append(names, column.Name)
	}
	l.cluster, err = table.NewCluster(names, opts, func(ctx context.Context, r table.Request) ([][]byte, error) {
		job := partitionJob{Version: version(), Request: r.Bytes, HasGroups: r.Together != ""}
		answered, err := client.exchange(ctx, ask{job, r.Numbers, r.Labels, r.Together, nil})
		if err != nil {
			return nil, err
		}
		return answered.Replies, nil
	})
	if err == nil && k.in.by == "" {
		l.problem, err = l.model.BindCluster(c.Context(), l.cluster)
	}
	return l, blame("data", err)
}

// A groupQuestion has a partition run the command on the groups that it holds.
type groupQuestion struct {
	Args      []string
	By, Where string
}

func (k *call) solveSpreadGroups(ctx context.Context, c *cobra.Command, l loaded) (*fit.Result, error) {
	if l.model.IsDosed(l.cluster.Names()) { // since a subject's doses may lie in another group
		return nil, engine.NeedsAllRows("a model with doses")
	}
	began := time.Now()
	col, _ := model.FindColumn(l.cluster.Names(), k.in.by) // it has been selected
	question := groupQuestion{k.argsForPartitions(c, l.model), l.cluster.Names()[col], k.in.options.Where}
	groups, answers, err := l.cluster.AskGroups(ctx, col, wire.Encode(question))
	if err != nil {
		return nil, err
	}
	parts := make([]*fit.Result, len(answers))
	for i, answer := range answers {
		if parts[i], err = fit.Read(bytes.NewReader(answer)); err != nil {
			return nil, err
		}
	}
	r, err := fit.JoinGroups(parts, groups)
	if err == nil {
		r.Search.Passes, r.Search.Seconds = l.cluster.Passes(), time.Since(began).Seconds()
	}
	return r, err
}

// argsForPartitions returns those of the call, with no file named, since the workers may not share this machine's.
func (k *call) argsForPartitions(c *cobra.Command, m *model.Model) []string {
	args := []string{c.Name(), "--json", "--workers=1", "--shard=0/1"} // a shard's groups may all fail
	c.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Name == "set" || !slices.Contains(incidental, flag.Name) {
				args = append(args, "--"+flag.Name+"="+value)
			}
		}
	})
	for name, value := range k.in.startValues {
		args = append(args, fmt.Sprintf("--start=%s=%v", name, value))
	}
	return append(args, "--", m.String(), "-")
}

// answerGroups returns the saved result of a partition's groups, or nil if it has none.
func answerGroups(ctx context.Context, encoded []byte, rows *table.Table) ([]byte, error) {
	q, err := wire.Decode[groupQuestion](encoded)
	if err != nil || !fit.HasGroups(rows, q.By, q.Where) {
		return nil, err
	}
	r := (&request{Args: q.Args, frame: frame{made: rows}}).execute(ctx)
	if r.Status != 0 {
		return nil, errors.New(strings.TrimSpace(strings.TrimPrefix(r.Stderr, "langevin: ")))
	}
	return []byte(r.Stdout), nil
}
