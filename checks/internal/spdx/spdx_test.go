package spdx

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/oracle"
)

const script = `
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

def answer(text):
    try:
        return bool(canonicalize_license_expression(text))
    except InvalidLicenseExpression:
        return False
`

func TestAgreesWithPackaging(t *testing.T) {
	r := rand.New(rand.NewPCG(639, 1))
	parts := strings.Split("MIT|mit OR|GPL-2.0+|(MIT|MIT)|AND|or|WITH|WITH LLVM-exception|LLVM-exception|(|)|LicenseRef-a.1|LicenseRef-|LicenseRef-a+|x_y", "|")
	var texts []string
	for range 10_000 {
		s := ""
		for range r.IntN(6) {
			s += parts[r.IntN(len(parts))] + " "
		}
		texts = append(texts, s)
	}
	for i, want := range oracle.Ask[bool](t, script, texts) {
		if unknown, err := Check(texts[i]); (err == nil) != want || len(unknown) > 0 {
			t.Errorf("%q: got %q, %v; want valid = %v", texts[i], unknown, err, want)
		}
	}
}

func TestNothingThatPackagingKnowsIsRefused(t *testing.T) {
	const lists = `
from packaging.licenses._spdx import EXCEPTIONS, LICENSES
def answer(_): return [*LICENSES, *("MIT WITH " + e for e in EXCEPTIONS)]
`
	for _, s := range oracle.Ask[[]string](t, lists, []int{0})[0] {
		if _, err := Check(s); err != nil {
			t.Errorf("%s: %v", s, err)
		}
	}
}

func TestSlipOrNew(t *testing.T) {
	for s, want := range map[string]string{
		"Apache2": "Apache-2.0", "Apache-2": "Apache-2.0", "Apache License, Version 2.0": "Apache-2.0", "Apahce-2.0": "Apache-2.0",
		"BSD": "BSD-3-Clause", "BSD-2": "BSD-2-Clause", "GPLv3": "GPL-3.0", "MIT License": "MIT", "MTI": "MIT", "Proprietary": "LicenseRef-Proprietary",
		"Apache-2.O": "Apache-2.0", "GPL-3.0-later": "GPL-3.0-or-later", "LICENSE.txt": "LicenseRef-Proprietary",
	} {
		if _, err := Check(s); err == nil || !strings.HasSuffix(err.Error(), "did you mean "+want+"?") {
			t.Errorf("%q: got %v, want %s suggested", s, err, want)
		}
	}
	for _, s := range []string{"Apache-2.1", "GPL-4.0-only", "MIT-2.0", "EUPL-1.3", "Brand-New-1.0", "XYPL-2.0", "MIT WITH Brand-new-exception"} {
		if unknown, err := Check(s); err != nil || len(unknown) != 1 {
			t.Errorf("%q: got %q, %v; want it taken as new", s, unknown, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("(MIT OR GPL-2.0+ WITH x) AND LicenseRef-a")
	f.Fuzz(func(t *testing.T, s string) {
		if _, err := Check(s); err != nil && strings.ContainsAny(err.Error(), "\n\x1b") || err == nil && strings.Count(s, "(") != strings.Count(s, ")") {
			t.Errorf("%q: %v", s, err)
		}
	})
}
