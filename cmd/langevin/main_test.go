package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"langevin": main}) }

func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			return os.CopyFS(filepath.Join(env.WorkDir, "examples"), os.DirFS(examples))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS ARGUMENT... runs the command, and checks its exit status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				got := "0"
				if exit, ok := ts.Exec("langevin", args[1:]...).(interface{ ExitCode() int }); ok {
					got = strconv.Itoa(exit.ExitCode())
				}
				if got != args[0] {
					ts.Fatalf("exit status %s, want %s", got, args[0])
				}
			},
		},
	})
}

// TestTutorial runs the page's blocks in order, each in its own language.
func TestTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	interpreters := map[string][]string{"sh": {"sh", "-ec"}, "python": {"python3", "-c"}, "r": {"Rscript", "-e"}}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		t.Run(block[1], func(t *testing.T) {
			call := interpreters[block[1]]
			if _, err := exec.LookPath(call[0]); err != nil {
				t.Skip(err)
			}
			command := exec.Command(call[0], call[1], block[2])
			command.Dir = folder
			if output, err := command.CombinedOutput(); err != nil || bytes.Contains(output, []byte("unconfirmed")) {
				t.Errorf("%s: %v\n%s", block[2], err, output)
			}
		})
	}
}
