package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/internal/fsx"
)

// granted returns the variables of environ that have these names. One that is
// not set stays unset.
func granted(names, environ []string) map[string]string {
	values := map[string]string{}
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); slices.Contains(names, name) {
			values[name] = value
		}
	}
	return values
}

// linkGrants lets a helper find each granted path that lies below the config by
// the same relative name, from {work}.
func (r *runner) linkGrants(work string, grants []string) error {
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	taken := []string{sandbox.HomeDir, sandbox.TempDir}
	names := make([]string, len(grants))
	for i, grant := range grants {
		names[i] = path.Clean(grant)
	}
	slices.Sort(names) // a folder comes before what it holds
	for _, name := range names {
		covered := slices.ContainsFunc(taken, func(dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") })
		if _, err := root.Lstat(name); covered || err == nil || !filepath.IsLocal(name) {
			continue
		}
		if err := cmp.Or(root.MkdirAll(path.Dir(name), 0o755), root.Symlink(r.hostPath(name), name)); err != nil {
			return err
		}
		taken = append(taken, name)
	}
	return nil
}

// hostPath returns the absolute path of a grant.
func (r *runner) hostPath(grant string) string {
	if grant = r.config.Locate(grant); filepath.IsAbs(grant) {
		return grant
	}
	return filepath.Join(fsx.Resolve("."), grant)
}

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
