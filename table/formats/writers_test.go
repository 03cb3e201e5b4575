package formats

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/table"
)

func firstAsNumbers([]string) (table.Selection, error) {
	return table.Selection{Numbers: []int{0}}, nil
}

// The values are those that pyarrow reads.
func TestParquetOfOtherWriters(t *testing.T) {
	cases := os.Getenv("LANGEVIN_CASES")
	if cases == "" {
		t.Skip("LANGEVIN_CASES is not set")
	}
	const times = "[1.5936048e+09 1.5936048e+09 1.593604801e+09 1.593604801e+09]"
	for name, want := range map[string]string{
		"hadoop_lz4_compressed":             times,
		"non_hadoop_lz4_compressed":         times,
		"datapage_v2_empty_datapage.snappy": "[NaN]",
		"column_chunk_key_value_metadata":   "no rows of data",
	} {
		got, err := ReadFile(t.Context(), filepath.Join(cases, "..", "formats", "parquet", name+".parquet"), &table.Options{Select: firstAsNumbers})
		outcome := fmt.Sprint(err)
		if err == nil {
			outcome = fmt.Sprint(got.Numbers(0))
		}
		if !strings.Contains(outcome, want) {
			t.Errorf("%s gives %s", name, outcome)
		}
	}
}

func TestRefusalNamesFormulasAndOtherSheets(t *testing.T) {
	book := excelize.NewFile()
	book.NewSheet("Raw")
	book.SetSheetRow("Sheet1", "A1", &[]string{"y", "x"})
	book.SetCellFormula("Sheet1", "A2", "2*B2")
	book.SetCellValue("Sheet1", "B2", 3)
	saved, err := book.WriteToBuffer()
	if err != nil {
		t.Fatal(err)
	}
	_, err = Read(t.Context(), saved, &table.Options{Select: firstAsNumbers})
	if message := fmt.Sprint(err); !strings.Contains(message, "formulas without saved results") || !strings.Contains(message, `"Raw"`) {
		t.Error(message)
	}
}

func TestArrowDurations(t *testing.T) {
	// This is how pyarrow describes these columns: durations in the units that name them, and an integer.
	const schema = "/////ygBAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAQAAADMAAAAhAAAAFgAAAAEAAAAVP///wAAAQ0UAA" +
		"AAGAAAAAQAAAABAAAAEAAAAAEAAABvAAAAtP///3z///8AAAESEAAAABQAAAAEAAAAAAAAAAIAAABucwAAbv///wAAAwCk////AAABEhAAAAAY" +
		"AAAABAAAAAAAAAACAAAAbXMAAAQABAAEAAAAzP///wAAAQIQAAAAHAAAAAQAAAAAAAAAAQAAAG4AAAAIAAwACAAHAAgAAAAAAAABQAAAABAAFA" +
		"AIAAYABwAMAAAAEAAQAAAAAAABEhAAAAAYAAAABAAAAAAAAAABAAAAcwAGAAgABgAGAAAAAAAAAA=="
	type inner struct {
		Nanos int64 `parquet:"ns"`
	}
	type row struct {
		Seconds int64 `parquet:"s"`
		Count   int64 `parquet:"n"`
		Millis  int64 `parquet:"ms"`
		Outer   inner `parquet:"o"`
	}
	var rows []row
	for _, hours := range []int64{22, 23, 0, 1} {
		rows = append(rows, row{3600 * hours, hours, 3600e3 * hours, inner{3600e9 * hours}})
	}
	var file bytes.Buffer
	check(parquet.Write(&file, rows, parquet.KeyValueMetadata("ARROW:schema", schema)))
	for _, name := range []string{"s", "ms", "o.ns"} {
		expect(t, file.Bytes(), name, table.Options{}, "[22 23 0 1] hours since 00:00:00")
	}
	expect(t, file.Bytes(), "n", table.Options{TimeUnit: time.Minute}, "[22 23 0 1]")
}
