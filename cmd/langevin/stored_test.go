package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/report"
	"github.com/langevin/langevin/table"
)

// The files in testdata/stored were saved by released versions, and are named for their formats. Never replace one.
const stored = "testdata/stored"

func storedResults(tb testing.TB) (contents [][]byte) {
	paths, _ := filepath.Glob(stored + "/*.json")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		contents = append(contents, content)
	}
	if contents == nil {
		tb.Fatal("no stored results")
	}
	return contents
}

func TestStoredResultsOpenWhole(t *testing.T) {
	for _, content := range storedResults(t) {
		r, err := fit.Read(bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		var again bytes.Buffer
		if err := r.Write(&again); err != nil || !bytes.Equal(again.Bytes(), content) {
			t.Errorf("%v\n%.2000s\nwas read as\n%.2000s", err, content, &again)
		}
	}
}

func TestStoredCheckpointsAndShardsServe(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	t.Chdir(folder)
	for call, want := range map[string]string{
		"fit|y ~ a*exp(-k*day)|wells.csv|--by=well|--seed=2|--checkpoint=groups-1.checkpoint": "0.1953 ± 0.0042",
		"run|y ~ a*exp(-k*day)|wells.csv|--method=svrg-ld|--batch=2|--epoch=4|--step-size=1e-4|--beta=100|--steps=10|--start=a=8|--every=5|" +
			"--trace=trace-1.csv|--checkpoint=run-1.checkpoint": "7.991617811",
		"merge|fit-shard0-1.json|fit-shard1-1.json":       "8 of 8 independent chains",
		"merge|sample-shard0-1.json|sample-shard1-1.json": "2 chains",
		"predict|fit-1.json|wells.csv":                    ",10.2,9.04616",
	} {
		var out bytes.Buffer
		if status := execute(t.Context(), strings.Split(call, "|"), nil, &out, &out); status != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, and no %q in\n%s", call, status, want, &out)
		}
	}
}

// FuzzResult puts whatever can be read to every use that a saved result has.
func FuzzResult(f *testing.F) {
	for _, content := range storedResults(f) {
		// Short seeds make for quick fuzzing.
		r, _ := fit.Read(bytes.NewReader(content))
		if s := &r.Sampling; r.HasSampling() {
			s.Draws[0], s.Length = s.Draws[0][:6], 6
			if r.IsShard() {
				r.Shard.Draws = r.Shard.Draws[:6*8]
			}
		}
		content, _ = json.Marshal(r)
		f.Add(content, content)
		f.Add(content, bytes.Replace(content, []byte(`"index":0`), []byte(`"index":1`), 1))
	}
	data, err := os.ReadFile(stored + "/wells.csv")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		r, err := fit.Read(bytes.NewReader(first))
		if err != nil {
			return
		}
		results := []*fit.Result{r}
		if other, err := fit.Read(bytes.NewReader(second)); err == nil {
			results = append(results, other)
		}
		names := []string{"first", "second"}[:len(results)]
		if c, err := fit.Compare(names, results); err == nil {
			report.Comparison(io.Discard, c)
		}
		for _, save := range [...]io.Writer{nil, io.Discard} {
			if merged, _ := fit.Merge(names, results, &fit.MergeOptions{Partial: true, Save: save}); merged != nil {
				if err := errors.Join(merged.Write(io.Discard), report.Text(io.Discard, merged), report.CSV(io.Discard, merged)); err != nil {
					t.Error(err)
				}
			}
		}
		if err := errors.Join(r.Write(io.Discard), report.Text(io.Discard, r), report.CSV(io.Discard, r)); err != nil {
			t.Error(err)
		}
		opts := r.TableOptions()
		rows, err := table.Read(t.Context(), bytes.NewReader(data), &opts)
		if err != nil {
			return
		}
		if p, err := fit.Predict(t.Context(), r, rows); err == nil {
			report.PredictionCSV(io.Discard, r, rows, p)
		}
		report.Page(io.Discard, r, rows)
	})
}
