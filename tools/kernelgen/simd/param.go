package simd

import (
	"fmt"
	"slices"
	"strings"
)

// A Param is a parameter of a Go function.
type Param struct{ Name, Type string }

// IsSlice reports whether p is a slice.
func (p Param) IsSlice() bool { return strings.HasPrefix(p.Type, "[]") }

// ParseParams reads a parameter list such as "dst, a []float64, s float64".
func ParseParams(list string) []Param {
	var params []Param
	var typ string
	for _, field := range slices.Backward(strings.Split(list, ", ")) {
		name, own, typed := strings.Cut(field, " ")
		if typed {
			typ = own
		}
		params = append(params, Param{name, typ})
	}
	slices.Reverse(params)
	return params
}

// Arg loads an integer, boolean or pointer parameter, or the start of a slice.
func (f *Func) Arg(name string) Int { return f.defineInt(instruction{op: opArg, name: name}) }

// Len loads the length of a slice parameter.
func (f *Func) Len(name string) Int { return f.Arg(name + "Len") }

// Scalar loads a float64 parameter into every lane.
func (f *Func) Scalar(name string) Vec { return f.defineVec(instruction{op: opArg, name: name}) }

// A slot is an argument of the assembly function.
type slot struct {
	Param
	value  string // in terms of the Go parameters
	offset int
}

// A frame lays out the arguments. To keep calls cheap a slice is passed as a
// pointer, followed by its length only if the function asks for that.
type frame struct {
	slots  []slot
	result int // its offset
	size   int
}

func (f *Func) frame() frame {
	var fr frame
	add := func(name, typ, value string) {
		if typ == "bool" {
			fr.slots = append(fr.slots, slot{Param{name, typ}, value, fr.size})
			fr.size++
			return
		}
		fr.slots = append(fr.slots, slot{Param{name, typ}, value, wordAligned(fr.size)})
		fr.size = wordAligned(fr.size) + 8
	}
	for _, p := range f.Params {
		if !p.IsSlice() {
			add(p.Name, p.Type, p.Name)
			continue
		}
		add(p.Name, "*"+p.Type[2:], "unsafe.SliceData("+p.Name+")")
		if slices.ContainsFunc(f.code, func(in *instruction) bool { return in.name == p.Name+"Len" }) {
			add(p.Name+"Len", "int", "len("+p.Name+")")
		}
	}
	if f.Result != "" {
		fr.result = wordAligned(fr.size)
		fr.size = fr.result + 8
	}
	return fr
}

func wordAligned(offset int) int { return (offset + 7) &^ 7 }

func (fr frame) slot(name string) slot {
	i := slices.IndexFunc(fr.slots, func(s slot) bool { return s.Name == name })
	if i < 0 {
		panic("simd: no parameter " + name)
	}
	return fr.slots[i]
}

// Signature is that of the assembly function, without the keyword and the name.
func (f *Func) Signature() string {
	var list []string
	for _, s := range f.frame().slots {
		list = append(list, s.Name+" "+s.Type)
	}
	return strings.TrimSpace(fmt.Sprintf("(%s) %s", strings.Join(list, ", "), f.Result))
}

// Call is the Go expression that passes f.Params on to the assembly function.
func (f *Func) Call() string {
	var list []string
	for _, s := range f.frame().slots {
		list = append(list, s.value)
	}
	return fmt.Sprintf("%s(%s)", f.Name, strings.Join(list, ", "))
}
