package lower

import (
	"math"
	"slices"
	"strconv"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// mostByLabel is how many members may have a prior that uses columns, since each is then written out.
const mostByLabel = 5000

// isPrior reports whether the left side of a distribution has no column, other than as the index of a family.
func (l *lowerer) isPrior(s syntax.Statement) bool {
	r, ok := s.(*syntax.Relation)
	if !ok || !l.mentionsDistribution(r.Right, nil) {
		return false
	}
	return !slices.ContainsFunc(itemsOf(r.Left), func(e syntax.Expr) bool {
		m, isMember := e.(*syntax.Member)
		return (!isMember || l.rules[m.Family.Text] != nil) && l.mentionsColumn(e, nil)
	})
}

func itemsOf(e syntax.Expr) []syntax.Expr {
	if tuple, ok := e.(*syntax.Tuple); ok {
		return tuple.Items
	}
	return []syntax.Expr{e}
}

// prior returns the log density of such a left side. That side is left out of the survey, so a name
// which appears nowhere else is found unknown; unless the model is nothing but priors.
func (l *lowerer) prior(r *syntax.Relation) graph.ID {
	byLabel := l.mentionsColumn(r.Right, nil)
	if byLabel && !l.mentionsColumn(r.Left, nil) {
		syntax.Fail(r.Left.Where(), "%s is not a column, and a prior can use columns only for a member such as u[site]%s", l.spelling(r.Left), l.header.hint(l.spelling(r.Left)))
	}
	if l.surveying && l.table == nil && !slices.ContainsFunc(l.terms, func(s syntax.Statement) bool { return !l.isPrior(s) }) {
		l.values(itemsOf(r.Left), nil)
	}
	body := func(left syntax.Expr, in *scope) graph.ID {
		if stated, at := l.expand(r.Right, nil); l.distributionOf(stated) != nil && l.distributionOf(stated).joint != nil {
			return l.distributionOf(stated).joint(l, left, stated.(*syntax.Call), at)
		}
		if l.surveying {
			return l.ask(densityOf(l.g.Param(0)), r.Right, nil)
		}
		if _, f := l.wholeFamily(left, in); f == nil {
			return l.priorOf(l.value(left, in), r.Right)
		}
		return l.overFamily(graph.Add, left, in, func(in *scope) graph.ID { return l.priorOf(l.value(left, in), r.Right) })
	}
	if l.surveying || !l.mentionsColumn(r.Left, nil) {
		return body(r.Left, nil)
	}
	if whole := l.asFamilies(r.Left); whole != nil && !byLabel {
		return body(whole, nil)
	}
	return l.overLabels(r.Left, func() graph.ID { return body(r.Left, nil) })
}

// asFamilies respells members such as u[site] as their whole families, or returns nil if those have other members too.
func (l *lowerer) asFamilies(left syntax.Expr) syntax.Expr {
	var names []syntax.Expr
	for _, item := range itemsOf(left) {
		m, ok := item.(*syntax.Member)
		if !ok {
			return nil
		}
		f := l.known(m.Family)
		l.checkRank(f, m.Span, len(m.Indices))
		a := l.address(f, l.indices(m.Indices, false, nil))
		if a.rows == nil || len(distinct(a.rows, f.size)) != len(f.positions) {
			return nil
		}
		names = append(names, m.Family)
	}
	if _, isTuple := left.(*syntax.Tuple); isTuple {
		return &syntax.Tuple{Span: left.Where(), Items: names}
	}
	return names[0]
}

// overLabels adds up body with the rows pinned to each set of the labels that index a left side.
func (l *lowerer) overLabels(left syntax.Expr, body func() graph.ID) graph.ID {
	var columns []*labelColumn
	for _, place := range l.columnsOf(left, l.header).Labels {
		columns = append(columns, l.labelColumn(place, left.Where()))
	}
	sum, seen := l.g.Const(0), map[string]bool{}
	for row := range l.Data.Len {
		key, labels := "", map[*labelColumn]string{}
		for _, column := range columns {
			key, labels[column] = key+" "+strconv.Itoa(int(column.Codes[row])), column.Levels[column.Codes[row]]
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		if len(seen) > mostByLabel {
			syntax.Fail(left.Where(), "a prior that uses columns can have up to %d members; for more, add the columns' effect to the member where it is used", mostByLabel)
		}
		restore := l.pin(labels, left.Where())
		sum = l.g.Add(sum, body())
		restore()
	}
	return sum
}

// priorOf returns the log density of y. Bounds on it renormalise a distribution that has parameters.
func (l *lowerer) priorOf(y graph.ID, right syntax.Expr) graph.ID {
	g, q := algebra{l.g}, densityOf(y)
	density, slots := l.ask(q, right, nil), l.standing(y)
	if slots == nil {
		return density
	}
	if !l.mentions(right, nil, l.isParameter) {
		l.noteNonCentred(slots, right)
		return density
	}
	l.out.Governed = append(l.out.Governed, slots...)
	stated, in := l.expand(right, nil)
	if d := l.distributionOf(stated); d != nil && d.gaussian {
		args := l.values(stated.(*syntax.Call).Args, in)
		l.noteLevel(Level{Members: slots, Location: args[0], Scale: args[1], Logarithmic: d.logScale})
	}
	if l.limits == nil {
		return density
	}
	kept := g.intersect(g.above(l.limitOf(y, slots, l.limits.Lower), true), g.below(l.limitOf(y, slots, l.limits.Upper), true))
	if g.Is(kept.low, math.Inf(-1)) && g.Is(kept.high, math.Inf(1)) {
		return density
	}
	if mass := attempt(func() graph.ID { return l.ask(q.about(kept), right, nil) }); mass != graph.None && g.At(mass).Varies {
		return g.Sub(density, mass)
	}
	return density
}

func (l *lowerer) isParameter(e syntax.Expr, _ *scope) bool {
	if m, ok := e.(*syntax.Member); ok {
		e = m.Family
	}
	name, ok := e.(*syntax.Name)
	return ok && l.families[name.Text] != nil
}

// limitOf returns one side of the bounds of y, which is some parameters.
func (l *lowerer) limitOf(y graph.ID, slots []int, side []float64) graph.ID {
	var values []float64
	for _, slot := range slots {
		values = append(values, side[slot])
	}
	if n := l.g.At(y); slices.Min(values) < slices.Max(values) && n.Size == len(slots) {
		return l.g.Vector(values, n.Axes)
	}
	return l.g.Const(values[0])
}

// multiNormal is the prior of members that are correlated with their fellows in other families. It makes a parameter for each pair.
func (l *lowerer) multiNormal(left syntax.Expr, call *syntax.Call, in *scope) graph.ID {
	g, items := algebra{l.g}, itemsOf(left)
	means, scales := l.listOf(call.Args[0], in), l.listOf(call.Args[1], in)
	for i, list := range [...][]graph.ID{means, scales} {
		if len(list) != len(items) || len(items) < 2 {
			syntax.Fail(call.Args[i].Where(), "multi_normal needs a mean and a scale for each of two or more members, as in (a[g], b[g]) ~ multi_normal((ma, mb), (sa, sb))")
		}
	}
	root, isDefinite := g.cholesky(l.correlations(items))
	if l.surveying {
		return g.Param(0)
	}
	for _, scale := range scales {
		l.keepWithin(scale, 0, math.Inf(1))
		l.noteSpread(scale)
	}
	return l.overFellows(items, func(members []graph.ID) graph.ID {
		density := g.Const(-float64(len(members)) / 2 * math.Log(2*math.Pi))
		var scores []graph.ID
		for i, member := range members {
			l.noteLevel(Level{Members: l.standing(member), Location: means[i], Scale: scales[i]})
			score := g.Div(g.Sub(g.standardise(member, means[i], scales[i]), g.InnerProduct(root[i][:i], scores)), root[i][i])
			scores = append(scores, score)
			density = g.sum(density, g.Scale(-0.5, g.Square(score)), g.Neg(g.log(scales[i])), g.Neg(g.log(root[i][i])))
		}
		return g.onlyWhere(isDefinite, density)
	})
}

func (l *lowerer) listOf(e syntax.Expr, in *scope) []graph.ID {
	written, at := l.expand(e, in)
	return l.values(itemsOf(written), at)
}

const correlationName = "cor"

// correlations returns the lower triangle of the matrix of some members, whose entries are the parameters cor[a,b].
func (l *lowerer) correlations(items []syntax.Expr) (triangle [][]graph.ID) {
	label := func(e syntax.Expr) index {
		if m, ok := e.(*syntax.Member); ok && l.mentionsColumn(e, nil) {
			e = m.Family
		}
		return index{Span: e.Where(), labels: []string{l.spelling(e)}, isDot: l.surveying}
	}
	for i, item := range items {
		var row []graph.ID
		for _, earlier := range items[:i] {
			correlation := l.access(&syntax.Name{Span: item.Where(), Text: correlationName}, []index{label(earlier), label(item)})
			l.confine(correlation, -1, 1)
			row = append(row, correlation)
		}
		triangle = append(triangle, append(row, l.g.Const(1)))
	}
	return triangle
}

// cholesky factors a lower triangle in place.
func (g algebra) cholesky(a [][]graph.ID) (root [][]graph.ID, isDefinite graph.ID) {
	isDefinite = g.Const(1)
	for i, row := range a {
		for j := range i {
			row[j] = g.Div(g.Sub(row[j], g.InnerProduct(row[:j], a[j][:j])), a[j][j])
		}
		square := g.Sub(row[i], g.InnerProduct(row[:i], row[:i]))
		row[i], isDefinite = g.Apply(graph.Sqrt, square), g.Mul(isDefinite, g.less(g.Const(0), square))
	}
	return a, isDefinite
}

// overFellows adds up body over the matching members of some whole families, or gives it the items themselves if they are none.
func (l *lowerer) overFellows(items []syntax.Expr, body func(members []graph.ID) graph.ID) graph.ID {
	var families []*family
	for _, item := range items {
		if _, f := l.wholeFamily(item, nil); f != nil {
			families = append(families, f)
		}
	}
	if families == nil {
		return body(l.values(items, nil))
	}
	differs := func(f *family) bool {
		sameIndices := func(a, b dimension) bool { return slices.Equal(a.values(), b.values()) }
		return !slices.Equal(f.positions, families[0].positions) || !slices.EqualFunc(f.dimensions, families[0].dimensions, sameIndices)
	}
	if len(families) != len(items) || slices.ContainsFunc(families, differs) {
		syntax.Fail(items[0].Where(), "these families must have the same members")
	}
	return l.overMembers(graph.Add, items[0].Where(), families, body)
}
