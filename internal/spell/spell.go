// Package spell finds the name that a misspelt one was meant to be.
package spell

import "unicode"

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	target := simplify(nil, name)
	var letters []rune
	best, least := "", min(len(target)/3, 2)+1
	for _, candidate := range candidates {
		letters = simplify(letters[:0], candidate)
		if d := editDistance(target, letters, least); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// simplify fills letters with a name less its case, punctuation and trailing unit, so that "Time (s)" is "time".
func simplify(letters []rune, name string) []rune {
	for _, r := range name {
		if (r == '(' || r == '[') && len(letters) > 0 {
			break
		}
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			letters = append(letters, unicode.ToLower(r))
		}
	}
	return letters
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours, up to limit.
func editDistance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || limit == 0 {
		return min(len(a)+len(b), limit)
	}
	limit--
	d := min(editDistance(a[1:], b, limit), editDistance(a, b[1:], limit), editDistance(a[1:], b[1:], limit))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		d = min(d, editDistance(a[2:], b[2:], limit))
	}
	return d + 1
}
