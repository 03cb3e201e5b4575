package graph

import "github.com/langevin/langevin/internal/native"

// Inline is an element-wise operation as part of generated code. Its Size, in instructions, is 0 if it has no such form.
type Inline struct {
	Size  int
	Apply func(b *native.Body, args []native.Bundle) native.Bundle
}

// inlined applies a function to the arguments, and after them to some constants.
func inlined(f *native.Function, constants ...float64) Inline {
	return Inline{f.Size(), func(b *native.Body, args []native.Bundle) native.Bundle {
		for _, c := range constants {
			args = append(args[:len(args):len(args)], native.Bundle{b.Constant(c)})
		}
		return b.Apply(f, args...)
	}}
}

// then applies another function of one argument to the result.
func (first Inline) then(second Inline) Inline {
	return Inline{first.Size + second.Size, func(b *native.Body, args []native.Bundle) native.Bundle {
		return second.Apply(b, []native.Bundle{first.Apply(b, args)})
	}}
}
