package model

import "github.com/langevin/langevin/internal/formula/syntax"

// Error is a mistake in a model or a condition. Its field Message says what is wrong,
// and Source[Span.From:Span.To] is the text at fault.
type Error = syntax.Error
