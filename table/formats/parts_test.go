package formats_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/formats"
)

func TestAFolderOfParquetFilesByBlocks(t *testing.T) {
	type row struct {
		X float64  `parquet:"x"`
		Y *float64 `parquet:"y,optional"`
		G string   `parquet:"g,dict"`
	}
	const long = 900_000 // which is several blocks, whose ends fall within pages
	folder, next := t.TempDir(), 0
	for _, file := range []struct {
		name string
		rows int
	}{{"_draft/part.parquet", 3}, {"site=a%2Fb/0.parquet", long}, {"site=a%2Fb/1.parquet", 0}, {"site=c/0.parquet", 10}} {
		rows := make([]row, file.rows)
		for i := range rows {
			rows[i] = (row{float64(next - 3), new(float64(next)), "uv"[next%2:][:1]})
			if next%5 == 0 {
				rows[i].Y = nil
			}
			next++
		}
		path := filepath.Join(folder, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := parquet.WriteFile(path, rows, parquet.MaxRowsPerRowGroup(700_000)); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{folder, filepath.Join(folder, "site=*", "?.parquet")} {
		parts, err := formats.Parts(path)
		if err != nil {
			t.Fatal(err)
		}
		stream, _ := table.NewStream(parts, table.Options{Select: func([]string) (table.Selection, error) {
			return table.Selection{Numbers: []int{0, 1}, Labels: []int{2, 3}}, nil
		}})
		seen, blocks := 0, 0
		err = stream.Each(t.Context(), nil, func(block *table.Table) error {
			x, _ := block.Numbers(0)
			y, _ := block.Numbers(1)
			g, _ := block.Labels(2)
			site, _ := block.Labels(3)
			if want := []string{"a/b", "c"}[seen/long:][:1]; !slices.Equal(site.Levels, want) {
				t.Errorf("row %d is in %v, not %v", seen, site.Levels, want)
			}
			for i := range x {
				own := seen + 3
				if x[i] != float64(seen) || math.IsNaN(y[i]) != (own%5 == 0) || own%5 != 0 && y[i] != float64(own) || g.Levels[g.Codes[i]] != "uv"[own%2:][:1] {
					t.Fatalf("row %d has %v, %v and %s", seen, x[i], y[i], g.Levels[g.Codes[i]])
				}
				seen++
			}
			blocks++
			return nil
		})
		if err != nil || seen != long+10 || blocks < 4 {
			t.Errorf("%s has %d rows in %d blocks, and the error %v", path, seen, blocks, err)
		}
	}
}
