package kernel

import (
	"math"
	"math/bits"
)

const streamLanes = 8

// A Stream is a source of random numbers: eight xoshiro256++ generators side by
// side. It is plain data, and a copy carries on as the original would.
type Stream struct {
	State [4][streamLanes]uint64
}

// NewStream returns the stream numbered index among those of seed. Streams that
// differ in either are independent.
func NewStream(seed, index uint64) Stream {
	const golden = 0x9e3779b97f4a7c15
	var s Stream
	seed, index = mix(seed), mix(index)
	for word := range s.State {
		for lane := range streamLanes {
			seed += golden
			s.State[word][lane] = mix(mix(seed) + index)
		}
	}
	return s
}

// mix is the output function of SplitMix64, a bijection.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Bits fills dst with uniform words. They come in blocks of 8, and what is left
// of the last block is dropped.
func (s *Stream) Bits(dst []uint64) {
	var block [streamLanes]uint64
	whole := len(dst) - len(dst)%len(block)
	bitsBlocks(dst[:whole], s)
	if whole < len(dst) {
		bitsBlocks(block[:], s)
		copy(dst[whole:], block[:])
	}
}

// Normal fills dst with standard normal deviates, whose tails reach 8.49. They
// come in blocks of 16, and what is left of the last block is dropped.
func (s *Stream) Normal(dst []float64) {
	const blockLen = 2 * streamLanes
	whole := len(dst) - len(dst)%blockLen
	normalBlocks(dst[:whole], s)
	if whole < len(dst) {
		var block [blockLen]float64
		normalBlocks(block[:], s)
		copy(dst[whole:], block[:])
	}
}

// next steps one of the generators.
func (s *Stream) next(lane int) uint64 {
	a, b, c, d := &s.State[0][lane], &s.State[1][lane], &s.State[2][lane], &s.State[3][lane]
	word := bits.RotateLeft64(*a+*d, 23) + *a
	even, odd := *c^*a, *d^*b
	*a, *b, *c, *d = *a^odd, *b^even, even^*b<<17, bits.RotateLeft64(odd, 45)
	return word
}

func bitsBlocksGo(dst []uint64, s *Stream) {
	for i := range dst {
		dst[i] = s.next(i % streamLanes)
	}
}

func normalBlocksGo(dst []float64, s *Stream) {
	for ; len(dst) > 0; dst = dst[2*streamLanes:] {
		for lane := range streamLanes {
			u, v := math.Float64frombits(s.next(lane)), math.Float64frombits(s.next(lane))
			dst[lane], dst[streamLanes+lane] = boxMullerLane(u, v)
		}
	}
}
