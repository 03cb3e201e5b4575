package main

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// recipes returns the source from which package native builds the kernels into code of its own. A long one gains nothing by that.
func recipes(kernels []elementwise) string {
	const longest = 200
	var b strings.Builder
	var tables []*simd.Table
	b.WriteString("// The functions.\nvar (\n")
	for _, e := range kernels {
		outputs, _ := e.split()
		if !token.IsExported(e.name) || len(outputs) > 1 || e.name == "Fill" || e.lane(simd.AVX2).Size() > longest {
			continue
		}
		fmt.Fprintf(&b, "%s = &Function{[targetCount][]recipeStep{\n", e.name)
		for _, target := range targets {
			fmt.Fprintf(&b, "%s: %s,\n", strings.ToLower(target.Name), e.lane(target).Recipe(&tables))
		}
		b.WriteString("}}\n")
	}
	b.WriteString(")\n\nvar tables = [...][16]float64{\n")
	for _, t := range tables {
		fmt.Fprintf(&b, "%s,\n", strings.TrimPrefix(fmt.Sprintf("%#v", t.Values), "[16]float64"))
	}
	return b.String() + "}\n"
}
