package native

// The mask registers that are free to hold comparisons.
const firstMask, lastMask = 3, 7

// useMaskRegisters spares a comparison its trip through a vector register, where only selections read it and a mask register is free.
func (b *Body) useMaskRegisters() {
	const isAVector = -1
	lastUse := make([]int, len(b.steps)) // 0 for a value that nothing needs
	for at := len(b.steps) - 1; at > 0; at-- {
		s := &b.steps[at]
		if s.op.hasResult() && lastUse[at] == 0 {
			continue
		}
		for k, arg := range s.args {
			if s.op != opSelect || k > 0 {
				lastUse[arg] = isAVector
			} else if lastUse[arg] == 0 {
				lastUse[arg] = at
			}
		}
	}
	var busyUntil [lastMask + 1]int
	for at := 1; at < len(b.steps); at++ {
		switch s := &b.steps[at]; s.op {
		case opSelect:
			if condition := &b.steps[s.args[0]]; condition.op == opSetMask {
				s.op, s.args[0], s.stream = opBlend, 0, condition.stream
			}
		case opLess, opLessEqual, opEqual, opBit:
			for mask := firstMask; mask <= lastMask && lastUse[at] > 0; mask++ {
				if busyUntil[mask] < at {
					s.op, s.imm, s.stream, busyUntil[mask] = opSetMask, int32(s.op), int32(mask), lastUse[at]
					break
				}
			}
		}
	}
}
