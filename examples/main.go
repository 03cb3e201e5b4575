// Command examples writes the data files that the docs use. Run it from this folder, with go generate.
package main

//go:generate go run .

import (
	"bytes"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

func main() {
	for name, write := range map[string]func(*bytes.Buffer, *rand.Rand){"spectrum.csv": spectrum, "decay.csv": decay, "doses.csv": doses} {
		var b bytes.Buffer
		write(&b, rand.New(rand.NewPCG(1, 2)))
		if err := os.WriteFile(name, b.Bytes(), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// spectrum is three peaks, of which two overlap, on a flat background.
func spectrum(b *bytes.Buffer, random *rand.Rand) {
	fmt.Fprintln(b, "x,y")
	for x := 400.0; x < 700; x++ {
		y := 2 + 0.4*random.NormFloat64()
		for _, peak := range [][3]float64{{9, 470, 14}, {14, 565, 22}, {6, 603, 11}} {
			y += peak[0] * math.Exp(-math.Pow((x-peak[1])/peak[2], 2))
		}
		fmt.Fprintf(b, "%g,%.3f\n", x, y)
	}
}

// decay has a half-life of 4.
func decay(b *bytes.Buffer, random *rand.Rand) {
	fmt.Fprintln(b, "time,activity,err")
	for t := 0.0; t <= 20; t += 0.5 {
		mean := 12 + 250*math.Exp2(-t/4)
		err := math.Sqrt(mean) / 2
		fmt.Fprintf(b, "%g,%.1f,%.1f\n", t, mean+err*random.NormFloat64(), err)
	}
}

// doses has a dose-response curve for each of four compounds.
func doses(b *bytes.Buffer, random *rand.Rand) {
	fmt.Fprintln(b, "compound,dose,response")
	for i, ed50 := range []float64{0.3, 1.2, 4, 9} {
		for k := range 12 {
			dose := 0.02 * math.Pow(2.2, float64(k))
			fmt.Fprintf(b, "%c,%.3g,%.2f\n", 'A'+i, dose, 5+90/(1+math.Pow(dose/ed50, 1.1+0.2*float64(i)))+2*random.NormFloat64())
		}
	}
}
