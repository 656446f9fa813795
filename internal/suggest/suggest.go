// Package suggest finds the known word that a mistyped one was meant to be.
package suggest

import "strings"

// Nearest returns the known word that is fewest edits away, if it is near
// enough to be a typing mistake: one edit, or two in a word of eight bytes or
// more. An edit adds, drops or changes a byte, or swaps two; letter case is ignored.
// Of equally near words, the first wins.
func Nearest(word string, known []string) (best string, ok bool) {
	word = strings.ToLower(word)
	allowed := 2
	switch {
	case len(word) < 3:
		allowed = 0
	case len(word) < 8:
		allowed = 1
	}
	for _, k := range known {
		if max(len(k)-len(word), len(word)-len(k)) > allowed {
			continue
		}
		if d := editDistance(word, strings.ToLower(k)); d <= allowed {
			best, ok, allowed = k, true, d-1
		}
	}
	return best, ok
}

// editDistance is the optimal string alignment distance.
func editDistance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
