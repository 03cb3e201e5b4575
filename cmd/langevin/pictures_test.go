package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/langevin/langevin/fit"
)

func TestPictureNames(t *testing.T) {
	for p, allowed := range map[*pictures]bool{
		{}: true, {plot: "a.svg", report: "a.html"}: true, {plot: "a.b.PDF"}: true, {report: "/dev/stdout"}: true,
		{plot: "a.jpg"}: false, {plot: "svg"}: false, {report: "a.pdf"}: false,
	} {
		if err := p.check(); (err == nil) != allowed {
			t.Errorf("%+v gives %v", p, err)
		}
	}
}

func TestOnePictureFailsWithoutLosingTheOther(t *testing.T) {
	folder := t.TempDir()
	p := pictures{plot: filepath.Join(folder, "absent", "a.svg"), report: filepath.Join(folder, "a.html")}
	err := p.write(t.Context(), &fit.Result{Command: "run", Model: "x^2", Parameters: []fit.Parameter{{Name: "x"}}}, nil)
	if page, _ := os.ReadFile(p.report); err == nil || !strings.Contains(string(page), "<h1>x^2</h1>") {
		t.Errorf("the error is %v, and the page has %d bytes", err, len(page))
	}
}
