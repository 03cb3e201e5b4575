package vm

import "github.com/langevin/langevin/internal/kernel"

// move runs an instruction that handles all its planes itself.
func (m *Machine) move(in *instruction, lanes int) {
	dst, a, b := m.registers[in.dst.at], m.registers[in.a.at], m.registers[in.b.at]
	planes := int(in.width)
	switch in.opcode {
	case planeDots:
		sums := m.registers[in.c.at]
		kernel.RowDots(sums, matrix(a, planes, lanes), nil, b[:lanes])
		kernel.Add(dst, dst, sums)
	case weigh:
		kernel.Product(matrix(dst, 1, lanes), matrix(b, 1, len(b)), matrix(a, len(b), lanes), nil)
	case take:
		takePlanes(dst, a, in.detail, lanes)
	case put:
		putPlanes(dst[:planes*lanes], a, in.table, lanes)
	case counter:
		m.countLanes(dst, &in.lookups[0])
	case gather:
		for plane, offset := range in.lookups[0].Offsets {
			dst := dst[plane*lanes:][:lanes]
			if m.block != nil {
				m.gatherRuns(dst, a[offset:], &in.lookups[0])
			} else {
				kernel.Gather(dst, a[offset:], m.index(&in.lookups[0], lanes))
			}
		}
	case scatter:
		for plane, offset := range in.lookups[0].Offsets {
			a := a[plane*lanes:][:lanes]
			if m.block != nil {
				m.scatterRuns(dst[offset:], a, &in.lookups[0])
			} else {
				kernel.ScatterAdd(dst[offset:], a, m.index(&in.lookups[0], lanes))
			}
		}
	case pairDot:
		u, v := &in.lookups[0], &in.lookups[1]
		kernel.PairDots(dst[:lanes], stretches(a, u), m.index(u, lanes), stretches(b, v), m.index(v, lanes))
	case pairBack:
		u, v := &in.lookups[0], &in.lookups[1]
		kernel.AddScaledRows(stretches(dst, u), m.index(u, lanes), a[:lanes], stretches(b, v), m.index(v, lanes))
	case bothParts:
		in.op.Info().Whole.Kernel(dst[:planes*lanes], m.registers[in.c.at][:planes*lanes], a, b)
	case matrixDot:
		m.matrixDot(matrix(dst, planes, lanes), matrix(a, planes, in.matrix.cols), m.matrixOf(in), m.registers[in.c.at])
	case matrixBack:
		m.matrixBack(matrix(dst, planes, in.matrix.cols), matrix(a, planes, lanes), m.matrixOf(in))
	}
}

func (m *Machine) matrixOf(in *instruction) *Matrix { return &m.program.data.Matrices[in.matrix.index] }

func matrix(data []float64, rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: data[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
}

// stretches views members as a matrix whose row i is what l finds at index i.
func stretches(members []float64, l *lookup) kernel.Matrix {
	members = members[l.Offsets[0]:]
	return kernel.Matrix{Data: members, Rows: len(members) - len(l.Offsets) + 1, Cols: len(l.Offsets), Stride: 1}
}

func (m *Machine) index(l *lookup, lanes int) []int32 {
	return m.batch.index(l.Index, m.program.data.Indices[l.Index])[m.at:][:lanes]
}

func takePlanes(dst, src []float64, d *detail, lanes int) {
	switch {
	case lanes > 1:
		for plane, from := range d.table {
			copy(dst[plane*lanes:][:lanes], src[int(from)*lanes:])
		}
	case d.repeats != nil:
		kernel.FillRuns(dst[:len(d.table)], src, d.repeats)
	default:
		kernel.Gather(dst[:len(d.table)], src, d.table)
	}
}

func putPlanes(dst, src []float64, table []int32, lanes int) {
	if len(dst) == 1 {
		dst[0] = kernel.Sum(src[:len(table)])
		return
	}
	clear(dst)
	if lanes == 1 {
		kernel.ScatterAdd(dst, src[:len(table)], table)
		return
	}
	for plane, to := range table {
		sums := dst[int(to)*lanes:][:lanes]
		kernel.Add(sums, sums, src[plane*lanes:])
	}
}

func (m *Machine) matrixDot(dst, weights kernel.Matrix, x *Matrix, scratch []float64) {
	if x.Start != nil {
		for plane := range dst.Rows {
			m.sparseDot(dst.Row(plane), weights.Row(plane), x)
		}
		return
	}
	rows, pick := m.batch.rows(x.Dense, m.at, dst.Cols)
	if dst.Rows == 1 {
		kernel.RowDots(dst.Data, rows, pick, weights.Data)
		return
	}
	columns := matrix(scratch, rows.Cols, dst.Cols)
	kernel.Transpose(columns, rows, pick)
	kernel.Product(dst, weights, columns, nil)
}

func (m *Machine) matrixBack(sums, adjoint kernel.Matrix, x *Matrix) {
	if x.Start != nil {
		for plane := range sums.Rows {
			m.sparseBack(sums.Row(plane), adjoint.Row(plane), x)
		}
		return
	}
	rows, pick := m.batch.rows(x.Dense, m.at, adjoint.Cols)
	kernel.AddProduct(sums, adjoint, rows, pick)
}
