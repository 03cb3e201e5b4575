package formats_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/langevin/langevin/table"
	"github.com/langevin/langevin/table/formats"
)

func ExampleRead() {
	book := excelize.NewFile()
	book.SetSheetCol("Sheet1", "B2", &[]any{"dose", 0.5, 1, 2})
	file, err := book.WriteToBuffer()
	if err != nil {
		log.Fatal(err)
	}

	t, err := formats.Read(context.Background(), file, &table.Options{Sheet: "Sheet1"})
	if err != nil {
		log.Fatal(err)
	}
	dose, _ := t.Numbers(0)
	fmt.Println(t.Names(), dose)
	// Output: [dose] [0.5 1 2]
}

func ExampleReadFile() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "decay.parquet")
	if err := parquet.WriteFile(path, []struct{ T, Y float64 }{{0, 8}, {1, 4}}); err != nil {
		log.Fatal(err)
	}

	t, err := formats.ReadFile(context.Background(), path, nil)
	if err != nil {
		log.Fatal(err)
	}
	y, _ := t.Numbers(1)
	fmt.Println(t.Names(), y)
	// Output: [T Y] [8 4]
}
