package table_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/langevin/langevin/table"
)

func ExampleRead() {
	const file = `Growth trial
plant;height
fern;12,5
moss;NA
fern;14
`
	t, err := table.Read(context.Background(), strings.NewReader(file), nil)
	if err != nil {
		log.Fatal(err)
	}
	plant, _ := t.Labels(0)
	height, _ := t.Numbers(1)
	fmt.Println(t.Names(), plant.Levels, plant.Codes, height)

	_, err = t.Numbers(0)
	fmt.Println(err)
	// Output:
	// [plant height] [fern moss] [0 1 0] [12.5 NaN 14]
	// line 3: column "plant": "fern" is not a number; a missing value is written NA, or left empty; if the column holds labels, then to give each a parameter of its own, write b[plant], or for one of them, b*(plant == "fern")
}

func ExampleReadFile() {
	file, err := os.CreateTemp("", "doses")
	if err != nil {
		log.Fatal(err)
	}
	defer os.Remove(file.Name())
	file.WriteString("dose,notes,effect\n1,late,0.25\n10,,0.75\n")
	file.Close()

	onlyEffect := func(names []string) (table.Selection, error) {
		return table.Selection{Numbers: []int{slices.Index(names, "effect")}}, nil
	}
	t, err := table.ReadFile(context.Background(), file.Name(), &table.Options{Select: onlyEffect})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Numbers(2))
	fmt.Println(t.Numbers(0))
	// Output:
	// [0.25 0.75] <nil>
	// [] column "dose" was not kept
}

func ExampleNew() {
	t, err := table.New(
		table.Column{Name: "height", Numbers: []float64{12.5, 3, 14}},
		table.Column{Name: "plant", Labels: []string{"fern", "moss", "fern"}})
	if err != nil {
		log.Fatal(err)
	}
	ferns := t.Subset([]int{0, 2})
	height, _ := ferns.Numbers(0)
	plant, _ := ferns.Labels(1)
	fmt.Println(height, plant.Levels, ferns.Line(1))
	// Output: [12.5 14] [fern] 3
}

func ExampleTable_Sparse() {
	t, err := table.Read(context.Background(), strings.NewReader("+1 1:0.5 3:2\n-1 2:4\n"), nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %+v\n", t.Names(), *t.Sparse())
	// Output: [y x1 x2 x3] {Start:[0 2 3] Column:[1 3 2] Value:[0.5 2 4]}
}

func ExampleTable_Column() {
	t, err := table.Read(context.Background(), strings.NewReader("site,depth\nnorth,1.5\n,2\n"), nil)
	if err != nil {
		panic(err)
	}
	for _, name := range []string{"depth", "site", "time"} {
		c, err := t.Column(name)
		fmt.Printf("%v %q %v\n", c.Numbers, c.Labels, err)
	}
	// Output:
	// [1.5 2] [] <nil>
	// [] ["north" ""] <nil>
	// [] [] there is no column "time"
}
