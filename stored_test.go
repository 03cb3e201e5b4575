package langevin_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/langevin/langevin"
)

// A storedJob has a checkpoint in testdata, which a released version saved part way through. Never replace one.
type storedJob struct {
	file      string
	objective langevin.Objective
	sampler   *langevin.SampleOptions // nil for a search
	want      float64                 // the least F, or the variance of x[0]
}

var storedJobs = []storedJob{
	{"search-1.checkpoint", alike{20_000, 12, valley}, nil, 0},
	{"warm-up-1.checkpoint", alike{1, 3, bowl}, &langevin.SampleOptions{Beta: 1, Chains: 2, Options: langevin.Options{Workers: 1}}, 1},
	{"batches-1.checkpoint", alike{400, 1, bowl}, &langevin.SampleOptions{Beta: 4, Chains: 1, Options: langevin.Options{Workers: 1, Method: langevin.SVRGLD}}, 0.25},
}

// resume goes on from a checkpoint for up to so many evaluations, and returns the figure that the job wants, and the file as it is then.
func (j storedJob) resume(ctx context.Context, tb testing.TB, content []byte, evaluations int64) (figure float64, after []byte, err error) {
	path := filepath.Join(tb.TempDir(), j.file)
	if content != nil {
		os.WriteFile(path, content, 0o666)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, finish, err := langevin.WithCheckpoint(ctx, path, map[string]string{"the job": j.file})
	if err != nil {
		return 0, nil, err
	}
	objective := &fuse{Objective: j.objective, blow: func() { cancel(); time.Sleep(time.Millisecond) }}
	objective.left.Store(evaluations)
	if j.sampler == nil {
		var r *langevin.Result
		if r, err = langevin.Minimize(ctx, objective, &langevin.Options{Workers: 1}); err == nil {
			figure = r.F
		}
	} else {
		var p *langevin.Posterior
		if p, err = langevin.Sample(ctx, objective, j.sampler); err == nil && p.Marginals != nil {
			figure = p.Marginals[0].SD * p.Marginals[0].SD
		}
	}
	err = errors.Join(err, finish())
	after, _ = os.ReadFile(path)
	return figure, after, err
}

func TestStoredCheckpointsOpenWhole(t *testing.T) {
	// Package gob drops a field that has been renamed without a word. The name of a type does not matter.
	fieldName := regexp.MustCompile(`(\x03\x01)?\x01[\x01-\x20][A-Z][A-Za-z]+\x01`)
	for _, j := range storedJobs {
		stored := must(os.ReadFile(filepath.Join("testdata", j.file)))(t)
		if got, _, err := j.resume(t.Context(), t, stored, math.MaxInt64); err != nil || math.Abs(got-j.want) > 0.15*j.want+1e-12 {
			t.Errorf("%s: got %v, %v; want %v", j.file, got, err, j.want)
		}
		var fresh []byte
		for cut := int64(300); cut < 20_000; cut += cut / 8 {
			_, file, _ := j.resume(t.Context(), t, nil, cut)
			fresh = append(fresh, file...)
		}
		for _, name := range fieldName.FindAll(stored, -1) {
			if isType := name[0] == 3; !isType && !bytes.Contains(fresh, name) {
				t.Errorf("%s has a field %s, which is no longer stored", j.file, name[2:len(name)-1])
			}
		}
	}
}

// FuzzCheckpoint mends the checksum, so that its changes reach the code which takes up each state.
func FuzzCheckpoint(f *testing.F) {
	for i, j := range storedJobs {
		f.Add(uint8(i), must(os.ReadFile(filepath.Join("testdata", j.file)))(f))
	}
	f.Fuzz(func(t *testing.T, job uint8, content []byte) {
		if start, end := bytes.IndexByte(content, '\n')+1, len(content)-crc32.Size; start <= end {
			content = binary.BigEndian.AppendUint32(content[:end:end], crc32.ChecksumIEEE(content[start:end]))
		}
		_, _, err := storedJobs[int(job)%len(storedJobs)].resume(t.Context(), t, content, 300)
		if err != nil && strings.Contains(err.Error(), "panicked") {
			t.Fatal(err)
		}
	})
}
