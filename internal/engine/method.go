package engine

import (
	"fmt"
	"slices"
)

// Method is one of the paper's three algorithms, or 0 for the search's choice.
type Method uint8

// The methods.
const (
	GLD Method = iota + 1
	SGLD
	SVRGLD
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
