package table

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func textPart(name string, text *string, constants ...Constant) Part {
	return Part{name, constants, func(ctx context.Context, opts *Options) (*Table, error) {
		return Read(ctx, strings.NewReader(*text), opts)
	}}
}

func keeping(numbers, labels []int) Options {
	return Options{Select: func([]string) (Selection, error) { return Selection{numbers, labels}, nil }}
}

// logText has a quoted line end in every seventh row, and its earliest date in the middle.
func logText(first, rows int) string {
	var text strings.Builder
	text.WriteString("x,note,when\n")
	for i := first; i < first+rows; i++ {
		note := []string{"a", "b", "c", "a", "", "b", "\"d\ne\""}[i%7]
		when := time.Unix(1.7e9+int64(math.Abs(float64(i-40_000)))*60, 0).UTC()
		fmt.Fprintf(&text, "%v,%s,%s\n", float64(i)/8, note, when.Format(time.DateTime))
	}
	return text.String()
}

func expectSameRows(t *testing.T, got, want *Table) {
	t.Helper()
	gotNumbers, _ := got.RowNumbers()
	wantNumbers, _ := want.RowNumbers()
	if !slices.Equal(gotNumbers, wantNumbers) {
		t.Fatalf("there are %d rows and not %d, or they have other numbers", got.Len(), want.Len())
	}
	for col, c := range want.columns {
		if own := got.columns[col]; !slices.Equal(own.numbers, c.numbers) || !reflect.DeepEqual(own.labels, c.labels) || own.axis != c.axis {
			t.Errorf("column %s differs", want.names[col])
		}
	}
}

func TestBlocksAndPartsMakeTheTableOfOneFile(t *testing.T) {
	whole, first, second, none := logText(0, 90_000), logText(0, 30_000), logText(30_000, 60_000), ""
	opts := keeping([]int{0, 2}, []int{1})
	want, err := Read(t.Context(), strings.NewReader(whole), &opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, parts := range [][]Part{{textPart("whole", &whole)}, {textPart("first", &first), textPart("none", &none), textPart("second", &second)}} {
		s, _ := NewStream(parts, opts)
		s.blockSize = 300 << 10
		var blocks []*Table
		err := s.Each(t.Context(), nil, func(block *Table) error {
			blocks = append(blocks, block)
			return nil
		})
		if err != nil || len(blocks) < 5 {
			t.Fatalf("there are %d blocks, and the error %v", len(blocks), err)
		}
		joined, _ := concat(blocks...)
		expectSameRows(t, joined, want)
		if last := want.Len() - 1; len(parts) == 1 && joined.Line(last) != want.Line(last) {
			t.Errorf("the last row is on line %d, not %d", joined.Line(last), want.Line(last))
		}
		s, _ = NewStream(parts, opts)
		all, err := s.ReadAll(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		expectSameRows(t, all, want)
	}
}

func TestAPartAtFaultIsNamed(t *testing.T) {
	good := "x,y\n1,2\n3,4\n"
	for text, cause := range map[string]string{
		"x,z\n1,2\n":     `second lacks the column "y"`,
		"x,y,z\n1,2,3\n": `second has a column "z"`,
	} {
		s, _ := NewStream([]Part{textPart("first", &good), textPart("second", &text)}, keeping([]int{0}, nil))
		if _, err := s.ReadAll(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v", text, err)
		}
	}
	changing, ignore := "y,x\n5,6\n7,8\n", func(*Table) error { return nil }
	s, _ := NewStream([]Part{textPart("first", &good), textPart("second", &changing)}, keeping([]int{0}, nil))
	if err := s.Each(t.Context(), nil, ignore); err != nil {
		t.Fatal(err)
	}
	changing = "y,x\n5,6\n7,9\n"
	if err := s.Each(t.Context(), nil, ignore); err == nil || !strings.Contains(err.Error(), "second changed") {
		t.Errorf("a changed cell gives %v", err)
	}
}

func TestASampleIsEvenAndHasEveryLabel(t *testing.T) {
	const parts, each = 100, 12_000
	var all []Part
	for part := range parts {
		numbers, labels := make([]float64, each), slices.Repeat([]string{"usual"}, each)
		for i := range numbers {
			numbers[i] = float64(part*each + i)
		}
		if part == 77 {
			labels[5000] = "rare"
		}
		all = append(all, Part{Read: func(_ context.Context, opts *Options) (*Table, error) {
			opts.Select([]string{"x", "g"})
			return New(Column{Name: "x", Numbers: numbers}, Column{Name: "g", Labels: labels})
		}})
	}
	s, _ := NewStream(all, keeping([]int{0}, []int{1}))
	sample, firsts, err := s.Sample(t.Context(), func(*Table) (Choice, error) { return Choice{Labelled: []int{1}}, nil })
	if err != nil {
		t.Fatal(err)
	}
	x, _ := sample.Numbers(0)
	if len(firsts) != 2 || x[firsts[0]] != 77*each+5000 && x[firsts[1]] != 77*each+5000 {
		t.Errorf("the rows that show the labels are %v", firsts)
	}
	stretch := math.Round(parts * each / float64(len(x)))
	for i := 1; i < len(x); i++ {
		if gap := x[i] - x[i-1]; stretch < 4 || gap <= 0 || gap >= 2*stretch {
			t.Fatalf("of %d rows, %v follows %v", len(x), x[i], x[i-1])
		}
	}
}
