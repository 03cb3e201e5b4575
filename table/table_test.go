package table

import (
	"fmt"
	"math"
	"testing"
)

func TestNew(t *testing.T) {
	table, err := New(
		Column{Name: "v", Numbers: []float64{1e21, math.NaN(), 0.5, 1e21}},
		Column{Name: "id", Labels: []string{"10", "9", "", "12345678901234567891"}},
		Column{Name: "g", Labels: []string{"b", "a", "b", "c"}},
	)
	if err != nil {
		t.Fatal(err)
	}
	for col, want := range []string{
		"{[0.5 1000000000000000000000] [1 -1 0 1]}",
		"{[9 10 12345678901234567891] [1 0 -1 2]}",
		"{[b a c] [0 1 0 2]}",
	} {
		if got, err := table.Labels(col); err != nil || fmt.Sprint(got) != want {
			t.Errorf("column %d: got %v, error %v; want %s", col, got, err, want)
		}
	}
	_, err = table.Subset([]int{3}).Numbers(2)
	wantError(t, err, `line 4: column "g": "c" is not a number`)

	one := Column{Name: "a", Numbers: []float64{1}}
	_, err = New(one, one)
	wantError(t, err, `two columns are named "a"`)
	_, err = New(one, Column{Name: "b", Labels: []string{"x", "y"}})
	wantError(t, err, `column "b" has 2 rows, but "a" has 1`)
	_, err = New(Column{Name: "a", Numbers: []float64{1}, Labels: []string{"x"}})
	wantError(t, err, "both numbers and labels")
}

func TestSubset(t *testing.T) {
	tests := []struct {
		text        string
		rows        []int
		want, lines string
	}{
		{"g,v\na,1\n\nb,2\nc,3\nd,4\n", []int{3, 0, 1}, `g["a" "b" "d"][2 0 1] v[4 1 2]`, "[6 2 4]"},
		{"g,v\na,1\n", nil, "g[] v[]", "[]"},
		{"1 1:5\n2\n3 1:6 2:7\n", []int{2, 1, 2}, "y[3 2 3] x1[6 0 6] x2[7 0 7]", "[3 2 3]"},
	}
	for _, tt := range tests {
		sub := readString(t, tt.text, nil).Subset(tt.rows)
		if got, lines := show(sub), fmt.Sprint(linesOf(sub)); got != tt.want || lines != tt.lines {
			t.Errorf("got %s on lines %s, want %s on %s", got, lines, tt.want, tt.lines)
		}
	}
}

func linesOf(t *Table) []int {
	lines := make([]int, t.Len())
	for row := range lines {
		lines[row] = t.Line(row)
	}
	return lines
}

func TestSparse(t *testing.T) {
	if got, want := fmt.Sprint(*readString(t, "1 0:5 2:6\n2\n", nil).Sparse()), "{[0 2 2] [1 3] [5 6]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if readString(t, clean, nil).Sparse() != nil {
		t.Error("a CSV file is sparse")
	}
}
