// Package cpython knows which standard modules and C symbols each CPython has.
// A version is a minor version of Python 3.
//
// To take in a new Python, raise Newest, set PYTHONS to one interpreter for each
// version from Oldest to Newest, and run go generate.
package cpython

//go:generate sh -c "python3 generate.py $PYTHONS"

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

// The versions that the tables were made from.
const (
	Oldest = 8
	Newest = 15
)

var (
	//go:embed modules.txt
	modulesText string
	//go:embed symbols.txt
	symbolsText string

	modules = sync.OnceValue(func() map[string][2]int { return readTable(modulesText) })
	symbols = sync.OnceValue(func() map[string][2]int { return readTable(symbolsText) })
)

// readTable reads lines of a name and up to two versions.
func readTable(text string) map[string][2]int {
	table := map[string][2]int{}
	for line := range strings.Lines(text) {
		var versions [2]int
		fields := strings.Fields(line)
		for i, field := range fields[1:] {
			versions[i], _ = strconv.Atoi(field) // the generator writes only numbers
		}
		table[fields[0]] = versions
	}
	return table
}

// Module returns the first and the last version that have a standard module, on
// any platform. A submodule that the table does not list counts as its parent.
func Module(dotted string) (first, last int, ok bool) {
	for {
		if span, ok := modules()[dotted]; ok {
			return span[0], span[1], true
		}
		dot := strings.LastIndexByte(dotted, '.')
		if dot < 0 {
			return 0, 0, false
		}
		dotted = dotted[:dot]
	}
}

// StableABI returns the version from which a C symbol is in the stable ABI.
func StableABI(symbol string) (since int, ok bool) {
	since = symbols()[symbol][0]
	return since, since != 0
}

// Exports reports whether a C symbol is one of CPython's, stable or not, as
// opposed to a project's own name that starts with Py.
func Exports(symbol string) bool {
	_, ok := symbols()[symbol]
	return ok
}
