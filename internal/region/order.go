package region

import "slices"

// order sorts the orderings, lays them out in ladders, and tightens the limits by them.
func (r *Region) order(pairs [][2]int) error {
	if len(pairs) == 0 {
		return nil
	}
	waiting, leaving := map[int]int{}, map[int][][2]int{}
	for _, p := range pairs {
		waiting[p[1]]++
		leaving[p[0]] = append(leaving[p[0]], p)
	}
	for _, p := range pairs {
		if waiting[p[0]] == 0 {
			r.Ordered = append(r.Ordered, p)
		}
	}
	for next := 0; next < len(r.Ordered); next++ {
		upper := r.Ordered[next][1]
		waiting[upper]--
		if waiting[upper] == 0 {
			r.Ordered = append(r.Ordered, leaving[upper]...)
		}
	}
	if stuck := slices.IndexFunc(pairs, func(p [2]int) bool { return waiting[p[0]] > 0 }); stuck >= 0 {
		return &EmptyError{pairs[stuck][0]} // the orderings go round in a circle
	}
	topped := map[int]int{} // the ladder that ends at a coordinate
	for _, p := range r.Ordered {
		i, found := topped[p[0]]
		delete(topped, p[0])
		if !found {
			i, r.ladders = len(r.ladders), append(r.ladders, []int{p[0]})
		}
		r.ladders[i], topped[p[1]] = append(r.ladders[i], p[1]), i
		r.Lower[p[1]] = max(r.Lower[p[1]], r.Lower[p[0]])
	}
	for _, p := range slices.Backward(r.Ordered) {
		r.Upper[p[0]] = min(r.Upper[p[0]], r.Upper[p[1]])
	}
	return nil
}

// level gives v the nearest values that never fall along a ladder, by pooling neighbours that are out of order.
func level(v []float64, ladder []int) {
	for top := 1; top < len(ladder); top++ {
		bottom, mean := top, v[ladder[top]]
		for bottom > 0 && v[ladder[bottom-1]] > mean {
			bottom--
			mean += (v[ladder[bottom]] - mean) / float64(top-bottom+1)
		}
		for _, i := range ladder[bottom : top+1] {
			v[i] = mean
		}
	}
}
