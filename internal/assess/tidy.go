package assess

import (
	"cmp"
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/landscape"
	"github.com/langevin/langevin/internal/local"
	"github.com/langevin/langevin/objective"
)

// Tidy turns z, in the chains' coordinates, into the equivalent minimum that a person would write.
func Tidy(l *landscape.Landscape, z []float64, stop func() bool) {
	inPlain(l, z, stop, (*polisher).chooseCopy)
}

// TidyBy is Tidy for a plain point, by a descent of the caller's. It also chooses among twins and, if the model has any, returns the others.
func TidyBy(l *landscape.Landscape, descent Holder, x []float64, hasTwins bool) (twins [][]float64) {
	p := &polisher{Landscape: l, Control: Control{Stop: func() bool { return false }}, form: l.Plain, rows: l.Rows, descent: descent, holder: descent}
	p.tidy(x)
	if !hasTwins {
		return nil
	}
	return p.twins(x, Claim{})
}

// FoldAliases gives z the lowest alias of each frequency, and a phase that is far off its nearest. Chains can then agree where the rows'
// times are rounded, so that each alias fits a little differently.
func FoldAliases(l *landscape.Landscape, z []float64, stop func() bool) {
	x := slices.Clone(z)
	l.ToPlain(x)
	isFarOff := func(wave objective.Wave) bool {
		const mostRadians = 1e5 // past which its rounding can pass for a better fit
		return wave.Phase >= 0 && math.Abs((x[wave.Phase]-wave.Centre)*wave.Turn(x)) > mostRadians
	}
	if slices.ContainsFunc(l.Plain.Waves, isFarOff) {
		inPlain(l, z, stop, (*polisher).wrapPhases)
	}
	if slices.ContainsFunc(l.Plain.Waves, func(wave objective.Wave) bool { return wave.Alias != nil && wave.Alias(x, false) }) {
		inPlain(l, z, stop, func(p *polisher, x []float64) { p.newTidier(x).lowerAliases() })
	}
}

func inPlain(l *landscape.Landscape, z []float64, stop func() bool, change func(p *polisher, x []float64)) {
	p := newPolisher(l, Control{Workers: 1, Stop: stop}, l.Plain, l.Rows, z)
	l.ToPlain(z)
	change(p, z)
	l.FromPlain(z)
}

// A tidier turns a minimum into the equivalent one that a person would write. It
// proves nothing: it tries each likely symmetry, and keeps it if F stays the same.
type tidier struct {
	*polisher
	x, trial []float64
	f        float64
	phases   []float64 // for each parameter, half a turn if it is a phase
}

func (p *polisher) newTidier(x []float64) *tidier {
	t := &tidier{polisher: p, x: x, trial: slices.Clone(x), phases: make([]float64, len(x))}
	t.f = p.value(t.trial)
	if !kernel.IsFinite(t.f) {
		t.f = math.NaN() // nothing is the same as that
	}
	for _, wave := range p.form.Waves {
		if wave.Phase >= 0 {
			t.phases[wave.Phase] = math.Abs(math.Pi / wave.Turn(x))
		}
	}
	return t
}

// seekPositive covers symmetries that are no change of sign, such as that of 1/(1 + F·sin²) under a
// quarter turn. It makes each nonlinear parameter that is still negative positive, and descends from there.
func (t *tidier) seekPositive() {
	const fewParameters = 8
	for _, block := range t.form.Blocks {
		for _, slot := range block.All {
			for _, share := range [...]float64{0, 0.5} {
				if t.Dim > fewParameters || t.phases[slot] != 0 || t.x[slot] >= 0 || slices.Contains(t.form.Linear, slot) {
					continue
				}
				t.prefer(func(x []float64) {
					x[slot] = -x[slot]
					for _, i := range block.Shape {
						x[i] += share * t.phases[i]
					}
					if t.Bounds.Outside(x) < 0 {
						t.descend(x, finest, tidySteps)
					}
				})
			}
		}
	}
}

// tidy also chooses among twins.
func (p *polisher) tidy(x []float64) {
	p.chooseCopy(x)
	p.newTidier(x).sortRates()
}

