// Package diagnose summarises draws, with R-hat and effective sample sizes.
package diagnose

import (
	"math"
	"slices"

	"github.com/langevin/langevin/internal/kernel"
	"github.com/langevin/langevin/internal/parallel"
	"github.com/langevin/langevin/internal/rank"
)

// Marginal summarises the draws of one quantity. What they do not define is NaN.
type Marginal struct {
	Mean, SD                     float64
	Q025, Q05, Median, Q95, Q975 float64
	RHat, BulkESS, TailESS, MCSE float64
}

// Unknown is the Marginal of no draws.
func Unknown() Marginal {
	n := math.NaN()
	return Marginal{n, n, n, n, n, n, n, n, n, n, n}
}

// FewestDraws is the shortest chain that can be summarised.
const FewestDraws = 4

// Summarize returns the marginal of each coordinate of some draws, which are by chain and then by draw.
func Summarize(draws [][][]float64, workers int) []Marginal {
	if len(draws) == 0 || len(draws[0][0]) == 0 {
		return nil
	}
	const perWorker, together = 1 << 17, 8 // coordinates that share a cache line
	chains, length, dim := len(draws), len(draws[0]), len(draws[0][0])
	marginals, size := make([]Marginal, dim), chains*length
	workers = min(parallel.Workers(workers), dim, 1+dim*size/perWorker)
	parallel.For(workers, workers, func(_, worker int) {
		first, end := worker*dim/workers, (worker+1)*dim/workers
		summarizer, columns := NewSummarizer(chains, length), make([]float64, min(end-first, together)*size)
		for ; first < end; first += together {
			last := min(first+together, end)
			for c, chain := range draws {
				for i, x := range chain {
					for k, v := range x[first:last] {
						columns[k*size+c*length+i] = v
					}
				}
			}
			for k := range last - first {
				marginals[first+k] = summarizer.Summarize(columns[k*size:][:size])
			}
		}
	})
	return marginals
}

// A Summarizer computes the diagnostics of Vehtari et al. (2021) for chains of one shape. It serves one goroutine.
type Summarizer struct {
	chains, length int
	scores         []float64 // the normal score of each whole or half rank; 0 until it is needed
	split, series  []float64 // the chains' halves, end to end
	sorter         rank.Sorter
	sorted, folded []rank.Entry // by their places in split
	autocorrelation
}

// NewSummarizer returns one for chains that each have length draws, at least FewestDraws.
func NewSummarizer(chains, length int) *Summarizer {
	size := chains * (length &^ 1)
	return &Summarizer{chains: chains, length: length, scores: make([]float64, 2*size),
		split: make([]float64, size), series: make([]float64, size), folded: make([]rank.Entry, size),
		autocorrelation: autocorrelation{half: length / 2, means: make([]float64, 2*chains)}}
}

// Summarize takes the chains end to end.
func (s *Summarizer) Summarize(draws []float64) Marginal {
	m, count := Unknown(), float64(len(draws))
	mean := kernel.Sum(draws) / count
	if mean-mean != 0 {
		return m
	}
	s.halve(draws)
	s.sorted = s.sorter.Sort(s.split)
	quantile := s.quantiles(draws)
	m.Q025, m.Q05, m.Median, m.Q95, m.Q975 = quantile(0.025), quantile(0.05), quantile(0.5), quantile(0.95), quantile(0.975)
	if quantile(0) == quantile(1) {
		m.Mean, m.SD, m.MCSE = m.Median, 0, 0
		return m
	}
	m.Mean = mean
	m.SD, m.MCSE = s.errors(draws, mean)

	s.normalScores(s.sorted)
	m.RHat, m.BulkESS = s.load(s.series), s.ess()
	s.fold()
	s.normalScores(s.folded)
	if rhat := s.load(s.series); rhat > m.RHat {
		m.RHat = rhat
	}
	m.TailESS = min(s.essBelow(m.Q05), s.essBelow(m.Q95))
	return m
}

// MeanError returns the mean of the chains, and its Monte Carlo error.
func (s *Summarizer) MeanError(draws []float64) (mean, mcse float64) {
	mean = kernel.Sum(draws) / float64(len(draws))
	s.halve(draws)
	_, mcse = s.errors(draws, mean)
	return mean, mcse
}

func (s *Summarizer) errors(draws []float64, mean float64) (sd, mcse float64) {
	for _, v := range draws {
		sd += (v - mean) * (v - mean)
	}
	sd = math.Sqrt(sd / float64(len(draws)-1))
	copy(s.series, s.split)
	s.load(s.series)
	return sd, sd / math.Sqrt(s.ess())
}

// halve splits each chain in two, without the middle draw if there is one.
func (s *Summarizer) halve(draws []float64) {
	for c := range s.chains {
		chain := draws[c*s.length:][:s.length]
		copy(s.split[2*c*s.half:], chain[:s.half])
		copy(s.split[(2*c+1)*s.half:], chain[s.length-s.half:])
	}
}

// quantiles returns the quantile function of the draws, which interpolates as R and NumPy do.
func (s *Summarizer) quantiles(draws []float64) func(p float64) float64 {
	at := func(i int) float64 { return s.sorted[i].Value }
	if len(draws) > len(s.sorted) {
		whole := slices.Clone(draws)
		new(rank.Sorter).Values(whole)
		at = func(i int) float64 { return whole[i] }
	}
	return func(p float64) float64 {
		place, part := math.Modf(p * float64(len(draws)-1))
		below := at(int(place))
		return below + part*(at(min(int(place)+1, len(draws)-1))-below)
	}
}

// fold lists the distances from the median in order, by merging the two sides.
func (s *Summarizer) fold() {
	down, up := len(s.sorted)/2-1, len(s.sorted)/2
	median := (s.sorted[down].Value + s.sorted[up].Value) / 2
	for i := range s.folded {
		if up == len(s.sorted) || down >= 0 && median-s.sorted[down].Value < s.sorted[up].Value-median {
			s.folded[i] = rank.Entry{Value: median - s.sorted[down].Value, Index: s.sorted[down].Index}
			down--
		} else {
			s.folded[i] = rank.Entry{Value: s.sorted[up].Value - median, Index: s.sorted[up].Index}
			up++
		}
	}
}

// normalScores fills the series with the normal quantile of each entry's rank, which ties share.
func (s *Summarizer) normalScores(ordered []rank.Entry) {
	size := len(ordered)
	for first, end := 0, 1; first < size; first, end = end, end+1 {
		for end < size && ordered[end].Value == ordered[first].Value {
			end++
		}
		twice := first + end // twice the rank, less 1
		if s.scores[twice] == 0 {
			low := min(twice, 2*size-twice) // so that no score depends on which of a pair was needed first
			share := (float64(low+1)/2 - 0.375) / (float64(size) + 0.25)
			s.scores[low] = math.Sqrt2 * math.Erfinv(2*share-1)
			s.scores[2*size-low] = -s.scores[low]
		}
		for _, e := range ordered[first:end] {
			s.series[e.Index] = s.scores[twice]
		}
	}
}

func (s *Summarizer) essBelow(level float64) float64 {
	kernel.Fill(s.series, level)
	kernel.LessEqual(s.series, s.split, s.series)
	s.load(s.series)
	return s.ess()
}
