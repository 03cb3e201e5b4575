package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const (
	checkout = "../.."
	module   = "github.com/langevin/langevin"
)

// need(f())(t) returns f's value, or ends the test with its error.
func need[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// shell runs a script in a folder, and returns what it prints.
func shell(t *testing.T, folder, script string) string {
	t.Helper()
	c := exec.Command("sh", "-ec", script)
	c.Dir = folder
	return string(need(output(c))(t))
}

// tagged commits the checkout as it stands to a new repository, as v0.9.9, and returns a clone of that.
func tagged(t *testing.T) string {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("builds the command afresh, from a POSIX shell")
	}
	folder := t.TempDir()
	t.Setenv("CHECKOUT", need(filepath.Abs(checkout))(t))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	shell(t, folder, `git init -q --bare origin
		git --git-dir=origin --work-tree="$CHECKOUT" add -A
		git --git-dir=origin --work-tree="$CHECKOUT" -c user.name=test -c user.email=test@example.com commit -qm Test
		git --git-dir=origin tag v0.9.9
		git clone -q origin clone`)
	return filepath.Join(folder, "clone")
}

// expectWorking runs a program that was built from the clone, in a folder that has the examples.
func expectWorking(t *testing.T, folder, program string) {
	t.Helper()
	text := shell(t, folder, program+" version; "+program+" fit 'activity ~ c + a*exp(-k*time)' examples/decay.csv --strict")
	if !regexp.MustCompile(`(?s)^langevin version v0\.9\.9 .*\nk +0\.1[678]`).MatchString(text) {
		t.Errorf("want the version, and k near 0.175:\n%s", text)
	}
}

func TestArchive(t *testing.T) {
	clone, out, again := tagged(t), t.TempDir(), t.TempDir()
	name := "langevin_v0.9.9_" + runtime.GOOS + "_" + runtime.GOARCH
	moved := filepath.Join(t.TempDir(), "moved")
	shell(t, clone, "git clone -q . '"+moved+"'")
	for source, folder := range map[string]string{clone: out, moved: again} {
		if err := release(source, folder, []string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
			t.Fatal(err)
		}
	}
	want := ""
	for _, file := range []string{"langevin-0.9.9-py3-none-" + platforms[runtime.GOOS+"/"+runtime.GOARCH] + ".whl", name + ".tar.gz"} {
		want += fmt.Sprintf("%x  %s\n", sha256.Sum256(need(os.ReadFile(filepath.Join(out, file)))(t)), file)
	}
	for _, folder := range []string{out, again} {
		if got := shell(t, folder, "cat SHA256SUMS"); got != want {
			t.Errorf("SHA256SUMS is %q, want %q", got, want)
		}
	}

	shell(t, out, "tar xzf *.tar.gz")
	unpacked := filepath.Join(out, name)
	expectWorking(t, unpacked, "./langevin")
	phrases := map[string]string{
		"completions/langevin.bash":                             "__start_langevin",
		"docs/install.md":                                       "FreeType",
		"licences/go/LICENSE":                                   "The Go Authors",
		"licences/" + module + "/report/assets/uplot/LICENSE":   "Leon Sorokin",
		"licences/codeberg.org/go-fonts/liberation/LICENSE-SIL": "Open Font License",
		"licences/github.com/golang/freetype/licenses/ftl.txt":  "FreeType Project",
		"licences/golang.org/x/image/font/gofont/ttfs/README":   "Bigelow",
	}
	for file, phrase := range phrases {
		if !bytes.Contains(need(os.ReadFile(filepath.Join(unpacked, file)))(t), []byte(phrase)) {
			t.Errorf("%s lacks %q", file, phrase)
		}
	}
	for _, dependency := range need(buildinfo.ReadFile(filepath.Join(unpacked, "langevin")))(t).Deps {
		need(os.ReadDir(filepath.Join(unpacked, "licences", dependency.Path)))(t)
	}
}

func TestZip(t *testing.T) {
	data := need(files{"docs/a.md": []byte("text")}.zip("top"))(t)
	archive := need(zip.NewReader(bytes.NewReader(data), int64(len(data))))(t)
	if got := need(fs.ReadFile(archive, "top/docs/a.md"))(t); string(got) != "text" {
		t.Errorf("got %q", got)
	}
}

func TestModuleWithoutLicence(t *testing.T) {
	folder := t.TempDir()
	err := files{
		"go.mod":               []byte("module app\nrequire example.com/bare v0.0.0\nreplace example.com/bare => ./bare"),
		"cmd/langevin/main.go": []byte(`package main; import _ "example.com/bare"; func main() {}`),
		"bare/go.mod":          []byte("module example.com/bare"),
		"bare/license.go":      []byte("package bare"),
		"bare/AUTHORS":         nil,
	}.save(folder)
	if err == nil {
		_, err = builder{folder, runtime.GOOS, runtime.GOARCH}.licences()
	}
	if err == nil || !strings.Contains(err.Error(), "example.com/bare has no licence") {
		t.Errorf("got %v", err)
	}
}
