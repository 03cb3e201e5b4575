package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/langevin/langevin/internal/formula/graph"
	"github.com/langevin/langevin/internal/formula/syntax"
)

// Beside a prior, or in a posterior, y ~ e is a normal likelihood, whose noise is a parameter that the model does not write.

// The names of that parameter: where nothing is known of the noise, and where it multiplies given sigmas.
const (
	noiseName      = "sigma"
	noiseScaleName = "sigma_scale"
)

// noise returns the standard deviation of a plain statement's weighted residuals.
func (l *lowerer) noise(r *syntax.Relation) graph.ID {
	name := &syntax.Name{Span: r.Span, Text: noiseName}
	if l.KnownNoise {
		if !l.RelativeNoise {
			return l.g.Const(1)
		}
		name.Text = noiseScaleName
	}
	if _, taken := l.header.lookUp(name); taken {
		syntax.Fail(r.Span, "beside a prior this needs a parameter %s, but that is a column; write normal(…, s), or use Options.Sigma = %[1]q", name.Text)
	}
	var sd graph.ID
	if l.sharesNoise(name.Text) {
		sd = l.value(name, nil)
	} else {
		sd = l.access(name, []index{{Span: r.Span, labels: []string{l.nameOf(r)}, isDot: l.surveying}})
	}
	l.confine(sd, 0, math.Inf(1))
	l.noteSpread(sd)
	return sd
}

// rowNoise returns that of each row's response.
func (l *lowerer) rowNoise(r *syntax.Relation) graph.ID {
	weight := l.rowWeight()
	if l.precisions != nil {
		if _, ok := l.codes["precisions"]; !ok {
			l.codes["precisions"] = l.add(l.precisions)
		}
		weight = l.g.Column(l.codes["precisions"])
	}
	return l.g.Div(l.noise(r), l.g.Apply(graph.Sqrt, weight))
}

// sharesNoise reports whether one parameter serves all plain statements, and not a member for each.
// It does if there is only one, or if the model uses the name other than to give it a prior or a bound.
func (l *lowerer) sharesNoise(name string) bool {
	if l.fitted != nil {
		return l.fitted[name] == nil
	}
	var plain []string
	used := l.definitions[name] != nil
	for _, statement := range l.Source.statements {
		switch s := statement.(type) {
		case *syntax.Comparison:
			continue
		case *syntax.Relation:
			if l.isPrior(s) {
				statement = s.Right
			} else if !l.mentionsDistribution(s.Right, nil) && !slices.Contains(plain, l.nameOf(s)) {
				plain = append(plain, l.nameOf(s))
			}
		}
		syntax.Walk(statement, func(e syntax.Expr) {
			written, ok := e.(*syntax.Name)
			used = used || ok && written.Text == name
		})
	}
	return used || len(plain) == 1
}

// nameOf spells a statement's left side without spaces.
func (l *lowerer) nameOf(r *syntax.Relation) string {
	return strings.Join(strings.Fields(l.spelling(r.Left)), "")
}
