package step

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/secrets"
)

// A Masker hides, in all that is kept, the secrets that the rules know and the
// values of granted variables.
type Masker struct{ values *strings.Replacer }

// NewMasker covers every step's grants, since one step can hand a value to the next.
func NewMasker(steps []plan.Step, environ []string) Masker {
	var names, pairs []string
	for _, step := range steps {
		names = append(names, step.Permissions.Env...)
	}
	for name, value := range Granted(names, environ) {
		if isSwitch(value) {
			continue
		}
		for _, form := range spellings(value) {
			pairs = append(pairs, form, "[masked "+name+"]")
		}
	}
	if len(pairs) == 0 {
		return Masker{}
	}
	return Masker{longestFirst(pairs)}
}

// isSwitch reports whether a value, as in DEBUG=1 or CI=true, is too common to mask:
// masking would garble the output, and the gaps would reveal the value.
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

// Bytes returns data with its secrets masked.
func (m Masker) Bytes(data []byte) []byte {
	if m.values != nil {
		data = []byte(m.values.Replace(string(data)))
	}
	return secrets.Mask(data)
}

func (m Masker) text(text string) string { return string(m.Bytes([]byte(text))) }
