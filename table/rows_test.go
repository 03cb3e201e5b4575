package table

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A mishap changes the lines of a table's rows, from one of them on, as instruments and people do.
type mishap func(rows []string, at int) []string

func inserting(lines ...string) mishap {
	return func(rows []string, at int) []string { return slices.Insert(rows, at, lines...) }
}

func respelling(respell func(string) string) mishap {
	return func(rows []string, at int) []string {
		for i := at; i < len(rows); i++ {
			rows[i] = respell(rows[i])
		}
		return rows
	}
}

var inEuropean = strings.NewReplacer(",", ";", ".", ",").Replace

var mishaps = []mishap{
	inserting(""),
	inserting("paused"),
	inserting("", "lamp changed, so, restarted"),
	inserting("", "Warning", "sensor,was,off"),
	inserting("ERR,ERR,ERR"),
	inserting("id,t,v"),
	inserting("", "Run 2", "id,t,v"),
	inserting("[resumed]"),
	inserting("", "Gain,2", ""),
	respelling(func(row string) string { return "S" + row }),
	respelling(func(row string) string { return "#" + row }),
	respelling(func(row string) string { return strings.TrimLeft(row, "S") }),
	respelling(func(row string) string { return strings.ReplaceAll(row, ",", "\t") }),
	respelling(func(row string) string { return strings.ReplaceAll(row, ",", " ") }),
	respelling(func(row string) string { return row + ",ok" }),
	respelling(func(row string) string { return `"` + row + `"` }),
	respelling(inEuropean),
	func(rows []string, at int) []string {
		return inserting("Rerun")(respelling(func(row string) string { return row + "*" })(rows, at), at)
	},
	func(rows []string, at int) []string { return inserting("id;t;v")(respelling(inEuropean)(rows, at), at) },
	func(rows []string, at int) []string { return append([]string{`"` + rows[0] + `"`}, rows[1:]...) },
}

func TestEveryRowIsReadOrNamed(t *testing.T) {
	random, read := rand.New(rand.NewPCG(3, 4)), 0
	const trials = 3000
	for range trials {
		count, prefix := 5+random.IntN(20), []string{"", "S"}[random.IntN(2)]
		var lines []string
		for i := range count {
			lines = append(lines, fmt.Sprintf("%s%d,%d.5,%.2f", prefix, i, i, random.NormFloat64()))
		}
		lines = mishaps[random.IntN(len(mishaps))](lines, 1+random.IntN(count-1))
		opts := Options{Select: named("$2", "$3")}
		if random.IntN(3) > 0 {
			lines = slices.Insert(lines, 0, "id,t,v")
			opts.Select = []func([]string) (Selection, error){opts.Select, named("t", "v")}[random.IntN(2)]
		}
		if random.IntN(2) > 0 {
			lines, opts.Skip = slices.Insert(lines, 0, "Export of today"), random.IntN(2)
		}
		if random.IntN(2) > 0 {
			lines = append(lines, "", "Operator: JB")
		}
		text := strings.Join(lines, "\n")
		got, err := Read(t.Context(), strings.NewReader(text), &opts)
		if fault, ok := errors.AsType[*Error](err); err == nil && got.Len() != count || ok && fault.Line == 0 {
			t.Fatalf("%q, from line %d, gives %v, or not all its rows", text, opts.Skip+1, err)
		}
		if err == nil {
			read++
		}
	}
	if read < trials/8 {
		t.Errorf("only %d of %d files were read", read, trials)
	}
}

func TestCountsAboveSections(t *testing.T) {
	const counts = "5\n7\n6\n9\n"
	for text, skip := range map[string]int{
		"$DATA:\n0 3\n" + counts + "$ROI:\n2\n1 2\n2 3\n$PRESETS:\nLive Time\n600\n0\n":  2,
		"<<PMCA SPECTRUM>>\nGAIN - 2\n<<DATA>>\n" + counts + "<<END>>\n<<STATUS>>\n12\n": 3,
	} {
		got, err := Read(t.Context(), strings.NewReader(text), &Options{Select: named("$1"), Skip: skip})
		if err != nil || show(got) != "$1[5 7 6 9]" {
			t.Errorf("%q gives %v", text, err)
		}
	}
	if _, err := Read(t.Context(), strings.NewReader("[a]\n"+counts+"[b]\n"+counts), &Options{Select: named("$1")}); err == nil {
		t.Error("a second section of counts was passed over")
	}
}

func TestCentreRunIsNoMean(t *testing.T) {
	const design = "%[1]s100,20,60\n%[1]s100,60,54\n%[1]s300,20,71\n%[1]s300,60,45\n" +
		"%[1]s100,20,62\n%[1]s300,60,68\n%[1]s100,60,50\n%[1]s300,20,70\n%[2]s200,40,60\n"
	for labels, want := range map[[2]string]int{{}: 9, {"run,", "run,"}: 9, {"F1,", "C1,"}: 9, {"run,", "Mean,"}: 8, {"run,", "Mitte,"}: 0} {
		got, err := Read(t.Context(), strings.NewReader(fmt.Sprintf(design, labels[0], labels[1])), nil)
		if err == nil && got.Len() != want || err != nil && (want > 0 || !strings.Contains(err.Error(), "line 9")) {
			t.Errorf("with the labels %q there are not %d rows: %v", labels, want, err)
		}
	}
}

