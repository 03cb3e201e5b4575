package fit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin"
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/store/job"
)

// Shard marks a result as one part of a job, and holds what Merge needs of it.
type Shard struct {
	langevin.Shard
	// Job may name things that all the shards must have in common, such as a digest of the data.
	// Without it, Merge compares what the results show: the model, its options, the seed, the rows and the response.
	Job map[string]string `json:"job,omitempty"`

	// Evidence is that of a search.
	Evidence langevin.Evidence `json:"evidence,omitzero"`
	// Flaws and Draws are a sampler's. Draws holds every parameter and definition of every draw of every chain, as little-endian float64s.
	Flaws []string `json:"flaws,omitempty"`
	Draws []byte   `json:"draws,omitempty"`
}

// MergeOptions are all optional.
type MergeOptions struct {
	// Partial accepts a job of which some shards are missing or were interrupted, and warns of them.
	Partial bool
	// Save is as in SampleOptions.
	Save io.Writer
}

// Merge combines the shards of one job: into the best minimum, with the chains of all counted as one search;
// into pooled draws, with diagnostics across them; or into the whole list of groups. Names says where each came from.
// Nil options work. If the draws cannot be saved, it returns that error with the result.
func Merge(names []string, shards []*Result, opts *MergeOptions) (*Result, error) {
	opts = cmp.Or(opts, new(MergeOptions))
	if err := checkShards(names, shards); err != nil {
		return nil, err
	}
	count := shards[0].Shard.Count
	shards = slices.DeleteFunc(slices.Clone(shards), func(r *Result) bool { return r.Status == langevin.Interrupted })
	slices.SortFunc(shards, func(a, b *Result) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	absence := describeAbsence(shards, count, len(names)-len(shards))
	switch {
	case len(shards) == 0:
		return nil, errors.New("there is nothing to merge yet: " + absence)
	case absence != "" && !opts.Partial:
		return nil, &MissingShardsError{absence, langevin.Shard{Index: firstAbsent(shards), Count: count}}
	case opts.Save != nil && (!shards[0].HasSampling() || shards[0].By != ""):
		return nil, option.Errorf("Save", "only shards of one sample have draws to save")
	}
	var r *Result
	var err error
	switch first := shards[0]; {
	case first.By != "":
		r, err = mergeGroups(shards)
	case first.HasSampling():
		r, err = mergeDraws(shards, opts.Save)
	default:
		r, err = mergeMinima(shards)
	}
	if r == nil {
		return nil, err
	}
	r.Shard, r.Search.Shards, r.Search.Seconds = Shard{}, len(shards), 0
	for _, shard := range shards {
		r.Search.Seconds += shard.Search.Seconds
	}
	if absence != "" {
		r.warn(MissingShards, nil, "%s", absence)
		if r.By != "" {
			r.Status = langevin.Unconfirmed
		}
	}
	return r, err
}

// MissingShardsError names the shards that Merge lacks.
type MissingShardsError struct {
	message string
	first   langevin.Shard
}

func (e *MissingShardsError) Error() string {
	return fmt.Sprintf("%s. Run the job's command again for each, as with Options.Shard %d/%d in place of auto, or use Options.Partial to merge the rest",
		e.message, e.first.Index, e.first.Count)
}

// firstAbsent returns the least index that is not among some shards, which are in order.
func firstAbsent(present []*Result) (index int) {
	for index < len(present) && present[index].Shard.Index == index {
		index++
	}
	return index
}

func checkShards(names []string, shards []*Result) error {
	if len(shards) == 0 || len(names) != len(shards) {
		return errors.New("a merge needs at least one result, and a name for each")
	}
	seen := map[int]string{}
	for i, r := range shards {
		if !r.IsShard() {
			return fmt.Errorf("%s is not a shard, but the result of a whole job", names[i])
		}
		if difference := r.job().Difference(shards[0].job(), "in "+names[0]); difference != "" {
			return fmt.Errorf("%s is a shard of another job: %s", names[i], difference)
		}
		if earlier, repeated := seen[r.Shard.Index]; repeated {
			return fmt.Errorf("%s repeats shard %d, which %s holds", names[i], r.Shard.Index, earlier)
		}
		seen[r.Shard.Index] = names[i]
	}
	return nil
}

// job is what the caller says of a shard's job or, failing that, what the result shows.
func (r *Result) job() job.Description {
	d := job.Description{}.With("the number of shards", r.Shard.Count)
	maps.Copy(d, r.Shard.Job)
	if r.Shard.Job != nil {
		return d
	}
	setup := r.Options
	setup.Scale = 0 // an estimate may differ in its last digits
	d.With("the model", r.Model).With("the setup", setup).With("the column of groups", r.By)
	if r.By == "" {
		d.With("the command", r.Command).With("the number of rows", r.Rows).With("the seed", r.Search.Seed).With("beta", r.Search.Beta)
		d.With("the response", r.Schema.Response)
	}
	return d
}

// describeAbsence names the shards that are not among those present, which are in order.
func describeAbsence(present []*Result, count, interrupted int) string {
	var runs []string
	next := 0
	gap := func(end int) {
		if end == next+1 {
			runs = append(runs, fmt.Sprint(next))
		} else if end > next {
			runs = append(runs, fmt.Sprintf("%d-%d", next, end-1))
		}
		next = end + 1
	}
	for _, r := range present {
		gap(r.Shard.Index)
	}
	gap(count)
	if runs == nil {
		return ""
	}
	absent, state := count-len(present), "missing"
	if interrupted == absent {
		state = "unfinished"
	} else if interrupted > 0 {
		state = "missing or unfinished"
	}
	return fmt.Sprintf("of the %d shards, %s %s %s %s", count, pick(absent, "shard", "shards"), strings.Join(runs, ","), pick(absent, "is", "are"), state)
}

// pooledWith returns a copy of r that counts the work of all the shards, once it has checked that they have its parameters.
func (r Result) pooledWith(shards []*Result) (*Result, error) {
	r.Warnings = slices.Clone(r.Warnings)
	s := &r.Search
	s.Chains, s.Steps, s.GradientEvaluations, s.Ends = 0, 0, 0, nil
	sameName := func(a, b Parameter) bool { return a.Name == b.Name }
	for _, shard := range shards {
		if shard.By != "" || !slices.EqualFunc(shard.Parameters, r.Parameters, sameName) || !slices.EqualFunc(shard.Definitions, r.Definitions, sameName) {
			return nil, fmt.Errorf("shard %d has other parameters than shard %d", shard.Shard.Index, r.Shard.Index)
		}
		s.add(shard.Search)
		s.Ends = append(s.Ends, shard.Search.Ends[:min(len(shard.Search.Ends), mostEnds-len(s.Ends))]...)
	}
	return &r, nil
}

func mergeMinima(shards []*Result) (*Result, error) {
	if shards[0].Command == "run" {
		return slices.MinFunc(shards, func(a, b *Result) int { return cmp.Compare(a.Objective, b.Objective) }).pooledWith(shards)
	}
	var evidence []langevin.Evidence
	for _, shard := range shards {
		// A search that is cut short by time can settle on another scale.
		if scale, first := shard.Options.Scale, shards[0].Options.Scale; math.Abs(scale-first) > 1e-3*first {
			return nil, fmt.Errorf("shards %d and %d estimated the scales %.4g and %.4g for the loss, so their minima cannot be compared; give all one scale",
				shards[0].Shard.Index, shard.Shard.Index, first, scale)
		}
		if shard.Shard.Evidence == (langevin.Evidence{}) {
			return nil, damagedShard(shard)
		}
		evidence = append(evidence, shard.Shard.Evidence)
	}
	pooled, best := langevin.Pool(evidence[0], evidence[1:]...)
	r, err := shards[best].pooledWith(shards)
	if err != nil {
		return nil, err
	}
	r.Status, r.Search.Agreeing = langevin.Unconfirmed, pooled.Agreeing
	if pooled.Confirms() {
		r.Status = langevin.Confirmed
	}
	r.adoptRivals(shards, pooled)
	return r, nil
}

// adoptRivals adds the minima that other shards found, where they fit about as well as the best.
func (r *Result) adoptRivals(shards []*Result, best langevin.Evidence) {
	const most = 3
	var others []Rival
	for _, shard := range shards {
		own := Rival{Objective: shard.Objective}
		for _, p := range shard.Parameters {
			own.Values = append(own.Values, p.Value)
		}
		if !shard.Shard.Evidence.Unbounded {
			others = append(append(others, own), shard.Rivals...)
		}
	}
	slices.SortStableFunc(others, func(a, b Rival) int { return cmp.Compare(a.Objective, b.Objective) })
	r.Rivals = slices.Clone(r.Rivals)
	for _, other := range others {
		same := func(known Rival) bool { return math.Abs(float64(known.Objective-other.Objective)) <= best.Tolerance }
		if len(r.Rivals) < most && float64(other.Objective) <= best.F+best.Margin && !same(Rival{Objective: r.Objective}) && !slices.ContainsFunc(r.Rivals, same) {
			r.addRival(other)
		}
	}
}

func damagedShard(r *Result) error { return fmt.Errorf("%w in shard %d", ErrDamaged, r.Shard.Index) }

func mergeGroups(shards []*Result) (*Result, error) {
	var groups []*Result
	// The groups were dealt to the shards in turn.
	for round, dealt := 0, true; dealt; round++ {
		dealt = false
		for _, shard := range shards {
			if round < shard.GroupCount() {
				groups, dealt = append(groups, shard.GroupAt(round)), true
			}
		}
	}
	return shards[0].withGroups(groups)
}

// withGroups returns a copy of r that has other groups, of which some must have an answer.
func (r Result) withGroups(groups []*Result) (*Result, error) {
	r.Warnings = slices.Clone(r.Warnings)
	r.compact, r.Groups = nil, append([]*Result{}, groups...)
	r.gather()
	if r.representative() == &r {
		if groups == nil {
			return nil, errors.New("these shards hold no groups")
		}
		return nil, fmt.Errorf("in the group %s: %s", groups[0].Group, groups[0].Error)
	}
	return &r, nil
}
