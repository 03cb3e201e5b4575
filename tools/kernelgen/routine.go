package main

import (
	"fmt"
	"strings"

	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// A routine is a Go function with an assembly version for each target. Its
// twin, which takes the same parameters, is named with the suffix Go.
type routine struct {
	name, params, result string

	doc        string // follows the name, if that is exported
	sameLength bool   // every slice is cut to the length of the first

	// body describes the assembly. One that can work on several registers at
	// once is offered an ever smaller interleave until it fits the target.
	body func(f *simd.Func, interleave int)
}

// fixed adapts a body that has no use for an interleave.
func fixed(body func(*simd.Func)) func(*simd.Func, int) {
	return func(f *simd.Func, _ int) { body(f) }
}

func suffixed(name, suffix string) string { return strings.ToLower(name[:1]) + name[1:] + suffix }

func (r routine) build(target *simd.Target) (f *simd.Func, err error) {
	for interleave := 4; interleave > 0; interleave /= 2 {
		f = &simd.Func{Target: target, Name: suffixed(r.name, target.Name), Params: simd.ParseParams(r.params), Result: r.result}
		r.body(f, interleave)
		if err = f.Allocate(); err == nil {
			break
		}
	}
	return f, err
}

// dispatch returns the source of the routines for one architecture, given their
// assembly versions target by target.
func dispatch(routines []routine, targets ...[]*simd.Func) string {
	var b strings.Builder
	if len(targets) > 0 {
		b.WriteString("import \"unsafe\"\n\n")
	}
	for i, r := range routines {
		var versions []*simd.Func
		for _, funcs := range targets {
			versions = append(versions, funcs[i])
		}
		r.writeDispatch(&b, versions)
	}
	return b.String()
}

func (r routine) writeDispatch(b *strings.Builder, versions []*simd.Func) {
	if r.doc != "" {
		fmt.Fprintf(b, "// %s %s\n", r.name, strings.ReplaceAll(r.doc, "\n", "\n// "))
	}
	fmt.Fprintf(b, "func %s(%s) %s {\n", r.name, r.params, r.result)
	var names []string
	for i, p := range simd.ParseParams(r.params) {
		names = append(names, p.Name)
		if r.sameLength && i > 0 && p.IsSlice() {
			fmt.Fprintf(b, "%s = %[1]s[:len(%s)]\n", p.Name, names[0])
		}
	}
	give := ""
	if r.result != "" {
		give = "return "
	}
	twin := fmt.Sprintf("%s%s(%s)", give, suffixed(r.name, "Go"), strings.Join(names, ", "))
	if len(versions) == 0 {
		fmt.Fprintf(b, "%s\n}\n\n", twin)
		return
	}
	b.WriteString("switch active {\n")
	for _, f := range versions {
		fmt.Fprintf(b, "case %s:\n%s%s\n", strings.ToLower(f.Target.Name), give, f.Call())
	}
	fmt.Fprintf(b, "default:\n%s\n}\n}\n\n", twin)
	for _, f := range versions {
		fmt.Fprintf(b, "//go:noescape\nfunc %s%s\n\n", f.Name, f.Signature())
	}
}