// chooseCopy uses true symmetries alone, so it never turns a minimum into its twin.
func (p *polisher) chooseCopy(x []float64) {
	t := p.newTidier(x)
	t.lowerAliases()
	t.wrapPhases(x)
	if p.form.Waves != nil {
		t.f = max(t.f, p.value(x)) // taking a great many turns off a phase costs it digits
	}
	var amplitudes []int
	t.tidyGroups()
	for b := range p.form.Blocks {
		if p.isOneOfMany(&p.form.Blocks[b]) {
			continue
		}
		t.chooseSigns(b)
		t.reverseShapes(b)
		t.reverseWaves(b)
		t.turnAxes(b)
		amplitudes = append(amplitudes, p.form.Blocks[b].Amplitudes...)
	}
	if p.form.Waves != nil {
		before := t.oddness(x)[:2]
		t.seekPositive()
		if slices.Compare(t.oddness(x)[:2], before) < 0 {
			p.chooseCopy(x)
			return
		}
	}
	if slices.ContainsFunc(p.form.Blocks, func(b objective.Block) bool { return b.Inner }) {
		t.prefer(func(x []float64) { negate(x, amplitudes, math.MaxUint64) })
	}
	t.sortTerms()
}

// same reports whether the trial is inside the bounds, with F at most a share above the minimum's.
func (t *tidier) same(share float64) bool {
	const floorOfSize = 1e-17
	share = max(share, t.form.Accuracy)
	return t.Bounds.Outside(t.trial) < 0 && t.value(t.trial) <= t.f+share*math.Abs(t.f)+floorOfSize*t.Size
}

const (
	rounding  = 1e-9
	tidySteps = 30
)

func (t *tidier) lowerAliases() {
	const nearly = 0.1
	for _, wave := range t.form.Waves {
		for _, halves := range [...]bool{false, true} {
			copy(t.trial, t.x)
			if wave.Alias == nil || !wave.Alias(t.trial, halves) || t.Bounds.Outside(t.trial) >= 0 {
				continue
			}
			// On a grid whose times are rounded, an alias fits a little better or worse by chance.
			if !t.same(rounding) && t.same(nearly) {
				t.descend(t.trial, finest, tidySteps)
			}
			if t.same(1 / float64(t.rows.Count)) {
				copy(t.x, t.trial)
				t.f = t.value(t.trial)
			}
		}
	}
}

// wrapPhases brings each phase within half a turn of its centre.
func (p *polisher) wrapPhases(x []float64) {
	for _, wave := range p.form.Waves {
		if i := wave.Phase; i >= 0 && !p.Bounds.Ties(i) && wave.Free {
			if wrapped := wave.Centre + math.Remainder(x[i]-wave.Centre, 2*math.Pi/wave.Turn(x)); p.Bounds.Clamp(i, wrapped) == wrapped {
				x[i] = wrapped
			}
		}
	}
}

func negate(x []float64, params []int, which uint64) {
	for k, slot := range params {
		if which>>min(k, 63)&1 == 1 {
			x[slot] = -x[slot]
		}
	}
}

// chooseSigns tries every way to flip a block's signs and to give its phases half a turn.
func (t *tidier) chooseSigns(b int) {
	const most = 7
	block := &t.form.Blocks[b]
	params := slices.Clone(block.All)
	for _, later := range t.form.Blocks[b+1:] {
		if later.Inner && !block.Inner && len(t.form.Blocks) <= 3 {
			params = append(params, later.Amplitudes...) // a term inside this one flips with it
		}
	}
	phases := slices.DeleteFunc(slices.Clone(params), func(slot int) bool { return t.phases[slot] == 0 })
	if len(phases) == 0 && !slices.ContainsFunc(params, func(slot int) bool { return t.x[slot] < 0 }) {
		return
	}
	if t.form.Exact { // whose descent solves for the linear parameters
		params = slices.DeleteFunc(params, func(slot int) bool { return slices.Contains(t.form.Linear, slot) })
	}
	start := slices.Clone(t.x)
	try := func(flips, turns uint64) {
		t.prefer(func(x []float64) {
			copy(x, start)
			negate(x, params, flips)
			for k, slot := range phases {
				x[slot] += t.phases[slot] * float64(turns>>k&1)
			}
			t.wrapPhases(x)
		})
	}
	if len(params)+len(phases) > most {
		try(math.MaxUint64, 0)
		return
	}
	for choice := uint64(1); choice < 1<<(len(params)+len(phases)); choice++ {
		try(choice&(1<<len(params)-1), choice>>len(params))
	}
}

