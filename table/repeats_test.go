package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestRepeatedRowsAreNoSummaryInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1e-7, 1, 1e7, 1234567} {
		text := "exposure,count\n"
		for i := range 30 {
			text += fmt.Sprintf("%v,%d\n", unit*float64(1+i%3), 2+2*(i%3))
		}
		if read, err := Read(t.Context(), strings.NewReader(text), nil); err != nil || read.Len() != 30 {
			t.Errorf("in units of %v, the table is %+v, with the error %v", unit, read, err)
		}
	}
}
