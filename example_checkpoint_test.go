package langevin_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/langevin/langevin"
)

// wavy has many minima, and the lowest is near x = −0.51.
var wavy = langevin.Func(1, func(grad, x []float64) float64 {
	if grad != nil {
		grad[0] = x[0]/5 + 3*math.Cos(3*x[0])
	}
	return x[0]*x[0]/10 + math.Sin(3*x[0])
})

// If this program is killed and run again, it goes on from where it was.
func ExampleWithCheckpoint() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	ctx, finish, err := langevin.WithCheckpoint(context.Background(), filepath.Join(folder, "progress"), map[string]string{"the objective": "wavy"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := langevin.Minimize(ctx, wavy, nil)
	if err := errors.Join(err, finish()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v at %.3f\n", result.Status, result.X)
	// Output: confirmed at [-0.512]
}

// Each shard would run on a machine of its own, and send its point and its evidence.
func ExamplePool() {
	var points [][]float64
	var evidence []langevin.Evidence
	for i := range 4 {
		result, err := langevin.Minimize(context.Background(), wavy, &langevin.Options{Shard: langevin.Shard{Index: i, Count: 4}})
		if err != nil {
			log.Fatal(err)
		}
		points, evidence = append(points, result.X), append(evidence, result.Evidence)
	}
	pooled, best := langevin.Pool(evidence[0], evidence[1:]...)
	fmt.Printf("confirmed: %t, at %.3f\n", pooled.Confirms(), points[best])
	// Output: confirmed: true, at [-0.512]
}

// A new chain that takes up the state of another goes on as that one does.
func ExampleChain_MarshalBinary() {
	opts := langevin.ChainOptions{Method: langevin.GLD, StepSize: 0.01, Beta: 4, Seed: 1}
	first, err := langevin.NewChain(wavy, opts)
	if err != nil {
		log.Fatal(err)
	}
	second, err := langevin.NewChain(wavy, opts)
	if err != nil {
		log.Fatal(err)
	}
	if err := first.Run(context.Background(), 100); err != nil {
		log.Fatal(err)
	}
	state, err := first.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(second.UnmarshalBinary(state), second.Step(), first.Step()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(second.Steps(), second.X()[0] == first.X()[0])
	// Output: 101 true
}
