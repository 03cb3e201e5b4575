package langevin

import (
	"fmt"
	"slices"

	"github.com/langevin/langevin/internal/engine"
)

// Method is one of the paper's three algorithms, which differ only in how they estimate the gradient.
// The zero Method leaves the choice to [Minimize].
type Method uint8

// The methods.
const (
	GLD    = Method(engine.GLD)    // Algorithm 1: all terms
	SGLD   = Method(engine.SGLD)   // Algorithm 2: a random batch
	SVRGLD = Method(engine.SVRGLD) // Algorithm 3: a random batch, against a snapshot's full gradient
)

var methodNames = []string{"auto", "gld", "sgld", "svrg-ld"}

// String returns "gld", "sgld", "svrg-ld" or "auto".
func (m Method) String() string {
	if int(m) >= len(methodNames) {
		return fmt.Sprintf("Method(%d)", m)
	}
	return methodNames[m]
}

// MarshalText returns the method's name.
func (m Method) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a method's name.
func (m *Method) UnmarshalText(text []byte) error {
	i := slices.Index(methodNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown method %q; choose gld, sgld or svrg-ld", text)
	}
	*m = Method(i)
	return nil
}
