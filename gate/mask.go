package gate

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/skillgate/skillgate/checks"
)

// A masker hides, in all that is kept, the secrets that the rules know and the
// values of granted variables.
type masker struct{ values *strings.Replacer }

// newMasker covers every step's grants, since one step can hand a value to the next.
func newMasker(steps []plannedStep, environ []string) masker {
	var names, pairs []string
	for _, step := range steps {
		names = append(names, step.Permissions.Env...)
	}
	for name, value := range granted(names, environ) {
		if isSwitch(value) {
			continue
		}
		for _, form := range spellings(value) {
			pairs = append(pairs, form, "[masked "+name+"]")
		}
	}
	if len(pairs) == 0 {
		return masker{}
	}
	return masker{longestFirst(pairs)}
}

// isSwitch reports whether a value, as in DEBUG=1 or CI=true, stands everywhere.
// To mask it would spoil all that is kept, and the gaps would give it away.
func isSwitch(value string) bool {
	return len(value) <= 1 || slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(value))
}

// spellings are the forms in which a helper is likely to print a value: as it
// is, inside a JSON or Python string, in a URL, and line by line.
func spellings(value string) []string {
	const shortestLine = 8           // shorter lines, such as a lone brace, are everywhere
	asJSON, _ := json.Marshal(value) // a string always marshals
	forms := []string{value, strings.TrimSpace(value)}
	for _, quoted := range []string{string(asJSON), strconv.Quote(value), strconv.QuoteToASCII(value)} {
		forms = append(forms, quoted[1:len(quoted)-1])
	}
	inURL := strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	forms = append(forms, url.QueryEscape(value), inURL, strings.ReplaceAll(inURL, "%2F", "/"))
	forms = append(forms, pythonSpellings(value)...)
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	return slices.DeleteFunc(forms, func(form string) bool { return form == "" })
}

// pythonSpellings are what json.dumps makes of a value, and repr of it and of its bytes.
func pythonSpellings(value string) []string {
	var dumped, encoded strings.Builder
	escaped := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(value)
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(escaped, `"`, `\"`))) {
		if unit < ' ' || unit > '~' {
			fmt.Fprintf(&dumped, `\u%04x`, unit)
		} else {
			dumped.WriteRune(rune(unit))
		}
	}
	if strings.Contains(value, `"`) { // or else repr encloses it in those
		escaped = strings.ReplaceAll(escaped, "'", `\'`)
	}
	for _, b := range []byte(escaped) {
		if b < ' ' || b > '~' {
			fmt.Fprintf(&encoded, `\x%02x`, b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return []string{dumped.String(), escaped, encoded.String()}
}

func (m masker) bytes(data []byte) []byte {
	if m.values != nil {
		data = []byte(m.values.Replace(string(data)))
	}
	return checks.Mask(data)
}

func (m masker) text(text string) string { return string(m.bytes([]byte(text))) }
