package main

import (
	"math"

	"github.com/langevin/langevin/tools/kernelgen/simd"
)

// streamLanes is the number of generators in a kernel.Stream. Narrower targets
// take them a register at a time, and so produce the same output.
const streamLanes = 8

var noise = []routine{
	{name: "bitsBlocks", params: "dst []uint64, s *Stream", body: fixed(bitsBlocks)},
	{name: "normalBlocks", params: "dst []float64, s *Stream", body: normalBlocks},
}

// xoshiro is the state of a register of Blackman and Vigna's xoshiro256++ generators.
type xoshiro [4]vec

// draw returns the next n outputs, the state having moved on.
func (s xoshiro) draw(n int) []vec {
	var outputs []vec
	t := s
	for range n {
		outputs = append(outputs, t[0].AddBits(t[3]).RotateLeft(23).AddBits(t[0]))
		even, odd := t[2].Xor(t[0]), t[3].Xor(t[1])
		t[2] = even.Xor(t[1].ShiftLeft(17))
		t[0], t[1], t[3] = t[0].Xor(odd), t[1].Xor(even), odd.RotateLeft(45)
	}
	for i := range s {
		s[i].Set(t[i])
	}
	return outputs
}

// eachRegisterOfStream has fill write each register's share of dst, from out on.
func eachRegisterOfStream(f *simd.Func, fill func(s xoshiro, out, left integer)) {
	lane := f.Int(0)
	f.While(lane.Less(streamLanes), func() {
		words := f.Arg("s").At(lane).Pointer()
		var s xoshiro
		for i := range s {
			s[i] = words.At(i*streamLanes).Load(1, f.Whole())
		}
		fill(s, f.Arg("dst").At(lane).Pointer(), f.Len("dst"))
		for i := range s {
			words.At(i*streamLanes).Store(s[i], f.Whole())
		}
		lane.Inc(f.Lanes)
	})
	f.Return()
}

func bitsBlocks(f *simd.Func) {
	eachRegisterOfStream(f, func(s xoshiro, out, left integer) {
		f.While(left.Greater(0), func() {
			out.At(0).Store(s.draw(1)[0], f.Whole())
			out.Advance(streamLanes)
			left.Inc(-streamLanes)
		})
	})
}

func normalBlocks(f *simd.Func, interleave int) {
	eachRegisterOfStream(f, func(s xoshiro, out, left integer) {
		for _, pairs := range []int{interleave, 1} {
			f.While(left.AtLeast(2*pairs*streamLanes), func() {
				words := s.draw(2 * pairs)
				u, v := words[0], words[1]
				for i := 1; i < pairs; i++ {
					u, v = simd.Join(u, words[2*i]), simd.Join(v, words[2*i+1])
				}
				x, y := boxMuller(u, v)
				for i := range pairs {
					out.At(2*i*streamLanes).Store(x.At(i), f.Whole())
					out.At((2*i+1)*streamLanes).Store(y.At(i), f.Whole())
				}
				out.Advance(2 * pairs * streamLanes)
				left.Inc(-2 * pairs * streamLanes)
			})
		}
	})
}

var boxMullerLane = elementwise{name: "boxMuller", params: "x, y, u, v []float64", lanes: boxMuller}

// boxMuller turns two random words into two normal deviates, which reach 8.49.
// The angle is drawn from one quarter of the circle, and two spare bits mirror it
// onto the others.
func boxMuller(u, v vec) (x, y vec) {
	oneToTwo := func(word vec) vec { return word.ShiftRight(12).Or(1) }
	radius := logAbs(oneToTwo(u).From(2)).Mul(-2).Sqrt()
	s, c := smallSinCos(oneToTwo(v).MulAdd(math.Pi/2, -0.75*math.Pi))
	s, c = s.Mul(radius), c.Xor(v.ShiftLeft(63)).Mul(radius)
	swap := v.Bit(1)
	return swap.Select(s, c), swap.Select(c, s)
}
