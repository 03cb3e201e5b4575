package vm

// A call is an instruction with its operands found in one machine. On short
// blocks, looking them up each time would cost as much as the arithmetic.
type call struct {
	opcode       opcode
	width        int
	dst, a, b, c *[]float64
	s, t         *float64
	from         *instruction
}

func (m *Machine) link(code []instruction) []call {
	calls := make([]call, 0, len(code))
	for i := range code {
		in := &code[i]
		if in.repeat > 1 {
			calls = append(calls, call{opcode: firstPlane},
				call{in.opcode, 1, &m.views[0], &m.views[1], &m.views[2], &m.views[3], nil, nil, in},
				call{opcode: nextPlane, from: in})
			continue
		}
		r := m.registers
		calls = append(calls, call{in.opcode, int(in.width), &r[in.dst.at], &r[in.a.at], &r[in.b.at], &r[in.c.at],
			&m.memory[in.s.at], &m.memory[in.t.at], in})
	}
	return calls
}

// aim points a call that runs plane by plane at the current one.
func (m *Machine) aim(c *call, lanes int) {
	in, offset := c.from, m.plane*lanes
	view := func(o operand) []float64 { return m.registers[o.at][offset*int(o.step):] }
	m.views[0], m.views[1] = view(in.dst), view(in.a)
	if in.b.at != 0 {
		m.views[2], m.views[3] = view(in.b), view(in.c)
	}
	c.s, c.t = &m.memory[int(in.s.at)+m.plane*int(in.s.step)], &m.memory[int(in.t.at)+m.plane*int(in.t.step)]
}
