package anatomy

import "slices"

// feeds reports whether a shear of sources is also one of their members: every row has a member of the one that
// moves, which no other source stands for, and the rows of each such member agree on that of the factor.
func (m *Grouped) feeds(source int, by factor) bool {
	data := m.pooled.Module.Data
	isOwn := make([]bool, len(m.sourceOf))
	for _, slot := range m.slots[source] {
		isOwn[slot] = true
	}
	for other, slots := range m.slots {
		if other != source && slices.ContainsFunc(slots, func(slot int) bool { return isOwn[slot] }) {
			return false
		}
	}
	members := m.sources[source].Members(data.Indices, data.Len)
	if slices.Contains(members, -1) || slices.ContainsFunc(m.slots[source], m.bounds.Limits) {
		return false
	}
	if by == one {
		return true
	}
	for row, feeder := range m.sources[by.slot].Members(data.Indices, data.Len) {
		if feeder < 0 || int(feeder) != m.feeder(int(members[row]), by.slot) {
			return false
		}
	}
	return true
}

// feeder returns the member of a source in the first row that has a parameter.
func (m *Grouped) feeder(slot, source int) int {
	return m.sources[source].Slot(m.pooled.Module.Data.Indices, max(m.groupOf(slot), 0))
}

// liftCoordinates returns those of the model's own parameters, given those of its sources.
func (m *Grouped) liftCoordinates(pooled *coordinates) *coordinates {
	lifted := &coordinates{frames: pooled.frames}
	for _, f := range lifted.frames {
		for j, source := range f.slots {
			f.slots[j] = m.slots[source][0]
		}
	}
	for _, s := range pooled.shears {
		for _, slot := range m.slots[s.to] {
			member := shear{slot, s.amount, s.by, noSlot}
			if s.by != one {
				member.by.slot = m.feeder(slot, s.by.slot)
			}
			if s.cosine != noSlot {
				member.cosine = m.slots[s.cosine][0]
			}
			lifted.shears = append(lifted.shears, member)
		}
	}
	return lifted
}
