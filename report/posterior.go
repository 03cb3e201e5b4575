package report

import (
	"strings"

	"github.com/langevin/langevin/fit"
)

func writePosterior(b *strings.Builder, r *fit.Result) { writeParameters(b, r) }
