package kernel

// This file holds the Go twins of the kernels that are not element-wise.

func sumGo(a []float64) (sum float64) {
	for _, x := range a {
		sum += x
	}
	return sum
}

func stepGo(dst, x, a []float64, s float64, b []float64, t float64) float64 {
	for i := range dst {
		dst[i] = combineLane(a[i], s, b[i], t) + x[i]
	}
	return sumGo(dst)
}

func dotGo(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func momentsGo(totals, a, b, c, d []float64) {
	clear(totals)
	for i, x := range a {
		product := x * b[i]
		totals[0], totals[1], totals[2] = totals[0]+product, totals[1]+product*c[i], totals[2]+product*d[i]
	}
}

// picked returns the first n elements of picked row i.
func (m *Matrix) picked(pick []int32, i, n int) []float64 {
	if n == 0 {
		return nil
	}
	if pick != nil {
		i = int(pick[i])
	}
	return m.Data[i*m.Stride:][:n]
}

func productGo(c, a, b *Matrix, pick []int32, add bool) {
	for i := range c.Rows {
		row := c.picked(nil, i, c.Cols)
		if !add {
			clear(row)
		}
		for p, weight := range a.picked(nil, i, a.Cols) {
			addScaledGo(row, b.picked(pick, p, c.Cols), weight, row)
		}
	}
}

func dotsGo(c, a, b *Matrix, lower, add bool) {
	for i := range c.Rows {
		row := c.Row(i)
		if lower {
			row = row[:min(i+1, c.Cols)]
		}
		if !add {
			clear(row)
		}
		for j := range row {
			row[j] += dotGo(a.picked(nil, i, a.Cols), b.picked(nil, j, a.Cols))
		}
	}
}

func rowDotsGo(dst []float64, m *Matrix, pick []int32, w []float64, _, _ int) {
	for i := range dst {
		dst[i] = dotGo(m.picked(pick, i, m.Cols), w)
	}
}

func pairDotsGo(dst []float64, u *Matrix, ui []int32, v *Matrix, vi []int32) {
	for r := range dst {
		dst[r] = dotGo(u.picked(ui, r, u.Cols), v.picked(vi, r, u.Cols))
	}
}

func addScaledRowsGo(dst *Matrix, di []int32, s []float64, src *Matrix, si []int32) {
	for r, scale := range s {
		row := dst.picked(di, r, dst.Cols)
		addScaledGo(row, src.picked(si, r, dst.Cols), scale, row)
	}
}

func transposeGo(dst, src *Matrix, pick []int32, _ int) {
	for i := range dst.Cols {
		for j, x := range src.picked(pick, i, src.Cols) {
			dst.Data[j*dst.Stride+i] = x
		}
	}
}

func prefetchGo(*Matrix, []int32, int) {}

func copyRunsGo(packed, src []float64, runs []Run) {
	for _, r := range runs {
		copy(packed[:r.Len], src[r.Start:])
		packed = packed[r.Len:]
	}
}

func fillRunsGo(packed, src []float64, runs []Run) {
	for _, r := range runs {
		for l := range r.Len {
			packed[l] = src[r.Start]
		}
		packed = packed[r.Len:]
	}
}

func addRunsGo(dst, packed []float64, runs []Run) {
	for _, r := range runs {
		stretch := dst[r.Start:][:r.Len]
		addGo(stretch, stretch, packed)
		packed = packed[r.Len:]
	}
}

func sumRunsGo(dst, packed []float64, runs []Run) {
	for _, r := range runs {
		if r.Len > 0 {
			dst[r.Start] += sumGo(packed[:r.Len])
		}
		packed = packed[r.Len:]
	}
}
