package main

import "github.com/langevin/langevin/tools/kernelgen/simd"

// tileRows is the height of a tile of a product, whose sums fill half the registers.
const tileRows = 4

func product(f *simd.Func) {
	c := matrix{f, "c"}
	tiled := func() integer { return c.rows().And(-tileRows) }
	narrow := f.Vectors / 2 / tileRows
	panels(f, tileRows, []int{narrow}, func() integer { return f.Int(0) }, tiled)
	panels(f, 1, []int{4 * narrow, 2 * narrow, narrow}, tiled, c.rows)
	f.Return()
}

// panels covers the rows of c from first to end with tiles of the given height.
// It goes down a panel of columns at a time, so that its share of b stays in
// cache. Panels have the given widths in registers, but for a masked last one.
func panels(f *simd.Func, height int, widths []int, first, end func() integer) {
	done := f.NewLabel("covered")
	f.GotoIf(first().AtLeast(end()), done)
	left := matrix{f, "c"}.cols()
	panel := func(width int, part simd.Part) {
		i := first()
		f.Loop(func() simd.Cond { return i.Less(end()) }, func() {
			tile(f, i, left, height, span{0, width, part})
			i.Inc(height)
		})
	}
	for _, width := range widths {
		f.While(left.AtLeast(width*f.Lanes), func() {
			panel(width, f.Whole())
			left.Inc(-width * f.Lanes)
		})
	}
	for width := widths[len(widths)-1]; width > 0; width-- {
		whole := (width - 1) * f.Lanes
		f.If(left.Greater(whole), func() {
			panel(width, f.First(left.Add(-whole)))
			f.Goto(done)
		})
	}
	f.Place(done)
}

// tile computes the rows of c from i on, over a span that starts so many columns
// from the right.
func tile(f *simd.Func, i, fromRight integer, height int, columns span) {
	c, a, b := matrix{f, "c"}, matrix{f, "a"}, matrix{f, "b"}
	panelOf := func(m matrix) grid {
		j := c.cols().Sub(fromRight)
		return m.hold().from(j)
	}
	sums := make([]vec, height)
	for r := range sums {
		sums[r] = f.Zeros(columns.regs)
	}
	f.If(f.Arg("add").NotEqual(0), func() {
		for r, row := range panelOf(c).rows(i, height) {
			columns.each(f, func(k int, s span) { sums[r].At(k).Set(s.load(row)) })
		}
	})

	aRows, panel := a.hold().rows(i, height), panelOf(b)
	pick, depth, p := f.Arg("pick"), a.cols(), f.Int(0)
	f.While(p.Less(depth), func() {
		bRow := panel.row(picked(f, pick, p))
		if height == 1 { // no room to load the whole row first, and no need
			weight := aRows[0].At(p).Broadcast()
			columns.each(f, func(k int, s span) { sums[0].At(k).AccumulateProduct(s.load(bRow), weight) })
		} else {
			values := columns.load(bRow)
			for r, aRow := range aRows {
				sums[r].AccumulateProduct(values, aRow.At(p).Broadcast())
			}
		}
		p.Inc(1)
	})
	for r, row := range panelOf(c).rows(i, height) {
		columns.store(row, sums[r])
	}
}

// each visits the registers of a span that starts its row.
func (s span) each(f *simd.Func, visit func(k int, s span)) {
	for k := range s.regs - 1 {
		visit(k, span{k * f.Lanes, 1, f.Whole()})
	}
	visit(s.regs-1, span{(s.regs - 1) * f.Lanes, 1, s.part})
}

// dotsWidth is the number of rows of b in a tile of dots.
const dotsWidth = 4

// dots has no code for the edges: a tile that overhangs repeats the last row of
// a or b, and stores less.
func dots(f *simd.Func) {
	c, a, b := matrix{f, "c"}, matrix{f, "a"}, matrix{f, "b"}
	height := f.Vectors / 2 / dotsWidth
	clamped := func(m matrix, from integer, n int) (rows []integer) {
		for r := range n {
			rows = append(rows, m.row(from.Add(r).Min(m.rows().Add(-1))))
		}
		return rows
	}
	i := f.Int(0)
	end := func() integer {
		end := c.cols()
		f.If(f.Arg("lower").NotEqual(0), func() { end.Set(end.Min(i.Add(height))) })
		return end
	}
	f.Loop(func() simd.Cond { return i.Less(c.rows()) }, func() {
		j := f.Int(0)
		f.Loop(func() simd.Cond { return j.Less(end()) }, func() {
			aRows, bRows := clamped(a, i, height), clamped(b, j, dotsWidth)
			sums := make([]vec, height)
			for r := range sums {
				sums[r] = f.Zeros(dotsWidth)
			}
			along(f, a.cols, 1, func(s span) {
				var values []vec
				for _, row := range bRows {
					values = append(values, s.load(row))
				}
				for r, row := range aRows {
					sums[r].AccumulateProduct(simd.Join(values...), s.load(row))
				}
			})
			storeDots(f, i, j, sums)
			j.Inc(dotsWidth)
		})
		i.Inc(height)
	})
	f.Return()
}

// storeDots writes as much of the tile at (i, j) as lies within c.
func storeDots(f *simd.Func, i, j integer, sums []vec) {
	c := matrix{f, "c"}
	var parts []simd.Part
	left := c.cols().Sub(j)
	for covered := 0; covered < dotsWidth; covered += f.Lanes {
		n := left.Min(min(f.Lanes, dotsWidth))
		parts, left = append(parts, f.First(n)), left.Sub(n)
	}
	height, add, done := c.rows().Sub(i), f.Arg("add"), f.NewLabel("stored")
	for r, row := range c.hold().from(j).rows(i, len(sums)) {
		f.GotoIf(height.AtMost(r), done)
		totals := sums[r].Totals()
		for k, part := range parts {
			s := span{k * f.Lanes, 1, part}
			f.If(add.NotEqual(0), func() { totals.At(k).Accumulate(s.load(row)) })
			s.store(row, totals.At(k))
		}
	}
	f.Place(done)
}
