package main

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const importer = `package main

import (
	"context"
	"fmt"

	"github.com/langevin/langevin"
)

func main() {
	result, err := langevin.Minimize(context.Background(), langevin.Func(1, func(grad, x []float64) float64 {
		if grad != nil {
			grad[0] = 2 * (x[0] - 3)
		}
		return (x[0] - 3) * (x[0] - 3)
	}), nil)
	fmt.Printf("%.4f %v", result.X[0], err)
}
`

// TestInstallFromGit follows docs/install.md. It has a module cache of its own, filled from the usual one, and no network.
func TestInstallFromGit(t *testing.T) {
	clone, home := tagged(t), t.TempDir()
	page := need(os.ReadFile(filepath.Join(checkout, "docs/install.md")))(t)
	steps := regexp.MustCompile("(?s)## From a git repository.*?```sh\n(.*?)```").FindSubmatch(page)[1]
	usual := strings.TrimSpace(shell(t, clone, "go mod download; go env GOMODCACHE"))
	for name, value := range map[string]string{
		"REPOSITORY": "file://" + clone, "GIT_ALLOW_PROTOCOL": "file",
		"GOPROXY": "file://" + usual + "/cache/download", "GOSUMDB": "off", // what is there has been verified
		"GOMODCACHE": filepath.Join(home, "modules"), "GOBIN": home, "CGO_ENABLED": "0",
		"GOFLAGS": "-modcacherw -trimpath", // with paths trimmed, it shares compiled packages with the archives
	} {
		t.Setenv(name, value)
	}
	if err := (files{"app/go.mod": []byte("module app\n"), "app/main.go": []byte(importer)}).save(home); err != nil {
		t.Fatal(err)
	}
	if got := shell(t, filepath.Join(home, "app"), string(steps)+"go build; ./app"); got != "3.0000 <nil>" {
		t.Errorf("the program that imports the library printed %q", got)
	}
	expectWorking(t, clone, `"$GOBIN/langevin"`)

	var got []string
	for _, dependency := range need(buildinfo.ReadFile(filepath.Join(home, "app/app")))(t).Deps {
		got = append(got, dependency.Path)
	}
	if want := []string{"github.com/KimMachineGun/automemlimit", "github.com/google/renameio/v2", "github.com/pbnjay/memory", module, "golang.org/x/sys", "gonum.org/v1/gonum"}; !slices.Equal(got, want) {
		t.Errorf("the root package links %v, want only %v", got, want)
	}
}
