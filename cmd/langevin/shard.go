package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/store/job"
)

// mostShards keeps products of counts far from overflow.
const mostShards = 1 << 24

// parseShard reads the value of --shard.
func parseShard(text string, getenv func(string) string) (langevin.Shard, error) {
	if text == "auto" {
		return launchedShard(getenv)
	}
	index, count, _ := strings.Cut(text, "/")
	shard, ok := shardOf(index, count)
	if !ok {
		return shard, fmt.Errorf("--shard takes auto or I/N, with I from 0 to N-1 and N up to %d, but got %q", mostShards, text)
	}
	return shard, nil
}

func shardOf(index, count string) (s langevin.Shard, ok bool) {
	var indexErr, countErr error
	s.Index, indexErr = strconv.Atoi(index)
	s.Count, countErr = strconv.Atoi(count)
	return s, cmp.Or(indexErr, countErr, job.CheckShard(s.Index, s.Count)) == nil && s.Count > 0 && s.Count <= mostShards
}

// launchedShard asks the launcher. Ranks within the tasks of an array are numbered straight through.
func launchedShard(getenv func(string) string) (langevin.Shard, error) {
	task, err := arrayTask(getenv)
	if err != nil {
		return task, err
	}
	rank, err := launchedRank(getenv)
	if err == nil && task.Count+rank.Count == 0 {
		err = errors.New("--shard auto found no launcher; run under mpirun, srun or sbatch --array, or give I/N")
	}
	ranks := max(rank.Count, 1)
	return langevin.Shard{Index: task.Index*ranks + rank.Index, Count: max(task.Count, 1) * ranks}, err
}

func launchedRank(getenv func(string) string) (langevin.Shard, error) {
	// MPI comes first, since mpirun may start its own daemons by srun. A batch script
	// sees SLURM_PROCID too, but only the tasks of srun have a number of tasks in the step.
	for _, names := range [...][2]string{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}} {
		if rank, size := getenv(names[0]), getenv(names[1]); size != "" {
			shard, ok := shardOf(rank, size)
			if !ok {
				return shard, fmt.Errorf("--shard auto cannot use %s=%q with %s=%q", names[0], rank, names[1], size)
			}
			return shard, nil
		}
	}
	return langevin.Shard{}, nil
}

// arrayTask numbers the tasks of a Slurm array from 0, if their ids are evenly spaced.
func arrayTask(getenv func(string) string) (langevin.Shard, error) {
	if getenv("SLURM_ARRAY_TASK_ID") == "" {
		return langevin.Shard{}, nil
	}
	valid := true
	number := func(name string, fallback int) int {
		text := getenv("SLURM_ARRAY_TASK_" + name)
		value, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(fallback)))
		valid = valid && err == nil && value >= 0 && value <= 1<<31
		return value
	}
	id, count, first, step := number("ID", -1), number("COUNT", -1), number("MIN", 0), max(number("STEP", 1), 1)
	if count > 1 && getenv("SLURM_ARRAY_TASK_MAX") != "" && step == 1 { // Slurm gives no step for a list such as 0,4,8
		step = max((number("MAX", 0)-first)/(count-1), 1)
	}
	last := first + (count-1)*step
	shard := langevin.Shard{Index: (id - first) / step, Count: count}
	if number("MAX", last) != last || !valid || (id-first)%step != 0 || count == 0 || job.CheckShard(shard.Index, count) != nil {
		return shard, errors.New("--shard auto needs an array with evenly spaced ids, as in --array=0-15; for a list of ids, give --shard $SLURM_ARRAY_TASK_ID/N")
	}
	return shard, nil
}
