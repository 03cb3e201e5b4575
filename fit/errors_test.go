package fit_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/fit"
	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

// Each kind of mistake has an error of its own, which says where it is.
func Example_errors() {
	_, err := model.Compile("y ~ a*expp(x)", nil)
	if mistake, ok := errors.AsType[*model.Error](err); ok {
		fmt.Println("model:", mistake.Source[mistake.Span.From:mistake.Span.To])
	}

	data := must(table.Read(context.Background(), strings.NewReader("x,y\n1,2\n2,four\n3,6\n"), nil))
	_, err = must(model.Compile("y ~ a*x", nil)).Bind(data)
	if fault, ok := errors.AsType[*table.Error](err); ok {
		fmt.Println("file:", fault.Line, fault.Column)
	}

	_, err = model.Compile("y ~ a*x", &model.Options{Scale: -1})
	if bad, ok := errors.AsType[*langevin.OptionError](err); ok {
		fmt.Println("option:", bad.Option)
	}

	_, err = fit.Read(strings.NewReader(`{"format": 99}`))
	fmt.Println("too new:", errors.Is(err, fit.ErrTooNew))
	// Output:
	// model: expp
	// file: 3 y
	// option: Scale
	// too new: true
}

func TestUnusableFilesHaveTheirOwnErrors(t *testing.T) {
	for text, want := range map[string]error{
		"x,y\n":                  fit.ErrNotResult,
		`{"format": 1, "rows": `: fit.ErrNotResult,
		`{"format": 1, "rivals": [{"values": [1]}]}`: fit.ErrDamaged,
		`{"format": 2, "rows": "many"}`:              fit.ErrTooNew,
	} {
		if _, err := fit.Read(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}

	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("x,y\n1,2\n3,4\n5,6,7\n8,9\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, _, err := langevin.WithCheckpoint(t.Context(), path, nil)
	if _, ok := errors.AsType[*langevin.CheckpointError](err); !ok {
		t.Errorf("as a checkpoint: %v", err)
	}
	_, err = table.ReadFile(t.Context(), path, nil)
	if fault, ok := errors.AsType[*table.Error](err); !ok || fault.Path != path || fault.Line != 4 {
		t.Errorf("as a table: %#v", err)
	}
}
