// Command release builds the archives that docs/install.md describes. From the top of the checkout:
//
//	go -C tools run ./release [-targets linux/amd64,windows/arm64] [-out FOLDER]
//
// One commit and one version of Go always give the same bytes.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const command = "./cmd/langevin"

func main() {
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "the `systems` to build for")
	out := flag.String("out", "../dist", "the `folder` for the archives")
	flag.Parse()
	log.SetFlags(0)
	if err := release("..", *out, strings.Split(*targets, ",")); err != nil {
		log.Fatal("release: ", err)
	}
}

// release writes to out an archive and a wheel of the checkout for each target, and their checksums.
func release(checkout, out string, targets []string) error {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	common, err := commonFiles(checkout, scratch)
	if err != nil {
		return err
	}
	// Nothing is written until all is built, since a new file in the checkout would change the version.
	results, sums := files{}, []byte(nil)
	for _, target := range targets {
		system, arch, ok := strings.Cut(target, "/")
		if !ok {
			return fmt.Errorf("the target %q is not like linux/amd64", target)
		}
		if err := (builder{checkout, system, arch}).pack(results, scratch, common); err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		log.Print(name)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(results[name]), name)
	}
	results["SHA256SUMS"] = sums
	return results.save(out)
}

// commonFiles returns what every archive holds: the manual, the examples and the completions.
func commonFiles(checkout, scratch string) (files, error) {
	common := files{}
	for _, name := range []string{"README.md", "docs", "examples"} {
		if err := common.add("", checkout, name); err != nil {
			return nil, err
		}
	}
	program, err := builder{checkout, runtime.GOOS, runtime.GOARCH}.build(scratch)
	if err != nil {
		return nil, err
	}
	for shell, name := range map[string]string{"bash": "langevin.bash", "zsh": "_langevin", "fish": "langevin.fish", "powershell": "langevin.ps1"} {
		if common["completions/"+name], err = output(exec.Command(program, "completion", shell)); err != nil {
			return nil, err
		}
	}
	return common, nil
}

// A builder runs the go command in a checkout, for one target.
type builder struct{ checkout, system, arch string }

func (b builder) run(args ...string) ([]byte, error) {
	c := exec.Command("go", args...)
	c.Dir = b.checkout
	// These override any settings of the user's that would change the binary.
	c.Env = append(c.Environ(), "GOOS="+b.system, "GOARCH="+b.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-trimpath", "GOWORK=off")
	return output(c)
}

// build compiles the command into a folder, and returns its path.
func (b builder) build(folder string) (string, error) {
	program := filepath.Join(folder, "langevin")
	if b.system == "windows" {
		program += ".exe"
	}
	_, err := b.run("build", "-ldflags=-s -w", "-o", program, command)
	return program, err
}

// A product is the command and its licences.
type product struct {
	files
	version string
}

// pack builds the command, and adds its archive and its wheel to the results.
func (b builder) pack(results files, scratch string, common files) error {
	program, err := b.build(scratch)
	if err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return err
	}
	built := product{version: strings.Trim(info.Main.Version, "()")}
	if built.files, err = b.licences(); err != nil {
		return err
	}
	if err := built.add("", scratch, filepath.Base(program)); err != nil {
		return err
	}
	wheelName, wheel, err := b.wheel(built)
	if err != nil {
		return err
	}
	name, archive, err := b.archive(built, common)
	results[name], results[wheelName] = archive, wheel
	return err
}

// archive packs a build with the common files.
func (b builder) archive(built product, common files) (name string, data []byte, err error) {
	contents := maps.Clone(common)
	maps.Copy(contents, built.files)
	name = fmt.Sprintf("langevin_%s_%s_%s", built.version, b.system, b.arch)
	if b.system == "windows" {
		data, err = contents.zip(name)
		return name + ".zip", data, err
	}
	data, err = contents.tarGzip(name)
	return name + ".tar.gz", data, err
}

// output runs a command, and puts what it complains of into the error.
func output(c *exec.Cmd) ([]byte, error) {
	var complaint strings.Builder
	c.Stderr = &complaint
	text, err := c.Output()
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s", c, err, &complaint)
	}
	return text, nil
}
