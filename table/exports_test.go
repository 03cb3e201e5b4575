package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestExportsReadAsCleanFilesDo(t *testing.T) {
	const rows, want = "1.5,20\n2.5,30\n4.5,70\n", "t[1.5 2.5 4.5] v[20 30 70]"
	spaced := strings.ReplaceAll(rows, ",", " ")
	for _, c := range []struct {
		text string
		opts Options
	}{
		{text: "# t v\n# Einheit: s mV\n" + spaced},
		{text: "% a model\n% t v\n" + spaced},
		{text: "t,v\n\xb5s,\xb0C\n" + rows},
		{text: "t,v\ns,mV\nfirst run,well 3\n" + rows},
		{text: "t,v\nbegin data\n" + rows},
		{text: "t,v\n150%,2000%\n250 %,3000%\n450%,7000%\n"},
		{text: "a,b\n1,2\nt,v\n" + rows, opts: Options{Skip: 2}},
		{text: "a,b\n1,2\nt,v\ns,mV\n" + rows, opts: Options{Header: 3}},
		{text: "# t v\n# see below\n" + spaced, opts: Options{Header: 1}},
		{text: "\x50\x2a\x4d\x18\x01\x00\x00\x00?" + zstandard("t,v\n"+rows)},
	} {
		if got := show(readString(t, c.text, &c.opts)); got != want {
			t.Errorf("%q gives %s", c.text, got)
		}
	}
}

func TestWhatLooksLikeOneThingAndIsAnother(t *testing.T) {
	for _, c := range []struct {
		text, want string
		opts       Options
	}{
		{text: "id,v\n#7,1\nA,2\n#9,3\n# B,4\n", want: `id["#7" "A" "#9"][0 1 2] v[1 2 3]`},
		{text: "id,v\n6,1\n#7,2\n8,3\n", want: "id[6 8] v[1 3]"},
		{text: "0.71\n1 2 9\n3 4 9\n5 6 9\n", want: "$1[1 3 5] $2[2 4 6] $3[9 9 9]"},
		{text: "0,1\n1,0.5\n2,0.25\n", want: "x[0 1 2] y[1 0.5 0.25]"},
		{text: "0,1\n1.0,0.5\n2.0,0.25\n", want: "0[1 2] 1[0.5 0.25]", opts: Options{Header: 1}},
		{text: "0,1\n1.0,0.5\n2.0,0.25\n", want: "x[0 1 2] y[1 0.5 0.25]", opts: Options{Header: NoHeader}},
		{text: "\xb5,v\n1,2\n", want: "µ[1] v[2]", opts: Options{Encoding: "windows-1252"}},
		{text: "t,v\n00:10:00,1\n00:20:00,2\n00:40:00,3\n", want: "t[10 20 40] v[1 2 3]"},
		{text: "t,v\n09:10:00,1\n09:20:00,2\n09:40:00,3\n", want: "t[0 10 30] v[1 2 3]"},
		{text: "t\n2020-04-10 12:00\n2020-04-10 16:00\n", want: "t[0 4]"},
		{text: "x,y\n1,2\n3,6\n1,2\n3,6\n2,4\n", want: "x[1 3 1 3 2] y[2 6 2 6 4]"},
	} {
		if got := show(readString(t, c.text, &c.opts)); got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

func TestDoubtfulFilesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"0,1\n1.0,0.5\n2.0,0.25\n":                  "line 1: this line could number the columns",
		"t,v\n23:00:00,1\n23:40:00,2\n00:20:00,3\n": `line 4: column "t": the times pass midnight`,
		"t\n" + strings.Repeat("01:00\n04:00\n07:00\n10:00\n13:00\n16:00\n19:00\n22:00\n", 3): `line 10: column "t": the times pass midnight`,
		"t,v\n1,2\n2,<0.05\n":  "left_censored",
		"t,v\n1,2\n2,3\xa04\n": "Options.Encoding",
	} {
		if _, err := Read(t.Context(), strings.NewReader(text), &Options{Select: allNumbers}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestSummaryRowsAreKnownByWhatTheyHold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	statistics := []func([]float64) float64{
		func(v []float64) float64 { return stat.Mean(v, nil) },
		floats.Max,
		func(v []float64) float64 { return stat.StdDev(v, nil) },
		floats.Sum,
	}
	for trial := range 200 {
		n, footers := 7+random.IntN(40), trial%(len(statistics)+1)
		x, y, text := make([]float64, n), make([]float64, n), "name,x,y\n"
		for i := range n {
			x[i], y[i] = float64(random.IntN(1000))/10, float64(random.IntN(1000))/10
			text += fmt.Sprintf("r%d,%v,%v\n", i, x[i], y[i])
		}
		var lines []int
		for k, of := range statistics[:footers] {
			text, lines = text+fmt.Sprintf("平均%d,%.6g,%.6g\n", k, of(x), of(y)), append(lines, n+k+2)
		}
		if got := readString(t, text, nil); got.Len() != n || !slices.Equal(got.Summaries(), lines) {
			t.Errorf("%q has %d rows, and summaries on the lines %v", text, got.Len(), got.Summaries())
		}
	}
}