func TestGrid(t *testing.T) {
	const want = "x[0 1 2 0 1 2] y[0 0 0 1 1 1] z[1.5 2 3 4 5 6]"
	for text, header := range map[string]int{
		"1.5,2,3\n4,5,6\n":                       0,
		"Camera 2\n\n1.5 2 3\n4 5 6\n":           0,
		",0,1,2\n0,1.5,2,3\n1,4,5,6\n":           0,
		"V1 V2 V3\n\"1\" 1.5 2 3\n\"2\" 4 5 6\n": 0,
		",40,41,42\n7,1.5,2,3\n8,4,5,6\n":        1,
	} {
		if got := readString(t, text, &Options{Grid: true, Header: header}); show(got) != want || got.Line(2) != got.Line(3)-1 {
			t.Errorf("%q gives %s", text, show(got))
		}
		if _, err := Read(t.Context(), strings.NewReader(text), &Options{Grid: true}); header > 0 && err == nil {
			t.Errorf("the axes of %q were read as pixels", text)
		}
	}
}

func TestLastLine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if got := show(readString(t, strings.ReplaceAll("t,v\n1,2\n\n3,4\n5,6\n", "\n", end), &Options{Last: 4})); got != "t[1 3] v[2 4]" {
			t.Errorf("with %q the table is %s", end, got)
		}
	}
}

func TestRowsAreNumberedOnlyIfNoneCanBeMissing(t *testing.T) {
	for text, line := range map[string]int{
		"n\n5\n6\nNA\n8\n\n\n":              0,
		"n\n-----\n5\n6\n7\n8\n":            0,
		"a,b\n---,---\n---,---\n3,7\n4,8\n": 3,
		"5\n\n6\n\n7\n\n8\n":                0,
		"n\n5\n6\n\"\"\n8\n9\n":             4,
		"n\n5\n\n7\n8\n9\n":                 3,
		"n\n-\n6\n7\n8\n9\n":                2,
		"n\n\n6\n7\n8\n9\n":                 2,
		"a\tb\n\t\n2\t6\n3\t7\n4\t8\n":      2,
		"a,b\n1,5\n2,6\n3,7\n,\n5,8\n":      5,
	} {
		numbers, err := readString(t, text, nil).RowNumbers()
		found, _ := errors.AsType[*Error](err)
		if line == 0 && (err != nil || !slices.Equal(numbers, []float64{0, 1, 2, 3})) || line > 0 && (found == nil || found.Line != line) {
			t.Errorf("%q gives %v and %v", text, numbers, err)
		}
	}
}

func TestRowsThatQuotesOrHashesWouldHide(t *testing.T) {
	for _, text := range []string{
		"x,y,note\n1,2,\"5 inch\n2,3,\n3,4,tube 3\"\n4,5,\n",
		"note,x,y\n\",1,2\n\",2,3\na,3,4\nb,4,5\n",
		"x y note\n1 2 \"\n2 3 \"\n3 4 a\n4 5 b\n",
		"note x y\n\" 1 2\n\" 2 3\na 3 4\nb 4 5\n",
		"id,x,y\n#A0,1,2\nB1,2,3\nB2,3,4\n",
	} {
		_, err := Read(t.Context(), strings.NewReader(text), nil)
		if found, _ := errors.AsType[*Error](err); found == nil || found.Line != 2 {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestEveryIDMayHaveAHash(t *testing.T) {
	if got := readString(t, "id;x\n#1;0,5\n#2;1,5\n#3;2\n", nil); got.Len() != 3 {
		t.Errorf("read %s", show(got))
	}
}

func TestAFooterOfExtremesIsNamed(t *testing.T) {
	const rows = "site,v\nA,3.5\nB,1.25\nC,7.5\nD,2.5\nE,4.75\n"
	for footer, line := range map[string]int{"\nMin,1.25\nMax,7.5\n": 9, "Median,3.5\nCount,5\n": 8, "Max,6.5\n": 0} {
		_, err := Read(t.Context(), strings.NewReader(rows+footer), &Options{Select: named("v")})
		if found, _ := errors.AsType[*Error](err); (found == nil) != (line == 0) || found != nil && found.Line != line {
			t.Errorf("%q gives %v", footer, err)
		}
	}
}

func TestRowsThatAreCalledMeansAreNotData(t *testing.T) {
	const rows = "A,1,3.5\nB,2,1.25\nC,4,7.5\n"
	for _, text := range []string{rows + "Mean,2.33,4.08\n" + rows, rows + "Mean,2.33,4.08\n%CV,65,77\n"} {
		_, err := Read(t.Context(), strings.NewReader("id,t,v\n"+text), &Options{Select: named("t", "v")})
		if found, _ := errors.AsType[*Error](err); found == nil || found.Line != 5 {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAGridsRowNumbersAreNoPixels(t *testing.T) {
	_, err := Read(t.Context(), strings.NewReader("Row,A,B\n1,7,3\n2,5,9\n3,4,4\n4,8,2\n5,6,1\n"), &Options{Grid: true})
	if err == nil || !strings.Contains(err.Error(), "counts the rows") {
		t.Errorf("got %v", err)
	}
}
