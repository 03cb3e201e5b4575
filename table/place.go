package table

import (
	"fmt"
	"sort"
)

// A Place is where a row came from. File is empty unless the table was made of several.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.File == "" {
		return fmt.Sprint("line ", p.Line)
	}
	return fmt.Sprintf("line %d of %s", p.Line, p.File)
}

// Place returns a row's.
func (t *Table) Place(row int) Place {
	place := Place{Line: t.Line(row)}
	if after := sort.Search(len(t.files), func(i int) bool { return t.files[i].row > row }); after > 0 {
		place.File = t.files[after-1].name
	}
	return place
}

// A fileRun is a stretch of rows from one file.
type fileRun struct {
	row  int
	name string
}

// addFile records that of the rows from one on.
func (t *Table) addFile(row int, name string) {
	if n := len(t.files); n == 0 || t.files[n-1].name != name {
		t.files = append(t.files, fileRun{row, name})
	}
}
