package reference

import "testing"

func TestMatchAllowsOnlyTrueSymmetries(t *testing.T) {
	c := Case{Formula: "a*exp(-b) + c*exp(-d) + w^2", Params: map[string]float64{"a": 1, "b": 2, "c": 3, "d": 4, "w": 5}}
	for _, try := range []struct {
		what          string
		a, b, c, d, w float64
		ofA           string // empty if there is no match
	}{
		{"the same", 1, 2, 3, 4, 5, "a"},
		{"whole terms swapped", 3, 4, 1, 2, 5, "c"},
		{"a sign that is squared", 1, 2, 3, 4, -5, "a"},
		{"only the heights swapped", 3, 2, 1, 4, 5, ""},
		{"a height for a rate", 2, 1, 3, 4, 5, ""},
		{"a sign that counts", -1, 2, 3, 4, 5, ""},
		{"one term twice", 1, 2, 1, 2, 5, ""},
		{"too few digits", 1.000001, 2, 3, 4, 5, ""},
	} {
		matches, err := c.Match(map[string]float64{"a": try.a, "b": try.b, "c": try.c, "d": try.d, "w": try.w}, 1e-8)
		if matches["a"] != try.ofA || (err == nil) != (try.ofA != "") {
			t.Errorf("%s: got %v, %v", try.what, matches, err)
		}
	}
}
