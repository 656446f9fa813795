package checks

import (
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/checks/internal/cpython"
	"github.com/skillgate/skillgate/internal/text"
)

func stableABIRule() Rule {
	return Rule{
		ID: "native-stable-abi", Severity: Error,
		Summary: "An abi3 wheel's extension modules use only the stable ABI of its oldest Python",
		Doc: "Installers give an `abi3` wheel to every later Python, where a symbol outside the stable ABI may be gone or changed. " +
			"A symbol that joined the stable ABI after the version in the tag is an error too. Symbols that the wheel defines are its own. " +
			"One that no CPython known to skillgate exports is a warning.",
		Fix:    "define Py_LIMITED_API as the oldest Python in the tag and fix what no longer compiles, or build a wheel for each Python",
		shared: eachNativeWheel(checkStableABI), skip: withoutContents,
	}
}

// minorOf returns 12 for cp312 and py312, given their prefix cp3 or py3.
func minorOf(tag, prefix string) (int, bool) {
	digits, ok := strings.CutPrefix(tag, prefix)
	minor, err := strconv.Atoi(strings.TrimRight(digits, "dmut"))
	return minor, ok && err == nil
}

func checkStableABI(w *nativeWheel) []Finding {
	var minors []int
	for _, tag := range w.tags.Pythons {
		if minor, ok := minorOf(tag, "cp3"); ok {
			minors = append(minors, minor)
		}
	}
	if len(minors) == 0 || !slices.Contains(w.tags.ABIs, "abi3") && !slices.Contains(w.tags.ABIs, "abi3t") {
		return nil
	}
	oldest, own := slices.Min(minors), map[string]bool{}
	for _, b := range w.binaries {
		for _, s := range b.Slices {
			for _, symbol := range slices.Concat(s.PyDefined, s.Inits) {
				own[symbol] = true
			}
		}
	}
	var all faultSet
	for _, b := range w.binaries {
		var needed []string
		for _, t := range w.targets {
			// native-abi reports a module that is named for one version.
			if s := b.sliceFor(t); s != nil && (len(s.Inits) == 0 || b.module.ImportedBy(w.tags)) {
				needed = append(needed, s.PyNeeded...)
			}
		}
		slices.Sort(needed)
		var outside, newer, unknown []string
		floor := oldest
		for _, symbol := range slices.Compact(needed) {
			switch since, stable := cpython.StableABI(symbol); {
			case own[symbol], stable && since <= oldest:
			case stable:
				newer, floor = append(newer, symbol), max(floor, since)
			case cpython.Exports(symbol) && oldest <= cpython.Newest:
				outside = append(outside, symbol)
			default:
				unknown = append(unknown, symbol)
			}
		}
		// A program brings its own Python, and a library may be for one version only.
		unsure := !b.isExtension()
		switch {
		case len(outside) > 0:
			all.add(b, found("the wheel is tagged abi3, but the file needs %s, outside the stable ABI", listOf(outside, text.Word)).warningIf(unsure))
		case len(newer) > 0:
			all.add(b, found("the wheel is tagged for Python 3.%d, but the file needs the stable ABI of 3.%d, for %s", oldest, floor, listOf(newer, text.Word)).warningIf(unsure))
		case len(unknown) > 0:
			all.add(b, found("the file needs %s, which neither the wheel nor the stable ABI up to Python 3.%d has", listOf(unknown, text.Word), cpython.Newest).asWarning())
		}
	}
	findings := all.list()
	for i := range findings {
		findings[i].Rule = "native-stable-abi"
	}
	return findings
}
