package kernel

import (
	"math"
	"slices"
	"testing"
)

func normals(seed, index uint64, n int) []float64 {
	s, x := NewStream(seed, index), make([]float64, n)
	s.Normal(x)
	return x
}

func TestNoiseMatchesTwin(t *testing.T) {
	onEachSet(t, func(t *testing.T) {
		s, twin := NewStream(3, 4), NewStream(3, 4)
		for n := range 200 {
			got, gotWhole := guarded(make([]float64, n), n%8)
			want, wantWhole := guarded(make([]float64, n), n%8)
			gotBits, wantBits := make([]uint64, n+guardCells), make([]uint64, n+guardCells)
			s.Normal(got)
			s.Bits(gotBits[:n])
			using(portable, func() {
				twin.Normal(want)
				twin.Bits(wantBits[:n])
			})
			mustMatch(t, gotWhole, wantWhole, "Normal of length %d", n)
			if !slices.Equal(gotBits, wantBits) || s != twin {
				t.Fatalf("Bits or the state differ at length %d", n)
			}
		}
	})
}

func TestBitsAreXoshiro(t *testing.T) {
	s := Stream{State: [4][streamLanes]uint64{{1}, {2}, {3}, {4}}}
	var words [3 * streamLanes]uint64
	s.Bits(words[:])
	for i, want := range []uint64{41943041, 58720359, 3588806011781223} {
		if got := words[i*streamLanes]; got != want {
			t.Errorf("output %d is %d, want %d", i, got, want)
		}
	}
}

func TestNormalIgnoresBuffering(t *testing.T) {
	s, got := NewStream(5, 6), make([]float64, 480)
	for chunk := range slices.Chunk(got, 48) {
		s.Normal(chunk)
	}
	mustMatch(t, got, normals(5, 6, len(got)), "in chunks")
}

// checkMean fails if the mean of n terms is more than 4.5 standard errors off.
func checkMean(t *testing.T, what string, n int, term func(i int) float64, mean, variance float64) {
	t.Helper()
	got := sumOver(n, term) / float64(n)
	if z := (got - mean) / math.Sqrt(variance/float64(n)); !(math.Abs(z) < 4.5) {
		t.Errorf("%s: %v for %v, %.1f standard errors off", what, got, mean, z)
	}
}

func TestNormalMomentsAndTails(t *testing.T) {
	x := normals(1, 0, 1<<20)
	checkMean(t, "mean", len(x), func(i int) float64 { return x[i] }, 0, 1)
	checkMean(t, "variance", len(x), func(i int) float64 { return x[i] * x[i] }, 1, 2)
	checkMean(t, "skewness", len(x), func(i int) float64 { return x[i] * x[i] * x[i] }, 0, 15)
	checkMean(t, "kurtosis", len(x), func(i int) float64 { return x[i] * x[i] * x[i] * x[i] }, 3, 96)
	for _, edge := range bothSigns(1, 2, 3, 4) {
		p := math.Erfc(math.Abs(edge)/math.Sqrt2) / 2
		checkMean(t, "tail", len(x), func(i int) float64 { return choose(x[i]/edge > 1, 1, 0) }, p, p*(1-p))
	}
	if reach := math.Hypot(boxMullerLane(math.Float64frombits(math.MaxUint64), 0)); !(8.4 < reach && reach < 8.5) {
		t.Errorf("the tails reach %v", reach)
	}
}

func TestNormalPassesKolmogorovSmirnov(t *testing.T) {
	x := normals(2, 0, 1<<17)
	slices.Sort(x)
	n, distance := float64(len(x)), 0.0
	for i, v := range x {
		p := math.Erfc(-v/math.Sqrt2) / 2
		distance = max(distance, p-float64(i)/n, float64(i+1)/n-p)
	}
	if scaled := distance * math.Sqrt(n); !(scaled < 1.95) { // the level of 0.001
		t.Errorf("scaled distance %v", scaled)
	}
}

func TestStreamsAreIndependent(t *testing.T) {
	const n = 1 << 14
	var series [][]float64
	for seed := range uint64(3) {
		for index := range uint64(3) {
			series = append(series, normals(seed, index, n+16))
		}
	}
	series = append(series, series[0][1:], series[0][8:], series[0][16:]) // the next lane, the partner, the next step
	for i, a := range series {
		for _, b := range series[:i] {
			checkMean(t, "correlation", n, func(i int) float64 { return a[i] * b[i] }, 0, 1)
			checkMean(t, "correlation of squares", n, func(i int) float64 { return (a[i]*a[i] - 1) * (b[i]*b[i] - 1) }, 0, 4)
		}
	}
}
