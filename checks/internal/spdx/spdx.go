// Package spdx validates licence expressions as Python's packaging library does,
// and tells a mistaken identifier from one that SPDX may have added since.
package spdx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"

	"github.com/skillgate/skillgate/internal/suggest"
	"github.com/skillgate/skillgate/internal/text"
)

const (
	maxLength = 16 << 10
	maxDepth  = 200 // Python's own
	reference = "licenseref-"
)

var (
	exceptions = sync.OnceValue(func() []string { return append(spdxlicenses.GetExceptions(), "Nokia-Qt-exception-1.1") })
	licences   = sync.OnceValue(func() []string {
		// The commonest come first, to be suggested first.
		return slices.Concat([]string{"MIT", "Apache-2.0", "BSD-3-Clause", "GPL-3.0-only", "LGPL-3.0-only", "AGPL-3.0-only", "MPL-2.0"},
			spdxlicenses.GetLicenses(), spdxlicenses.GetDeprecated())
	})
)

// Check returns an error, safe to show, if the expression is wrong. Otherwise
// it returns the identifiers in it that are not known, and may be new.
func Check(expression string) (unknown []string, err error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxLength)
	}
	tokens := strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(expression))
	if !wellFormed(tokens) {
		return nil, fmt.Errorf("expected identifiers joined by AND, OR or WITH%s", didYouMean(looseMatch(expression, licences())))
	}
	for i, token := range tokens {
		id, known := strings.TrimSuffix(token, "+"), licences()
		if i > 0 && kind(tokens[i-1]) == "with" {
			id, known = token, exceptions()
		} else if name, own := strings.CutPrefix(strings.ToLower(token), reference); own && isID(name) {
			continue
		}
		if kind(token) != "id" || slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, id) }) {
			continue
		}
		if meant := intendedID(id, known); meant != "" || !isID(id) || strings.HasPrefix(strings.ToLower(id), reference) {
			return nil, fmt.Errorf("%s is no SPDX identifier for that place%s", text.Quote(token), didYouMean(meant))
		}
		if other := slices.Concat(licences(), exceptions()); slices.ContainsFunc(other, func(k string) bool { return strings.EqualFold(k, token) }) {
			return nil, fmt.Errorf("%s is on the wrong side of WITH; expected LICENCE WITH EXCEPTION", text.Quote(token))
		}
		unknown = append(unknown, id)
	}
	return unknown, nil
}

func didYouMean(id string) string {
	if id == "" {
		return ""
	}
	return "; did you mean " + id + "?"
}

func kind(token string) string {
	switch lower := strings.ToLower(token); lower {
	case "and", "or", "with", "(", ")":
		return lower
	}
	return "id"
}

func wellFormed(tokens []string) bool {
	depth, last := 0, "("
	for _, token := range tokens {
		k := kind(token)
		follows := last == "id" || last == "exception" || last == ")"
		switch {
		case last == "with" && k == "id":
			k = "exception"
		case last == "with", k == "with" && last != "id", follows == (k == "id" || k == "("):
			return false
		case k == "(":
			depth++
		case k == ")":
			depth--
		}
		if last = k; depth < 0 || depth > maxDepth {
			return false
		}
	}
	return depth == 0 && (last == "id" || last == "exception" || last == ")")
}

func isID(s string) bool {
	return s != "" && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789.-") == ""
}

// intendedID returns the identifier that id is a typo for, or "" if it may be new.
func intendedID(id string, known []string) string {
	lower := strings.ToLower(id)
	switch stem, _, _ := strings.Cut(lower, "."); {
	case slices.Contains([]string{"proprietary", "commercial", "unlicensed", "private", "custom", "other", "none", "noassertion"}, lower),
		stem == "license", stem == "licence", stem == "copying": // a file's name
		return "LicenseRef-Proprietary"
	case lower == "public-domain", lower == "publicdomain":
		return "LicenseRef-Public-Domain"
	}
	fixed := strings.NewReplacer(".o", ".0", "-or-later", "-or-later", "-later", "-or-later").Replace(lower)
	for _, spelling := range slices.Compact([]string{lower, fixed}) {
		if meant := looseMatch(spelling, known); meant != "" {
			return meant
		}
	}
	near, _ := suggest.Nearest(id, known)
	family := withoutDigits(id)
	if near != "" && slices.ContainsFunc(known, func(k string) bool { return withoutDigits(k) == family }) {
		return "" // another version of a known licence
	}
	// The version must not make a short name long enough for two typos.
	if _, ok := suggest.Nearest(strings.TrimRight(family, ".-"), []string{strings.TrimRight(withoutDigits(near), ".-")}); !ok {
		return ""
	}
	return near
}

// looseMatch finds the identifier that s is a loose spelling of, or the start of.
func looseMatch(s string, known []string) string {
	want, starts := normalize(s), ""
	if want == "" {
		return ""
	}
	for _, k := range known {
		if !strings.EqualFold(k[:1], want[:1]) {
			continue
		}
		if normalize(k) == want {
			return k
		}
		for i := range k {
			if k[i] == '-' && normalize(k[:i]) == want {
				starts = cmp.Or(starts, k)
			}
		}
	}
	return starts
}

var noiseWords = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("license", "", "licence", "", "version", "", "software", "", ".0", "",
		"v1", "1", "v2", "2", "v3", "3", "-", "", "_", "", " ", "", ",", "")
})

// normalize is the same for "Apache-2.0", "Apache2" and "Apache License, Version 2.0".
func normalize(s string) string { return noiseWords().Replace(strings.ToLower(s)) }

func withoutDigits(id string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(id), func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
