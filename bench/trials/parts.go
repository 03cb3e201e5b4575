package main

import (
	"slices"

	"github.com/langevin/langevin/internal/engine"
	"github.com/langevin/langevin/internal/move"
	"github.com/langevin/langevin/internal/search"
	"github.com/langevin/langevin/objective"
)

// A part can be taken away from a search: from its strategy, or from what the objective offers.
type part struct {
	name   string
	remove func(*engine.Problem, *search.Strategy)
}

var nothing = part{"nothing", func(*engine.Problem, *search.Strategy) {}}

func parts() []part {
	all := []part{
		{"challengers", func(_ *engine.Problem, s *search.Strategy) { s.Challenge = 0 }},
		{"screening", func(_ *engine.Problem, s *search.Strategy) { s.Draws, s.Shapes = 1, 1 }},
		{"wandering", func(_ *engine.Problem, s *search.Strategy) { s.Wandering = 0 }},
		{"heirs", func(_ *engine.Problem, s *search.Strategy) { s.Heirs = false }},
		{"whitening", func(p *engine.Problem, _ *search.Strategy) { p.Whitened = p.Plain }},
		{"anchors", ofForm(func(f *objective.Form) { f.Guided = false })},
		{"projection", ofForm(withoutProjection)},
	}
	for _, m := range search.Default.Moves {
		if !slices.ContainsFunc(all, func(p part) bool { return p.name == m.Name }) {
			all = append(all, part{m.Name, withoutMove(m.Name)})
		}
	}
	for i, look := range search.Default.Looks {
		all = append(all, part{look.Name, func(_ *engine.Problem, s *search.Strategy) { s.Looks = slices.Delete(slices.Clone(s.Looks), i, i+1) }})
	}
	return all
}

func withoutMove(name string) func(*engine.Problem, *search.Strategy) {
	return func(_ *engine.Problem, s *search.Strategy) {
		s.Moves = slices.DeleteFunc(slices.Clone(s.Moves), func(m move.Move) bool { return m.Name == name })
	}
}

func ofForm(change func(*objective.Form)) func(*engine.Problem, *search.Strategy) {
	return func(p *engine.Problem, _ *search.Strategy) {
		if p.Whitened != nil {
			p.Whitened = new(*p.Whitened)
			change(p.Whitened)
		}
	}
}

func withoutProjection(f *objective.Form) {
	f.Linear, f.Blocks = nil, slices.Clone(f.Blocks)
	for i := range f.Blocks {
		f.Blocks[i].Amplitudes, f.Blocks[i].Shape, f.Blocks[i].Inner = nil, f.Blocks[i].All, false
	}
}
