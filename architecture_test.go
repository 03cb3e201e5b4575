package langevin_test

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Every package may import these, so the architecture page leaves them out of its lists.
var basics = []string{"kernel", "memory", "parallel", "rank", "option", "halt", "spell", "wire"}

func TestTheArchitecturePageListsTheTrueImports(t *testing.T) {
	const module = "github.com/langevin/langevin"
	page := string(must(os.ReadFile("docs/architecture.md"))(t))
	listing := must(exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output())(t)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], module+"/")
		if strings.HasPrefix(name, "bench/") || name == "examples" || strings.HasSuffix(name, "test") {
			continue
		}
		if name == module {
			name = "langevin"
		}
		var imports []string
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && !slices.Contains(basics, path.Base(imported)) {
				imports = append(imports, path.Base(imported))
			}
		}
		slices.Sort(imports)
		want := strings.Join(imports, " ")
		row := regexp.MustCompile("(?m)^\\| `" + strings.TrimPrefix(name, "internal/") + "` \\|.*\\|(.*)\\|$").FindStringSubmatch(page)
		if row == nil || strings.TrimSpace(row[1]) != want {
			t.Errorf("%s needs a row that ends with its imports: %s", name, want)
		}
	}
}
