package table_test

import (
	"context"
	"fmt"
	"log"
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
	// line 3: column "plant": "fern" is not a number
}
