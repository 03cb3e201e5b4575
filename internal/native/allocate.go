package native

import "math"

// A location is a register, or else so many bytes into the frame or the pool.
type location struct {
	area   area
	number int32
}

type area uint8

const (
	nowhere area = iota
	inRegister
	inFrame
	inPool
)

func register(number int) location { return location{inRegister, int32(number)} }

// rules are what an architecture asks of the allocator. Each set of operands has a bit for each.
type rules struct {
	registers int
	// inMemory has the operands of which one may stay there, and kept those whose register the result must not take.
	inMemory, kept *[opCount]uint8
}

const never = math.MaxInt32

// An allocator gives values registers in one pass. When none is free, it spills the value that is next needed last.
type allocator struct {
	*Body
	rules
	holders  [32]Value
	values   []valueState
	nextUses [][3]int32 // of each step's operands, after that step
	vacant   []int32    // slots
}

type valueState struct {
	now, home location
	nextUse   int32
	isSpilled bool
}

// assemble encodes the steps that have an effect, and those that they need.
func (b *Body) assemble() {
	if b.target == avx512 && !b.narrow {
		b.useMaskRegisters()
	}
	a := allocator{Body: b, rules: b.encoder.rules(b.narrow), values: make([]valueState, len(b.steps)), nextUses: make([][3]int32, len(b.steps))}
	for v := range a.values {
		a.values[v].nextUse = never
	}
	isLive := func(v int) bool { return !b.steps[v].op.hasResult() || a.values[v].nextUse != never }
	for at := len(b.steps) - 1; at > 0; at-- {
		if !isLive(at) {
			continue
		}
		for k, arg := range b.steps[at].args {
			a.nextUses[at][k] = a.values[arg].nextUse
		}
		for _, arg := range b.steps[at].args {
			a.values[arg].nextUse = int32(at)
		}
	}
	for at := 1; at < len(b.steps); at++ {
		switch s := &b.steps[at]; {
		case !isLive(at):
		case s.op == opConstant:
			a.values[at].home = location{inPool, s.imm}
		case s.op == opFramed:
			a.values[at].home = location{inFrame, s.imm}
		default:
			a.encode(Value(at))
		}
	}
}

func (a *allocator) encode(v Value) {
	s := &a.steps[v]
	var args [3]location
	mayStay := a.inMemory[s.op]
	for k := len(s.args) - 1; k >= 0; k-- {
		arg := s.args[k]
		if state := &a.values[arg]; arg != 0 && state.now.area == nowhere {
			if mayStay&(1<<k) != 0 {
				args[k], mayStay = state.home, 0
				continue
			}
			a.encoder.move(a.narrow, a.claim(arg), state.home)
		}
		args[k] = a.values[arg].now
	}
	dst := -1
	if s.op.hasResult() {
		dst = a.resultOf(v, args)
	}
	a.encoder.instruction(s, a.narrow, dst, args)
	for k, arg := range s.args {
		if arg != 0 {
			a.pass(arg, a.nextUses[v][k])
		}
	}
}

// resultOf prefers the register of an operand that is not needed again.
func (a *allocator) resultOf(v Value, args [3]location) int {
	s := &a.steps[v]
	for k := len(s.args) - 1; k >= 0; k-- {
		if args[k].area == inRegister && a.nextUses[v][k] == never && a.kept[s.op]&(1<<k) == 0 {
			a.values[s.args[k]].now, a.values[v].now, a.holders[args[k].number] = location{}, args[k], v
			return int(args[k].number)
		}
	}
	return int(a.claim(v).number)
}

// claim never takes the register of an operand of the step in hand, since none is needed sooner.
func (a *allocator) claim(v Value) location {
	chosen, latest := 0, int32(-1)
	for number, holder := range a.holders[:a.registers] {
		if holder == 0 {
			chosen = number
			break
		}
		if next := a.values[holder].nextUse; next > latest {
			chosen, latest = number, next
		}
	}
	if holder := a.holders[chosen]; holder != 0 {
		a.spill(&a.values[holder])
	}
	a.holders[chosen], a.values[v].now = v, register(chosen)
	return register(chosen)
}

func (a *allocator) spill(state *valueState) {
	if state.home.area == nowhere {
		if len(a.vacant) == 0 {
			a.vacant = append(a.vacant, a.newSlot())
		}
		last := len(a.vacant) - 1
		state.home, state.isSpilled, a.vacant = location{inFrame, a.vacant[last]}, true, a.vacant[:last]
		a.encoder.move(a.narrow, state.home, state.now)
	}
	state.now = location{}
}

// pass notes a use of v, and frees what it holds after the last.
func (a *allocator) pass(v Value, nextUse int32) {
	state := &a.values[v]
	state.nextUse = nextUse
	if nextUse != never {
		return
	}
	if state.now.area == inRegister {
		a.holders[state.now.number], state.now = 0, location{}
	}
	if state.isSpilled {
		a.vacant, state.isSpilled = append(a.vacant, state.home.number), false
	}
}
