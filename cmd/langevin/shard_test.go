package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLaunchers(t *testing.T) {
	const array = "SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_ARRAY_TASK_ID=%d SLURM_ARRAY_TASK_MIN=%d SLURM_ARRAY_TASK_MAX=%d SLURM_ARRAY_TASK_STEP=%d SLURM_ARRAY_TASK_COUNT=%d"
	for environment, want := range map[string]string{
		"OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4":               "{2 4}",
		"PMI_RANK=5 PMI_SIZE=8 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2": "{5 8}",
		"SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=16":       "{1 2}",
		"SLURM_PROCID=0 SLURM_NTASKS=16":                              "no launcher",
		"PMI_RANK=8 PMI_SIZE=8":                                       "cannot use PMI_RANK",
		"SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_COUNT=4":              "{3 4}",
		fmt.Sprintf(array, 8, 1, 8, 1, 8):                             "{7 8}",
		fmt.Sprintf(array, 14, 10, 18, 4, 3):                          "{1 3}",
		fmt.Sprintf(array, 4, 0, 8, 1, 3):                             "{1 3}",
		fmt.Sprintf(array, 2, 1, 7, 1, 3):                             "evenly spaced",
		fmt.Sprintf(array, 2, 0, 2, 1, 3) + " PMI_RANK=1 PMI_SIZE=4":  "{9 12}",
		fmt.Sprintf(array, 2, 0, 2, 1, 3) + " SLURM_STEP_NUM_TASKS=1": "{2 3}",
	} {
		shard, err := parseShard("auto", func(name string) string {
			_, rest, _ := strings.Cut(" "+environment, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if got := fmt.Sprint(shard); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %s", environment, got, err, want)
		}
	}
}
