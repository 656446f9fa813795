// Package each builds a new slice from the items of another, which package slices does not do.
// An empty result is nil.
package each

import "slices"

// Map returns what convert makes of each item.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	all := slices.Grow([]Out(nil), len(items))
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}

// FlatMap joins the slices that convert makes of each item.
func FlatMap[In, Out any](items []In, convert func(In) []Out) []Out {
	return slices.Concat(Map(items, convert)...)
}

// Filter returns the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
