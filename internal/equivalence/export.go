package equivalence

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// arguments returns a spelling's model and options, as a shell takes them.
func (c *Case) arguments(s spelling) string {
	text, opts := c.spell(s)
	words := []string{"'" + text + "'", fmt.Sprint("--seed ", s.seed)}
	add := func(flag, value string) {
		if value != "" {
			words = append(words, fmt.Sprintf("--%s '%s'", flag, value))
		}
	}
	add("where", opts.Where)
	add("sigma", opts.Sigma)
	add("weights", opts.Weights)
	for _, column := range slices.Sorted(maps.Keys(opts.SigmaX)) {
		add("sigma-x", column+"="+opts.SigmaX[column])
	}
	if opts.Loss != model.Squares {
		add("loss", opts.Loss.String())
	}
	if s.groups > 0 {
		add("by", groupColumn)
	}
	return strings.Join(words, " ")
}

// Export writes into a folder a file of data and a shell script for each spelling.
func (c *Case) Export(folder string) error {
	planted, err := c.plant()
	if err != nil {
		return err
	}
	for _, s := range append(c.spellings(), plain) {
		stem := filepath.Join(folder, fmt.Sprint(c.seed, "-", strings.ReplaceAll(s.String(), " ", "_")))
		script := fmt.Sprintf("langevin fit %s %s.csv \"$@\"\n", c.arguments(s), stem)
		if err := errors.Join(os.WriteFile(stem+".sh", []byte(script), 0o666), os.WriteFile(stem+".csv", c.csvOf(s, planted), 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Case) csvOf(s spelling, planted []table.Column) []byte {
	columns := c.columnsOf(s, planted)
	records := make([][]string, 1+len(columns[0].Numbers))
	for _, column := range columns {
		cells := append([]string{column.Name}, column.Labels...)
		for _, v := range column.Numbers {
			cells = append(cells, strconv.FormatFloat(v, 'g', -1, 64))
		}
		for line, cell := range cells {
			records[line] = append(records[line], cell)
		}
	}
	var file bytes.Buffer
	csv.NewWriter(&file).WriteAll(records) // a buffer cannot fail
	return file.Bytes()
}
