package simd

import (
	"fmt"
	"slices"
	"strings"
)

// recipeOps names the operations as package native does. There a mask is a vector.
var recipeOps = map[opcode]string{
	opConst: "opConstant", opAdd: "opAdd", opSub: "opSub", opMul: "opMul", opDiv: "opDiv", opSqrt: "opSqrt", opMulAdd: "opMulAdd", opNegMulAdd: "opNegMulAdd",
	opAtMost: "opAtMost", opAtLeast: "opAtLeast", opRound: "opRound", opFloor: "opFloor", opScale: "opScale", opMantissa: "opMantissa", opExponent: "opExponent",
	opAnd: "opAnd", opOr: "opOr", opXor: "opXor", opShiftLeft: "opShiftLeft", opShiftRight: "opShiftRight", opLookup: "opLookup",
	opLess: "opLess", opLessEqual: "opLessEqual", opEqual: "opEqual", opBit: "opBit", opBoth: "opAnd", opEither: "opOr", opSelect: "opSelect",
}

// Recipe returns the Go source of the steps of a function on lanes, with every branch taken. It adds the tables that those use to a list.
func (f *Func) Recipe(tables *[]*Table) string {
	f.prune()
	numbers, count := map[*register]int{}, len(f.Params)
	var steps []string
	for _, in := range f.code {
		switch in.op {
		case opArg:
			numbers[in.dst] = 1 + slices.IndexFunc(f.Params, func(p Param) bool { return p.Name == in.name })
		case opMove:
			numbers[in.dst] = numbers[in.args[0]]
		case opBranchIfNone, opLabel:
		case opReturn:
			if numbers[in.args[0]] != count {
				panic("simd: the result of " + f.Name + " is not its last step")
			}
		default:
			var args []string
			for _, r := range in.args {
				args = append(args, fmt.Sprint(numbers[r]))
			}
			imm := uint64(in.imm)
			if in.table != nil {
				if !slices.Contains(*tables, in.table) {
					*tables = append(*tables, in.table)
				}
				imm = uint64(slices.Index(*tables, in.table))
			}
			count++
			numbers[in.dst] = count
			steps = append(steps, fmt.Sprintf("{%s, [3]uint8{%s}, %#x}", recipeOps[in.op], strings.Join(args, ", "), imm))
		}
	}
	return "{" + strings.Join(steps, ", ") + "}"
}
