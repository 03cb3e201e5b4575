package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/internal/store/disk"
	"github.com/langevin/langevin/internal/store/job"
)

// task is the flags that make one call a part of a longer or wider job.
type task struct {
	checkpoint string
	shardText  string
	shard      langevin.Shard
}

func (k *task) addFlags(c *cobra.Command) {
	c.Flags().StringVar(&k.checkpoint, "checkpoint", "", "save progress in a `file`; the same command goes on from there")
	c.Flags().StringVar(&k.shardText, "shard", "", "do only part `I/N` of the job, for merge; auto asks Slurm or MPI. {shard} in a file's name becomes I")
}

// prepare works out the shard, and puts its number in the names of the outputs.
func (k *task) prepare(outputs []*string) (err error) {
	const placeholder = "{shard}"
	if k.shardText == "" {
		return nil
	}
	if k.shard, err = parseShard(k.shardText, os.Getenv); err != nil {
		return err
	}
	for _, path := range outputs {
		if k.shardText == "auto" && k.shard.Count > 1 && *path != "" && !strings.Contains(*path, placeholder) && !disk.IsSpecial(*path) {
			return fmt.Errorf("all %d shards would write %s; put %s in its name", k.shard.Count, *path, placeholder)
		}
		*path = strings.ReplaceAll(*path, placeholder, strconv.Itoa(k.shard.Index))
	}
	return nil
}

// checkVacant refuses a file that holds another shard's result, as it does when one task of an array is submitted again by itself.
func (k *task) checkVacant(path string) error {
	if k.shardText == "" || path == "" || disk.IsSpecial(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	held, err := fit.Read(file)
	if err != nil || !held.IsShard() || held.Shard.Shard == k.shard {
		return nil
	}
	return blame("output", fmt.Errorf("%s holds shard %d/%d, and this is %d/%d; to run one shard again, give --shard I/%d, and to start afresh, delete the file",
		path, held.Shard.Index, held.Shard.Count, k.shard.Index, k.shard.Count, held.Shard.Count))
}

// do runs work under the checkpoint, and marks a shard's result with its job.
func (k *task) do(ctx context.Context, describe func() job.Description, work func(context.Context) (*fit.Result, error)) (r *fit.Result, err error) {
	if k.checkpoint == "" && k.shardText == "" {
		return work(ctx)
	}
	description := describe()
	if k.checkpoint != "" {
		own := maps.Clone(description)
		if k.shardText != "" {
			own["--shard"] = fmt.Sprintf("%d/%d", k.shard.Index, k.shard.Count)
		}
		var finish func() error
		if ctx, finish, err = langevin.WithCheckpoint(ctx, k.checkpoint, own); err != nil {
			return nil, blame("checkpoint", err)
		}
		defer func() {
			switch saveErr := finish(); {
			case saveErr != nil && errors.Is(err, context.Canceled):
				err = saveErr // the user counts on it now
			case saveErr != nil:
				err = errors.Join(err, saveErr)
			}
		}()
	}
	if r, err = work(ctx); r != nil && r.IsShard() {
		r.Command, r.Shard.Job = description["the command"], description
	}
	return r, err
}
