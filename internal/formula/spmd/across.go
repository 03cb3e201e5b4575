package spmd

import (
	"slices"

	"github.com/langevin/langevin/internal/kernel"
)

// across takes each lane's rows out as a sequence, which is what package series works on.
func (m *Machine) across(c *call) {
	info, s := c.op.Info(), &m.sequences
	var columns [spareColumns][]float64
	for i, arg := range c.args[:info.Arity] {
		columns[i] = m.withRows(arg, i)
	}
	for lane, problem := range m.holds {
		if problem == noProblem {
			continue
		}
		rows := int(m.at(m.count)[lane])
		for i := range s {
			s[i] = slices.Grow(s[i][:0], rows)[:rows]
		}
		for i, column := range columns[:info.Arity] {
			m.Collect(s[1+i], column, lane)
		}
		m.series.A, m.series.B, m.series.C, m.series.Lag = s[1], s[2], s[3], c.lag
		info.Series(s[0], &m.series)
		m.spread(m.at(c.to)[lane:], s[0], s[0][rows-1])
	}
}

// convolveAll takes every lane through one response, as a product of matrices. With the other series
// in reverse, each row of the left matrix is the last one moved along, so it need not be written out.
func (m *Machine) convolveAll(c *call) {
	const band = 24 // rows, which leave out the same zeros
	n, lanes := m.rows, m.lanes
	response := slices.Grow(m.sequences[0][:0], 2*n-1)[:2*n-1]
	m.sequences[0] = response
	clear(response[:n-1])
	m.Collect(response[n-1:], m.withRows(c.args[0], 0), slices.IndexFunc(m.holds, func(problem int) bool { return problem != noProblem }))
	series, reversed := m.withRows(c.args[1], 1), m.views[m.columns+2]
	for row := range n {
		copy(reversed[(n-1-row)*lanes:][:lanes], series[row*lanes:])
	}
	for first := 0; first < n; first += band {
		end := min(first+band, n)
		kernel.Product(
			kernel.Matrix{Data: m.at(c.to)[first*lanes:], Rows: end - first, Cols: lanes, Stride: lanes},
			kernel.Matrix{Data: response[first+n-end:], Rows: end - first, Cols: end, Stride: 1},
			kernel.Matrix{Data: reversed[(n-end)*lanes:], Rows: end, Cols: lanes, Stride: lanes}, nil)
	}
}
