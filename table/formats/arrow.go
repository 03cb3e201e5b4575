package formats

import (
	"encoding/base64"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
)

// Parquet has no type for durations. Arrow writes them as integers, and keeps their unit in a schema of its own.

// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs, and the number of the type Duration.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeKind = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0
	durationKind  = 18
)

var arrowUnits = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}

// durationUnits returns those of a file's columns, by name. It panics if the schema is damaged.
func durationUnits(f *parquet.File) (map[string]time.Duration, error) {
	const continuation = "\xff\xff\xff\xff"
	encoded, found := f.Lookup("ARROW:schema")
	if !found {
		return nil, nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	if string(data[:4]) == continuation {
		data = data[4:]
	}
	data = data[4:] // its length
	message := arrowTable{&flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
	units := map[string]time.Duration{}
	message.member(messageHeader).findDurations(schemaFields, f.Root(), "", units)
	return units, nil
}

type arrowTable struct{ *flatbuffers.Table }

func slotOf(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t arrowTable) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slotOf(field)))
}

func (t arrowTable) at(place flatbuffers.UOffsetT) arrowTable {
	return arrowTable{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(place)}}
}

func (t arrowTable) member(field int) arrowTable { return t.at(t.Pos + t.offset(field)) }

// findDurations goes through a list of fields, beside the columns that they describe.
func (t arrowTable) findDurations(list int, parent *parquet.Column, prefix string, units map[string]time.Duration) {
	const milliseconds = 1 // the unit unless one is given
	fields := t.offset(list)
	if fields == 0 || t.VectorLen(fields) != len(parent.Columns()) {
		return
	}
	for i, column := range parent.Columns() {
		field := t.at(t.Vector(fields) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
		if field.GetByteSlot(slotOf(fieldTypeKind), 0) == durationKind {
			units[prefix+column.Name()] = arrowUnits[field.member(fieldType).GetInt16Slot(slotOf(durationUnit), milliseconds)]
		}
		field.findDurations(fieldChildren, column, prefix+column.Name()+".", units)
	}
}
