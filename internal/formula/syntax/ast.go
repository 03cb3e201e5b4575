// Package syntax parses the model language into statements.
package syntax

// Span is a range of bytes in the source.
type Span struct{ From, To int }

// Where returns the span itself, so that embedding one gives a node its place.
func (s Span) Where() Span { return s }

// Expr is an expression.
type Expr interface{ Where() Span }

type (
	// Number is a numeric literal.
	Number struct {
		Span
		Value float64
	}
	// Imaginary is such a literal, as in 2i.
	Imaginary struct {
		Span
		Value float64
	}
	// Named is an argument such as by=site.
	Named struct {
		Span
		Name  *Name
		Value Expr
	}
	// Text is a quoted literal.
	Text struct {
		Span
		Value string
	}
	// Name is a column, a definition, a counter or a parameter.
	Name struct {
		Span
		Text string
	}
	// Column is a column given by its quoted header or, if Position is not 0, by its place from 1.
	Column struct {
		Span
		Header   string
		Position int
	}
	// Unary is a negation, arithmetic or logical.
	Unary struct {
		Span
		Op Operator
		X  Expr
	}
	// Binary is an arithmetic or logical operation.
	Binary struct {
		Span
		Op   Operator
		X, Y Expr
	}
	// Comparison is a chain such as 0 < p < 1, with one more operand than operators.
	Comparison struct {
		Span
		Ops      []Operator
		Operands []Expr
	}
	// Call applies a function or names a distribution.
	Call struct {
		Span
		Func *Name
		Args []Expr
	}
	// Member is one member of a family, such as u[s,k].
	Member struct {
		Span
		Family  *Name
		Indices []Expr
	}
	// Tuple is a list in brackets, such as the left side of a joint distribution.
	Tuple struct {
		Span
		Items []Expr
	}
	// Range is the argument First..Last or, with a Counter, k=First..Last.
	Range struct {
		Span
		Counter     *Name
		First, Last Expr
	}
)

// Operator is an operator of the language.
type Operator uint8

// The operators.
const (
	Plus Operator = iota + 1
	Minus
	Times
	Over
	Power
	Less
	LessEqual
	Greater
	GreaterEqual
	Equal
	NotEqual
	And
	Or
	Not
)

// Statement is a Relation, a Definition, a bound (a Comparison) or a bare expression.
type Statement = Expr

type (
	// Relation is Left ~ Right.
	Relation struct {
		Span
		Left, Right Expr
	}
	// Definition gives a body to a Name, a Member or a Call whose arguments are names.
	Definition struct {
		Span
		Target, Body Expr
	}
)

// Children returns the expressions directly inside e.
func Children(e Expr) []Expr {
	switch e := e.(type) {
	case *Unary:
		return []Expr{e.X}
	case *Binary:
		return []Expr{e.X, e.Y}
	case *Comparison:
		return e.Operands
	case *Call:
		return e.Args
	case *Member:
		return e.Indices
	case *Tuple:
		return e.Items
	case *Reading:
		if m, ok := e.State.(*Member); ok {
			return append([]Expr{e.Time}, m.Indices...)
		}
		return []Expr{e.Time}
	case *Rate:
		return []Expr{e.Body}
	case *Change:
		return []Expr{e.Time, e.Body}
	case *Named:
		return []Expr{e.Value}
	case *Range:
		return []Expr{e.First, e.Last}
	case *Relation:
		return []Expr{e.Left, e.Right}
	case *Definition:
		return []Expr{e.Body}
	}
	return nil
}

// Walk calls visit on e and on everything inside it, outermost first.
func Walk(e Expr, visit func(Expr)) {
	visit(e)
	for _, child := range Children(e) {
		Walk(child, visit)
	}
}

// IsCondition reports whether e is a comparison, or is made with and, or or not.
func IsCondition(e Expr) bool {
	switch e := e.(type) {
	case *Comparison:
		return true
	case *Binary:
		return e.Op == And || e.Op == Or
	case *Unary:
		return e.Op == Not
	}
	return false
}
