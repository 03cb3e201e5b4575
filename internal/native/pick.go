package native

import "unsafe"

// A Table lies row by row, from the place at which a stream is aimed.
type Table struct{ Stream, Columns int }

// ListPadding is how many entries past its end a list of rows is read. They must be rows too.
const ListPadding = 7

// PickFrom sets the table of the routines that follow.
func (a *Assembler) PickFrom(t Table) { a.picked = t }

// Pick returns a column of the table, in the rows that a stream lists.
func (b *Body) Pick(list, column int) Bundle {
	values := b.newBundle(b.width)
	for i := range values {
		values[i] = b.emit(step{op: opPick, stream: int32(list), imm: int32(i * b.slotSize()), offset: int32(8 * column)})
	}
	return values
}

// Hint starts to bring into the cache the rows that a stream lists, but for a last few. That list needs no padding.
func (b *Body) Hint(list int) {
	const lineCells = 8
	if b.tail != 0 {
		return
	}
	columns := b.picked.Columns
	reach := columns - 1
	if lineCells%columns != 0 && columns%lineCells != 0 { // a row may start in the middle of a line, and end in the next
		reach += lineCells - 1
	}
	for i := range b.width {
		for column := 0; column <= reach; column += lineCells {
			b.emit(step{op: opHint, stream: int32(list), imm: int32(i * b.slotSize()), offset: int32(8 * min(column, columns-1))})
		}
	}
}

// AimList is Aim for a list of rows, which nothing checks.
func (f *Frame) AimList(stream int, rows []int) {
	f.ends[stream] = uintptr(unsafe.Pointer(unsafe.SliceData(rows))) + 8*uintptr(len(rows))
}
