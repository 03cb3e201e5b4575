// Equivalence fits generated models in many spellings, and lists where their answers differ.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/langevin/langevin/internal/equivalence"
	"github.com/langevin/langevin/internal/parallel"
)

func main() {
	first := flag.Int("first", 0, "the number of the first model")
	count := flag.Int("count", 5000, "how many models")
	run := flag.String("run", "", "check only those whose features match this `pattern`")
	verbose := flag.Bool("v", false, "print each model's text and time")
	export := flag.String("export", "", "write each faulty model's spellings, as data and scripts, into this `folder`")
	flag.Parse()
	pattern := regexp.MustCompile(*run)

	var mutex sync.Mutex
	checked, faulty := 0, 0
	kinds, refusals := map[equivalence.Kind]int{}, map[string]int{}
	parallel.For(*count, parallel.Workers(0), func(_, i int) {
		c, began := equivalence.Compose(*first+i), time.Now()
		if !pattern.MatchString(c.Name) {
			return
		}
		findings := c.Check(context.Background())
		mutex.Lock()
		defer mutex.Unlock()
		if *verbose {
			fmt.Printf("%d  %s  (%.1f s)  %v\n", *first+i, c.Name, time.Since(began).Seconds(), c)
		}
		checked++
		isFaulty := false
		for _, f := range findings {
			if f.Kind == equivalence.Refused {
				refusals[f.Detail]++
				continue
			}
			fmt.Printf("%d  %s  [%s] %s: %s\n", *first+i, c.Name, f.Spelling, f.Kind, f.Detail)
			kinds[f.Kind]++
			isFaulty = true
		}
		if isFaulty {
			faulty++
		}
		if isFaulty && *export != "" {
			if err := c.Export(*export); err != nil {
				log.Fatal(err)
			}
		}
	})

	fmt.Printf("\n%d of %d models have a fault\n", faulty, checked)
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		fmt.Printf("%6d  %s\n", kinds[kind], kind)
	}
	for _, message := range slices.Sorted(maps.Keys(refusals)) {
		fmt.Printf("%6d  refused: %s\n", refusals[message], message)
	}
	if faulty > 0 {
		os.Exit(1)
	}
}
