// Package job tells whether two pieces of work belong together: a checkpoint and its resumption, or two shards.
package job

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/option"
)

// A Description gives, by name, each thing on which a result depends. A setting at its default
// is left out, so that a version with more settings describes the same job in the same way.
type Description map[string]string

// With sets a value in d, unless it is the zero of its type, and returns d.
func (d Description) With(name string, value any) Description {
	if !reflect.ValueOf(value).IsZero() {
		d[name] = fmt.Sprint(value)
	}
	return d
}

// Difference says in words how d departs from other, which belongs to whom. It is empty if they are equal.
func (d Description) Difference(other Description, whom string) string {
	all := Description{}
	maps.Copy(all, d)
	maps.Copy(all, other)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if d[name] != other[name] {
			ours, theirs := excerpts(d[name], other[name])
			differences = append(differences, fmt.Sprintf("%s is %s, but %s %s", name, ours, theirs, whom))
		}
	}
	return strings.Join(differences, "; ")
}

// excerpts quotes two values, or of long ones the place where they part.
func excerpts(a, b string) (string, string) {
	const width = 60
	first, second := []rune(a), []rune(b)
	parting := 0
	for parting < min(len(first), len(second)) && first[parting] == second[parting] {
		parting++
	}
	from := 0
	if parting >= width {
		from = parting - width/2
	}
	quote := func(value []rune) string {
		if len(value) == 0 {
			return "not set"
		}
		text := string(value[from:min(len(value), from+width)])
		if from > 0 {
			text = "…" + text
		}
		if len(value) > from+width {
			text += "…"
		}
		return fmt.Sprintf("%q", text)
	}
	return quote(first), quote(second)
}

// CheckShard returns an error if there is no such shard. A count of 0 stands for a whole job.
func CheckShard(index, count int) error {
	if index < 0 || index >= max(count, 1) || count < 0 {
		return option.Errorf("Shard", "there is no shard %d of %d; they are numbered from 0", index, count)
	}
	return nil
}
