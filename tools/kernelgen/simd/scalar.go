package simd

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// goForms spells operations in Go. The conversion of a product keeps the
// compiler from fusing it with a sum.
var goForms = map[opcode]string{
	opMove: "%s", opAdd: "%s + %s", opSub: "%s - %s", opMul: "float64(%s * %s)", opDiv: "%s / %s",
	opMulAdd: "math.FMA(%s, %s, %s)", opNegMulAdd: "math.FMA(-(%s), %s, %s)", opSqrt: "math.Sqrt(%s)",
	opAtMost: "min(%s, %s)", opAtLeast: "max(%s, %s)", opRound: "math.RoundToEven(%s)", opFloor: "math.Floor(%s)",
	opAnd: "fromBits(toBits(%s) & toBits(%s))", opOr: "fromBits(toBits(%s) | toBits(%s))",
	opXor: "fromBits(toBits(%s) ^ toBits(%s))", opBit: "toBits(%s)&toBits(%s) != 0",
	opShiftLeft: "fromBits(toBits(%s) << %d)", opShiftRight: "fromBits(toBits(%s) >> %d)",
	opLess: "%s < %s", opLessEqual: "%s <= %s", opEqual: "%s == %s",
	opBoth: "%s && %s", opEither: "%s || %s", opSelect: "choose(%s, %s, %s)",
}

const goHelpers = `func toBits(x float64) uint64   { return math.Float64bits(x) }
func fromBits(b uint64) float64 { return math.Float64frombits(b) }

func choose(c bool, yes, no float64) float64 {
	if c {
		return yes
	}
	return no
}
`

// ScalarGo returns Go source for functions of float64 parameters built for the
// Go target, followed by the tables and the helpers that they use.
func ScalarGo(funcs []*Func) string {
	var b strings.Builder
	var tables []*Table
	for _, f := range funcs {
		f.prune()
		fmt.Fprintf(&b, "func %s%s {\n%s}\n\n", f.Name, f.Signature(), f.goBody())
		for _, in := range f.code {
			if in.table != nil && !slices.Contains(tables, in.table) {
				tables = append(tables, in.table)
			}
		}
	}
	for _, t := range tables {
		fmt.Fprintf(&b, "var %s = [16]float64{\n", t.Name)
		for _, v := range t.Values {
			fmt.Fprintf(&b, "%v,\n", v)
		}
		b.WriteString("}\n\n")
	}
	return b.String() + goHelpers
}

func (f *Func) goBody() string {
	var b strings.Builder
	names := map[*register]string{}
	variables := 0
	for _, in := range f.code {
		var args []any
		for _, r := range in.args {
			args = append(args, names[r])
		}
		form := goForms[in.op]
		switch in.op {
		case opArg:
			names[in.dst] = in.name
			continue
		case opConst:
			names[in.dst] = goLiteral(uint64(in.imm))
			continue
		case opBranchIfNone:
			fmt.Fprintf(&b, "if %s {\n", args...)
			continue
		case opLabel:
			b.WriteString("}\n")
			continue
		case opReturn:
			fmt.Fprintf(&b, "return %s"+strings.Repeat(", %s", len(args)-1)+"\n", args...)
			continue
		case opLookup:
			form = in.table.Name + "[toBits(%s)&15]"
		case opShiftLeft, opShiftRight:
			args = append(args, in.imm)
		}
		assign := "="
		if names[in.dst] == "" {
			variables++
			names[in.dst], assign = fmt.Sprint("v", variables), ":="
		}
		fmt.Fprintln(&b, names[in.dst], assign, fmt.Sprintf(form, args...))
	}
	return b.String()
}

func goLiteral(bits uint64) string {
	x := math.Float64frombits(bits)
	if a := math.Abs(x); bits == 0 || 0x1p-1022 <= a && a <= math.MaxFloat64 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return fmt.Sprintf("fromBits(%#x)", bits)
}
