package region

import (
	"errors"
	"math"
	"slices"
)

// Transform maps all of a free space onto the inside of a region. It places one
// coordinate at a time, in the room that the earlier ones leave, so its Jacobian is triangular.
// It keeps the state of its last Constrain, and so serves one goroutine.
type Transform struct {
	// Slots gives the region's coordinate for each free one. Those that are
	// pinned by their bounds, and the last of each simplex, have none.
	Slots []int

	region *Region
	links  []link
	walled bool // an ordering ends in a simplex, and is kept only by refusing the points that break it
}

// A link places one constrained coordinate.
type link struct {
	slot, free int   // free is -1 if the coordinate has no room
	above      []int // earlier coordinates that it must exceed

	// For a member of a simplex: its place, and the least and most that the later members can hold.
	member, first, last   bool
	laterLeast, laterMost float64

	lower, upper           float64
	floor                  int  // the coordinate that set lower, or -1
	restLower, restUpper   bool // whether what was left of the simplex set them
	share, remainder, pace float64
}

// NewTransform returns a transform for r.
func (r *Region) NewTransform() (*Transform, error) {
	t := &Transform{region: r}
	linked := make([]bool, len(r.Lower))
	add := func(l link) { t.links, linked[l.slot] = append(t.links, l), true }
	for _, simplex := range r.Simplexes {
		for k, slot := range simplex {
			if linked[slot] {
				return nil, errors.New("simplexes that share a parameter cannot be sampled")
			}
			later := simplex[k+1:]
			add(link{slot: slot, member: true, first: k == 0, last: len(later) == 0, laterLeast: sumOf(r.Lower, later), laterMost: sumOf(r.Upper, later)})
		}
	}
	above := map[int][]int{}
	for _, pair := range r.Ordered {
		above[pair[1]], t.walled = append(above[pair[1]], pair[0]), t.walled || linked[pair[1]]
	}
	var place func(slot int)
	place = func(slot int) {
		if linked[slot] || above[slot] == nil && !r.Limits(slot) {
			return
		}
		for _, earlier := range above[slot] {
			place(earlier)
		}
		add(link{slot: slot, above: above[slot]})
	}
	roomless := make([]bool, len(linked))
	for slot := range linked {
		place(slot)
	}
	for _, l := range t.links {
		roomless[l.slot] = l.last || r.Lower[l.slot] == r.Upper[l.slot]
	}
	for slot, none := range roomless {
		if !none {
			t.Slots = append(t.Slots, slot)
		}
	}
	for i := range t.links {
		free, ok := slices.BinarySearch(t.Slots, t.links[i].slot)
		t.links[i].free = free
		if !ok {
			t.links[i].free = -1
		}
	}
	return t, nil
}

// Clone returns a transform for another goroutine.
func (t *Transform) Clone() *Transform {
	clone := *t
	clone.links = slices.Clone(t.links)
	return &clone
}

// Logarithmic reports whether a free coordinate is a logarithm or a logit, and not the region's own.
func (t *Transform) Logarithmic(free int) bool {
	return slices.ContainsFunc(t.links, func(l link) bool { return l.free == free })
}

// measure finds the link's room, given the earlier coordinates and what they leave of a simplex.
func (l *link) measure(r *Region, x []float64, rest float64) {
	l.lower, l.upper, l.floor = r.Lower[l.slot], r.Upper[l.slot], -1
	for _, earlier := range l.above {
		if x[earlier] > l.lower {
			l.lower, l.floor = x[earlier], earlier
		}
	}
	if !l.member {
		return
	}
	if l.restLower = l.last || rest-l.laterMost > l.lower; l.restLower {
		l.lower = max(rest-l.laterMost, l.lower)
	}
	if l.restUpper = rest-l.laterLeast < l.upper; l.restUpper {
		l.upper = rest - l.laterLeast
	}
}

// Constrain sets x to the image of u, and returns the logarithm of the Jacobian, which is not finite if u has no image.
func (t *Transform) Constrain(x, u []float64) (logJacobian float64) {
	for i, slot := range t.Slots {
		x[slot] = u[i]
	}
	var rest float64
	for i := range t.links {
		l := &t.links[i]
		if l.first {
			rest = 1
		}
		l.measure(t.region, x, rest)
		switch {
		case l.free < 0:
			x[l.slot] = l.lower
		case math.IsInf(l.upper, 1):
			l.pace = math.Exp(u[l.free])
			x[l.slot], logJacobian = l.lower+l.pace, logJacobian+u[l.free]
		case math.IsInf(l.lower, -1):
			l.pace = -math.Exp(u[l.free])
			x[l.slot], logJacobian = l.upper+l.pace, logJacobian+u[l.free]
		default:
			// Measuring from the nearer end keeps the digits there.
			odds, width := math.Exp(-math.Abs(u[l.free])), l.upper-l.lower
			l.share, l.remainder = odds/(1+odds), 1/(1+odds)
			x[l.slot] = l.lower + width*l.share
			if u[l.free] > 0 {
				x[l.slot], l.share, l.remainder = l.upper-width*l.share, l.remainder, l.share
			}
			l.pace = width * l.share * l.remainder
			logJacobian += math.Log(l.pace)
		}
		rest -= x[l.slot]
	}
	if t.walled && t.region.Outside(x) >= 0 {
		return math.Inf(-1)
	}
	return logJacobian
}

// PullBack sets grad to the gradient in u of f(x) − logJacobian at the last Constrain, given that of f in x, which it spoils.
func (t *Transform) PullBack(grad, ofX []float64) {
	var ofRest float64
	for i := len(t.links) - 1; i >= 0; i-- {
		l := &t.links[i]
		if l.last {
			ofRest = 0
		}
		slope := ofX[l.slot] - ofRest
		ofLower, ofUpper := slope, 0.0
		if width := l.upper - l.lower; l.free >= 0 && math.IsInf(width, 0) {
			ofX[l.slot] = slope*l.pace - 1
		} else if l.free >= 0 {
			ofX[l.slot] = slope*l.pace + l.share - l.remainder
			ofLower, ofUpper = slope*l.remainder+1/width, slope*l.share-1/width
		}
		if l.floor >= 0 {
			ofX[l.floor] += ofLower
		}
		if l.restLower {
			ofRest += ofLower
		}
		if l.restUpper {
			ofRest += ofUpper
		}
	}
	for i, slot := range t.Slots {
		grad[i] = ofX[slot]
	}
}

// Release sets u to the point whose image is x. A coordinate on a bound is taken to lie a little inside.
func (t *Transform) Release(u, x []float64) {
	const little = 1e-3
	for i, slot := range t.Slots {
		u[i] = x[slot]
	}
	var rest float64
	for i := range t.links {
		l := &t.links[i]
		if l.first {
			rest = 1
		}
		l.measure(t.region, x, rest)
		rest -= x[l.slot]
		if l.free < 0 {
			continue
		}
		logGap := func(gap float64) float64 {
			if gap <= 0 {
				gap = little * min(max(l.upper-l.lower, 1e-100), 1)
			}
			return math.Log(gap)
		}
		switch v := x[l.slot]; {
		case math.IsInf(l.upper, 1):
			u[l.free] = logGap(v - l.lower)
		case math.IsInf(l.lower, -1):
			u[l.free] = logGap(l.upper - v)
		default:
			u[l.free] = logGap(v-l.lower) - logGap(l.upper-v)
		}
	}
}
