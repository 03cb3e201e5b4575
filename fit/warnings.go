package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/langevin/langevin/model"
	"github.com/langevin/langevin/table"
)

func (r *Result) warn(code Code, names []string, format string, args ...any) {
	r.Warnings = append(r.Warnings, Warning{code, fmt.Sprintf(format, args...), names})
}

func (r *Result) warns(code Code) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Code == code })
}

// list joins words as prose does, and cuts a long list short.
func list(words []string) string {
	const most = 8
	switch last := len(words) - 1; {
	case last < 1:
		return strings.Join(words, "")
	case last >= most:
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most-2], ", "), last+3-most)
	default:
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
}

func pick(count int, one, many string) string {
	if count == 1 {
		return one
	}
	return many
}

func lines(numbers []int) string {
	words := slices.Compact(convert(numbers, strconv.Itoa)) // a line of a grid holds many rows
	return pick(len(words), "line ", "lines ") + list(words)
}

func (r *Result) warnOfInput(p *model.Problem) {
	r.warnOfDropped(p.DroppedCount(), p.Dropped())
	r.warnOfFile(p)
}

// places names so many rows, of which it is given all or the first.
func places(count int, first []table.Place) string {
	const shown = 6
	prefix, words := "", convert(first, table.Place.String)
	if first[0].File == "" {
		words = convert(first, func(p table.Place) string { return strconv.Itoa(p.Line) })
		prefix = pick(len(slices.Compact(slices.Clone(words))), "line ", "lines ")
	}
	if count > len(first) {
		return fmt.Sprintf("%s%s and %d more", prefix, strings.Join(words[:shown], ", "), count-shown)
	}
	return prefix + list(slices.Compact(words))
}

func (r *Result) warnOfDropped(count int, dropped []table.Place) {
	if count == 0 {
		return
	}
	where := places(count, dropped)
	r.warn(RowsDropped, nil, "%d %s left out for a missing value (%s)", count, pick(count, "row was", "rows were"), where)
}

// warnOfFile tells what would hold for any of its rows.
func (r *Result) warnOfFile(p *model.Problem) {
	t := p.Table()
	if t != nil {
		r.Skipped = t.Skipped()
	}
	if t != nil && t.Summaries() != nil {
		count := len(t.Summaries())
		r.warn(RowsDropped, nil, "%d %s left out as statistics of the others (%s)", count, pick(count, "row was", "rows were"), lines(t.Summaries()))
	}
	for _, pair := range p.Misspelt() {
		r.warn(Misspelt, pair[:1], "%s was read as a parameter, but is spelt almost like the unused column %s", pair[0], model.Quote(pair[1]))
	}
}

func (r *Result) names(slots []int) (names []string) {
	for _, slot := range slots {
		names = append(names, r.Parameters[slot].Name)
	}
	return names
}

// warn puts what the search found out into words.
func (s *solution) warn(ctx context.Context, r *Result) {
	collapsed := slices.ContainsFunc(s.Unbounded, func(slot int) bool { return slices.Contains(s.Collapsed, slot) })
	if names := r.names(s.Collapsed); names != nil {
		outcome := "The values shown are the best minimum away from there"
		if collapsed {
			outcome = "No minimum was found away from there, so the values shown mean little"
		}
		s.warnOfPole(r, names, outcome)
	}
	if names := r.names(s.Unbounded); names != nil && !collapsed {
		if advice := s.shiftThatHelps(ctx); advice != "" {
			r.warn(Unrepresentable, names, "the best fit needs a value of %s outside the range of float64, so the values shown are not it; %s", list(names), advice)
		} else {
			r.warn(Unbounded, names, "%s %s no best value: the objective goes on falling as %s on, to infinity or to a pole, so the values shown are only a point on the way%s. "+
				"Add a bound, or write the limiting model", list(names), pick(len(names), "has", "have"), pick(len(names), "it runs", "they run"), s.onlyCombination(r, s.Unbounded))
		}
	}
	if s.Unrepresentable {
		r.warn(Unrepresentable, nil, "the best fit needs more digits than float64 has, so the values shown do not reproduce it; %s",
			cmp.Or(s.shiftThatHelps(ctx), "measure the data from an origin among them"))
		return
	}
	if names := r.names(s.AtLimit); names != nil {
		r.warn(AtLimit, names, "the search ended where the objective overflows, underflows or is lost in rounding as %s %s, so the minimum may lie beyond, "+
			"and the values shown may not be it. Write the model in a form that stays finite, such as in logarithms, or add a bound", list(names), pick(len(names), "changes", "change"))
	}
	if names := r.names(s.Undetermined); names != nil {
		r.warn(Undetermined, names, "%s %s not determined: other values do exactly as well%s%s. Fix one with =, or remove it from the model",
			list(names), pick(len(names), "is", "are"), pick(len(names), "", " if they change together"), s.onlyCombination(r, s.Undetermined))
	}
	if count := s.Evidence.Level; count > 1 {
		r.warn(LevelMinima, nil, "%d chains ended level with each other within the noise, but at different points. Countless minima predict about equally well, so a longer "+
			"search would gain little, and single parameters mean little. For error bars on predictions, use sample", count)
	}
	if s.Evidence.Sampled {
		r.warn(Sampled, nil, "the search saw a sample of the rows, and some part of the model is too faint, too abrupt or too rare to be placed by that. The values were "+
			"polished on all the rows, but a better minimum may lie elsewhere. Remove any term that the data do not need, or give a start for every parameter")
	}
	r.warnOfBounds(slices.DeleteFunc(slices.Clone(s.AtBound), func(slot int) bool { return !s.isHeld(slot) }))
	s.warnOfEdge(r)
	s.warnOfEffects(r)
	for _, other := range s.Others {
		if r.HasStatistics() || other.F <= s.F+s.Evidence.Tolerance {
			r.addRival(Rival{Number(other.F), numbers(other.X)})
		}
	}
	if !r.HasStatistics() {
		return
	}
	switch {
	case r.HasErrors() || s.Unbounded != nil || s.AtLimit != nil || r.warns(LevelMinima):
	case r.DOF <= 0:
		r.warn(NoErrors, nil, "there are no standard errors, since %d %s no degrees of freedom", r.Rows, pick(r.Rows, "row leaves", "rows leave"))
	default:
		r.warn(NoErrors, nil, "there are no standard errors: the search was cut short, or the model has no curvature at its minimum, or over 400 parameters that do not fall into groups")
	}
	r.warnOfMisfit(s.goodnessDOF(&r.Statistics), s.sparseness)
	s.checkResiduals(r)
}

func (r *Result) warnOfBounds(slots []int) {
	if names := r.names(slots); names != nil {
		r.warn(AtBound, names, "%s %s on a bound, where there is no standard error; those of the rest take %s as fixed",
			list(names), pick(len(names), "lies", "lie"), pick(len(names), "it", "them"))
	}
}
