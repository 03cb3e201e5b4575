package report

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/langevin/langevin/fit"
)

// Parquet writes the table of [CSV] as a Parquet file. A number that does not exist is null.
// If the column of groups has the name of another, "_group" is added to its own.
func Parquet(w io.Writer, r *fit.Result) error {
	const rowsInGroup = 1 << 16
	out := parquet.NewWriter(w, tidySchema(r), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowsInGroup))
	var row parquetRow
	for g := range tidyResults(r) {
		status, notes := statusOf(g), notesOf(g)
		for p := range tidyParameters(g) {
			row = row[:0]
			if r.HasGroups() {
				row.addText(g.Group)
			}
			row.addText(p.Name)
			row.addNumbers(tidyEstimates(p))
			row = append(row, parquet.Int64Value(int64(g.Rows)).Level(0, 0, len(row)))
			row.addNumbers(tidyStatistics(g))
			row.addText(status)
			row.addText(notes)
			if _, err := out.WriteRows([]parquet.Row{parquet.Row(row)}); err != nil {
				return err
			}
		}
	}
	return out.Close()
}

type parquetRow parquet.Row

func (r *parquetRow) addText(text string) {
	*r = append(*r, parquet.ByteArrayValue([]byte(text)).Level(0, 0, len(*r)))
}

func (r *parquetRow) addNumbers(numbers [4]fit.Number) {
	for _, v := range numbers {
		if v.Exists() {
			*r = append(*r, parquet.DoubleValue(float64(v)).Level(0, 1, len(*r)))
		} else {
			*r = append(*r, parquet.NullValue().Level(0, 0, len(*r)))
		}
	}
}

func tidySchema(r *fit.Result) *parquet.Schema {
	text, number := parquet.Encoded(parquet.String(), &parquet.RLEDictionary), parquet.Optional(parquet.Leaf(parquet.DoubleType))
	kinds := []parquet.Node{text, text, number, number, number, number, parquet.Int(64), number, number, number, number, text, text}
	names := tidyHead(r)
	if slices.Contains(names[1:], names[0]) {
		names[0] += "_group"
	}
	columns := orderedGroup{Group: parquet.Group{}}
	for i, kind := range kinds[len(kinds)-len(names):] {
		columns.Group[names[i]] = kind
		columns.fields = append(columns.fields, parquet.Group{names[i]: kind}.Fields()...)
	}
	return parquet.NewSchema("result", columns)
}

// An orderedGroup keeps its columns in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }
