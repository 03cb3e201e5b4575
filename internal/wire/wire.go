// Package wire turns plain data into bytes and back, between two processes of one version.
package wire

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Encode panics if package gob cannot send a value of this type.
func Encode[T any](value T) []byte {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		panic(err)
	}
	return encoded.Bytes()
}

// Decode undoes Encode.
func Decode[T any](encoded []byte) (value T, err error) {
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value); err != nil {
		return value, fmt.Errorf("a message from another process is damaged: %w", err)
	}
	return value, nil
}
