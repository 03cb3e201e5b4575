package table

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// named selects columns as a model does, by name or by place.
func named(wanted ...string) func([]string) (Selection, error) {
	return func(names []string) (s Selection, _ error) {
		for _, name := range wanted {
			col := slices.IndexFunc(names, func(other string) bool { return other == name || positionalName(slices.Index(names, other)) == name })
			if col < 0 {
				return s, errors.New("no column " + name)
			}
			s.Numbers = append(s.Numbers, col)
		}
		return s, nil
	}
}

func TestTheTableIsTheBlockWithTheColumnsInUse(t *testing.T) {
	const rows = "1.5,20\n2.5,30\n4.5,70\n"
	for _, c := range []struct {
		text, columns string
		skipped       int
		opts          Options
	}{
		{text: "TITLE,sample\nFIRST,1\nLAST,4\nPOINTS,3\nDATA\n" + rows + "\n##### More\n[Notes]\nGain,2\nLamp,on\n", columns: "$1 $2", skipped: 9},
		{text: "FIRST,1\nLAST,4\nPOINTS,3\n" + rows, columns: "x y", skipped: 3},
		{text: "t,v\n" + rows + "End of file\n", columns: "t v", skipped: 1},
		{text: "t,v\n" + rows + "\nOperator,Lee\nGain,2\n", columns: "t v", skipped: 2},
		{text: "one\na,b\n1,2\n3,4\ntwo\nt,v\ns,mV\n" + rows + "three\nc,d,e\n1,2,3\n", columns: "t v", skipped: 9},
		{text: "v,a\n1,2\n3,4\n5,6\n\nt,v\n" + rows, columns: "t v", skipped: 4},
		{text: "Export\n0,2,0,1\n41\nfirst and second\n" + rows, columns: "$1 $2", skipped: 4},
		{text: "OCV,TABLE,2\n,Pt,T\n,#,s\n,0,1\n,1,2\nZ,TABLE\n,t,v,Over\n,s,V,bits\n,1.5,20,....\n,2.5,30,....\n,4.5,70,....\nABORTED,TOGGLE,T\n", columns: "t v", skipped: 8},
		{text: "t,v\n" + rows + "\nt,v\n1,1\n", columns: "t v", opts: Options{Header: 1, Last: 4}},
	} {
		for _, delimiter := range []string{",", "\t", ";"} {
			text := strings.ReplaceAll(c.text, ",", delimiter)
			for _, r := range []io.Reader{strings.NewReader(text), io.MultiReader(strings.NewReader(text))} {
				c.opts.Select = named(strings.Fields(c.columns)...)
				got, err := Read(t.Context(), r, &c.opts)
				if err != nil {
					t.Errorf("%q gives %v", text, err)
					continue
				}
				selected, _ := c.opts.Select(got.Names())
				x, _ := got.Numbers(selected.Numbers[0])
				y, _ := got.Numbers(selected.Numbers[1])
				firstLine := 1 + strings.Count(text[:strings.Index(text, "1.5")], "\n")
				if !slices.Equal(x, []float64{1.5, 2.5, 4.5}) || !slices.Equal(y, []float64{20, 30, 70}) || got.Skipped() != c.skipped || got.Line(0) != firstLine {
					t.Errorf("%q gives %v and %v from line %d, and passes over %d", text, x, y, got.Line(0), got.Skipped())
				}
			}
		}
	}
}

func TestNoRowsAreLostToAFaultAmongThem(t *testing.T) {
	const rows = "1,2\n3,4\n5,6\n"
	for text, want := range map[string]string{
		"t,v\n" + rows + "sensor,fault\n" + rows:          "line 5",
		"t,v\n" + rows + "paused\n" + rows:                "line 5",
		"t,v\n" + rows + "\npaused\n\n" + rows:            "line 6",
		"t,v\n" + rows + "\npaused,at,12\n" + rows:        "line 6",
		"t,v\n" + rows + "\nERR,5\n" + rows:               "line 6",
		"id,t,v\nA,1,2\nB,3,4\nC,5,6\n7,8\n9,10\n":        "line 5",
		"id,t,v\nA,1,2\nB,3,4\nC,5,6\n\n7,8\n":            "line 6",
		"t,v\n" + rows + "\nRepeats\nrep,7,8\nrep,9,10\n": "line 6",
		"[Data]\nt,v\n" + rows + "[Data]\n7,8\n[End]\n":   "line 6",
		"t,v\n" + rows + "7\n":                            "line 5",
		"t,v\n" + rows + "<1,8\n":                         "line 5",
		"t,v\n<1,1\n<1,2\n<1,3\n" + rows:                  "line 2",
		"t,v\n" + rows + "\nt,v\n" + rows:                 "line 6: this table has the columns in use, and so has that on line 1",
		"a,b\n" + rows + "\nt,v\n1,2\n3,oops\n5,6\n":      "line 8",
		"a,b\n" + rows + "\nc,d\n" + rows + "Ending\n":    "no column t",
	} {
		if _, err := Read(t.Context(), strings.NewReader(text), &Options{Select: named("t", "v")}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestCountsAreReadBetweenTheSectionsOfASpectrum(t *testing.T) {
	counts := strings.Repeat("  25\n  90\n", 8)
	read := func(text string) (*Table, error) {
		return Read(t.Context(), strings.NewReader(text), &Options{Select: named("$1")})
	}
	for _, text := range []string{
		"$SPEC_ID:\nCs137\n$DATE_MEA:\n03/04/2024 10:11:12\n$MEAS_TIM:\n300 302\n$DATA:\n0 15\n" + counts + "$ROI:\n0\n$ENER_FIT:\n0.0 1.5\n",
		"$MEAS_TIM:\n300 302\n$DATA:\n0 15\n" + counts,
		"<<SPECTRUM>>\nGAIN - 2\n<<CALIBRATION>>\nLABEL - keV\n50 5.9\n140 14.4\n<<DATA>>\n" + counts + "<<END>>\nCLCK=80;\n",
	} {
		got, err := read(text)
		if err != nil {
			t.Errorf("%q gives %v", text, err)
		} else if values, _ := got.Numbers(0); !slices.Equal(values, slices.Repeat([]float64{25, 90}, 8)) {
			t.Errorf("%q gives %v", text, values)
		}
	}
	for text, want := range map[string]string{
		"$MEAS_TIM:\n300 302\n$DATA:\n100 115\n" + counts:       "line 4: the channels start at 100",
		"$DATA:\n0 17\n" + counts + "[pause]\n3\n4\n$ROI:\n0\n": "line 19",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
