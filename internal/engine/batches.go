package engine

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// Batches draws subsets of some rows, each as likely as any other.
type Batches struct {
	from   Rows
	size   int
	stream kernel.Stream
	random []uint64
	used   int // of random

	// A batch that is a fair share of the rows is dealt from a deck of them all. For a smaller
	// one a deck would miss the cache, so rows are drawn freely, and a filter catches repeats.
	deck   []int
	filter []uint64

	// coming is the next batch, if that has been drawn already, and present the one before it.
	coming, present []int
}

// NewBatches returns a source of subsets of the given size.
func NewBatches(from Rows, size int, stream kernel.Stream) *Batches {
	const smallDeck, sparse = 1 << 12, 32
	length := bufferLength(size)
	b := &Batches{from: from, size: size, stream: stream, random: make([]uint64, length), used: length}
	if from.Count > max(smallDeck, sparse*size) {
		b.deck, b.filter = make([]int, size), make([]uint64, 1<<bits.Len(uint(min(size*size/2, from.Count)/64)))
	} else if size < from.Count {
		for i := range from.Count {
			b.deck = append(b.deck, from.At(i))
		}
	}
	return b
}

// clone returns a source that will draw what b would.
func (b *Batches) clone() *Batches {
	twin := *b
	twin.random, twin.deck, twin.filter = slices.Clone(b.random), slices.Clone(b.deck), slices.Clone(b.filter)
	twin.coming, twin.present = slices.Clone(b.coming), nil
	return &twin
}

// bufferLength is how many random numbers to make at a time, when count are taken at once.
func bufferLength(count int) int {
	const worthwhile = 256
	return (max(1, worthwhile/count)*count + 15) &^ 15
}

// Draw returns a batch that lasts until the next.
func (b *Batches) Draw() Rows {
	if len(b.coming) == 0 {
		return b.draw()
	}
	b.present, b.coming = b.coming, b.present[:0]
	return Rows{Count: b.size, List: b.present}
}

// drawAhead is Draw, and also shows the batch that will follow. They must be fewer than all the rows.
func (b *Batches) drawAhead() (present, coming []int) {
	if len(b.coming) == 0 {
		b.coming = append(b.coming, b.draw().List...)
	}
	b.present, b.coming = b.coming, append(b.present[:0], b.draw().List...)
	return b.present, b.coming
}

func (b *Batches) draw() Rows {
	if b.size == b.from.Count {
		return b.from
	}
	if b.used+b.size > len(b.random) {
		b.stream.Bits(b.random)
		b.used = 0
	}
	random := b.random[b.used:][:b.size]
	b.used += b.size
	if b.filter == nil {
		deal(b.deck, random)
	} else {
		b.scatter(random)
	}
	return Rows{Count: b.size, List: b.deck[:b.size]}
}

// below scales 64 random bits to a number under limit.
func below(limit int, random uint64) int {
	scaled, _ := bits.Mul64(random, uint64(limit))
	return int(scaled)
}

// deal is the first steps of a Fisher-Yates shuffle.
func deal(deck []int, random []uint64) {
	for i, r := range random {
		j := i + below(len(deck)-i, r)
		deck[i], deck[j] = deck[j], deck[i]
	}
}

// scatter is Floyd's algorithm.
func (b *Batches) scatter(random []uint64) {
	rows, filter, last := b.deck[:len(random)], b.filter, b.from.Count-b.size
	clear(filter)
	mask := len(filter) - 1
	exact := 64*len(filter) >= b.from.Count
	for i, r := range random {
		row := below(last+i+1, r)
		word, bit := &filter[row>>6&mask], uint64(1)<<(row&63)
		rows[i] = row
		if *word&bit == 0 {
			*word |= bit
		} else if exact || slices.Contains(rows[:i], row) {
			rows[i] = last + i
			filter[rows[i]>>6&mask] |= 1 << (rows[i] & 63)
		}
	}
	if b.from.List != nil || b.from.First != 0 {
		for i, row := range rows {
			rows[i] = b.from.At(row)
		}
	}
}

// Stratified draws one row from each of count equal stretches, so that sorted data is covered evenly.
func Stratified(from Rows, count int, random *rand.Rand) Rows {
	list := make([]int, count)
	for i := range list {
		first, next := i*from.Count/count, (i+1)*from.Count/count
		list[i] = from.At(first + random.IntN(next-first))
	}
	return Rows{Count: count, List: list}
}
