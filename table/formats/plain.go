package formats

import (
	"math"

	"github.com/parquet-go/parquet-go"
)

// convertPage puts the values of a page of plain numbers, but for its nulls, at the start of dst.
func convertPage[T int64 | float64](dst []T, page parquet.Page) {
	dst = dst[:page.NumValues()-page.NumNulls()]
	data := page.Data()
	var indices []int32
	if dictionary := page.Dictionary(); dictionary != nil && len(dst) > 0 {
		indices, data = data.Int32(), dictionary.Page().Data()
	}
	switch kind := page.Type().Kind(); {
	case len(dst) == 0:
	case kind == parquet.Int32:
		convert(dst, data.Int32(), indices)
	case kind == parquet.Int64:
		convert(dst, data.Int64(), indices)
	case kind == parquet.Float:
		convert(dst, data.Float(), indices)
	default:
		convert(dst, data.Double(), indices)
	}
}

// convert takes the values in order if there are no indices.
func convert[T int64 | float64, From int32 | int64 | float32 | float64](dst []T, values []From, indices []int32) {
	if indices != nil {
		for i, index := range indices[:len(dst)] {
			dst[i] = T(values[index])
		}
	} else if same, isSame := any(values).([]T); isSame {
		copy(dst, same[:len(dst)])
	} else {
		for i, v := range values[:len(dst)] {
			dst[i] = T(v)
		}
	}
}

// spreadOut moves what convertPage has left at the start of some rows to its own, and makes the others NaN.
func (l leaf) spreadOut(rows []float64, page parquet.Page) {
	levels, left := page.DefinitionLevels(), len(rows)-int(page.NumNulls())
	for row := len(rows) - 1; row >= left; row-- {
		if int(levels[row]) == l.depth {
			left--
			rows[row] = rows[left]
		} else {
			rows[row] = math.NaN()
		}
	}
}