// reverseShapes flips one that the linear parameters can make up for, as they can for the slope of a sigmoid.
// Where the descent solves for those, chooseSigns has done so.
func (t *tidier) reverseShapes(b int) {
	const fewParameters = 12
	block := &t.form.Blocks[b]
	if t.form.Exact || len(t.form.Linear) < 2 || t.Dim > fewParameters || t.Iterates || block.Periodic {
		return
	}
	held := slices.DeleteFunc(slices.Clone(t.form.Fitted), func(slot int) bool { return slices.Contains(t.form.Linear, slot) })
	for _, slot := range block.Shape {
		if t.x[slot] >= 0 || t.Bounds.Clamp(slot, -t.x[slot]) != -t.x[slot] {
			continue
		}
		t.prefer(func(x []float64) {
			x[slot] = -x[slot]
			t.descendHolding(x, local.To(finest, 2*tidySteps), held...)
		})
	}
}

// reverseWaves flips a frequency that several waves share, and their phases with it.
func (t *tidier) reverseWaves(b int) {
	block := &t.form.Blocks[b]
	if !block.Periodic || block.Amplitudes != nil || t.x[block.Position] >= 0 {
		return
	}
	for _, halfTurns := range [...]float64{0, 1} {
		t.prefer(func(x []float64) {
			x[block.Position] = -x[block.Position]
			for slot, halfTurn := range t.phases {
				if halfTurn != 0 {
					x[slot] = halfTurns*halfTurn - x[slot]
				}
			}
			t.wrapPhases(x)
		})
	}
}

// turnAxes gives a shape such as an ellipse a quarter turn, for which two of its sizes change places.
func (t *tidier) turnAxes(b int) {
	const fewParameters = 8
	block := &t.form.Blocks[b]
	if block.Periodic || len(block.Shape) > fewParameters {
		return
	}
	for _, angle := range block.Shape {
		quarter := t.phases[angle] / 2
		for k, i := range block.Shape {
			for _, j := range block.Shape[:k] {
				if quarter == 0 || math.Abs(t.x[angle]) <= quarter/2 || i == angle || j == angle {
					continue
				}
				t.prefer(func(x []float64) { x[angle], x[i], x[j] = x[angle]-math.Copysign(quarter, x[angle]), x[j], x[i] })
			}
		}
	}
}

// prefer keeps a change if it leaves F the same and reads better.
func (t *tidier) prefer(change func(x []float64)) {
	copy(t.trial, t.x)
	change(t.trial)
	if t.oddness(t.trial)[0] <= t.oddness(t.x)[0] && t.same(rounding) && slices.Compare(t.oddness(t.trial), t.oddness(t.x)) < 0 {
		copy(t.x, t.trial)
	}
}

// oddness counts negative shapes and then negative amplitudes, and last measures the phases.
func (t *tidier) oddness(x []float64) []float64 {
	var shapes, amplitudes, phases float64
	count := func(total *float64, params []int) {
		for k, slot := range params {
			if t.phases[slot] != 0 {
				phases += math.Abs(x[slot])
			} else if x[slot] < 0 {
				*total += 1 + math.Ldexp(1, -k-8) // so that no two choices tie
			}
		}
	}
	for _, block := range t.form.Blocks {
		count(&shapes, block.Shape)
		count(&amplitudes, block.Amplitudes)
	}
	return []float64{math.Floor(shapes), math.Floor(amplitudes), shapes, amplitudes, phases}
}

// sortTerms puts terms that are alike in order of position.
func (t *tidier) sortTerms() {
	blocks := slices.SortedFunc(slices.Values(t.form.Blocks), func(a, b objective.Block) int { return a.Position - b.Position })
	blocks = slices.DeleteFunc(blocks, func(b objective.Block) bool { return t.isOneOfMany(&b) })
	for i := range blocks {
		alike := slices.DeleteFunc(slices.Clone(blocks[i+1:]), func(b objective.Block) bool {
			return b.Kind != blocks[i].Kind || !(t.x[b.Position] < t.x[blocks[i].Position])
		})
		slices.SortFunc(alike, func(a, b objective.Block) int { return cmp.Compare(t.x[a.Position], t.x[b.Position]) })
		for _, other := range alike {
			copy(t.trial, t.x)
			landscape.Swap(t.trial, blocks[i].Shape, other.Shape)
			if len(blocks[i].Amplitudes) == len(other.Amplitudes) {
				landscape.Swap(t.trial, blocks[i].Amplitudes, other.Amplitudes)
			} else if t.Bounds.Outside(t.trial) < 0 { // weights such as p and 1 − p must be found again
				t.descendHolding(t.trial, local.To(finest, tidySteps), slices.Concat(blocks[i].Shape, other.Shape)...)
			}
			if t.same(rounding) {
				copy(t.x, t.trial)
				break
			}
		}
	}
}
