package review

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/plan"
	"github.com/skillgate/skillgate/internal/fsx"
)

// rateGrant rates a change in permissions, and gives a new grant its code and flags.
func (r *reviewer) rateGrant(c *Change, a config.Step, b *reviewedStep) (Risk, string) {
	key, forTests := strings.CutPrefix(c.Name, "test.")
	had, has, who := permissionsOf(a, forTests), permissionsOf(b.Step, forTests), "the helper"
	if forTests {
		who = "the tests, though never a check,"
	}
	if !slices.Contains([]string{"permissions.read", "permissions.env", "permissions.network", "permissions.loopback"}, key) {
		return RiskHigh, unratedReason
	}
	if c.Action == actionRemoved {
		return RiskLow, "a grant is withdrawn"
	}

	code := r.codeOf(b, forTests)
	var broad, may string
	switch key {
	case "permissions.read":
		var only string
		c.Code, only = code.namingPath(c.New)
		broad, may = r.broadPath(c.New), "read this path of the host"
		if broad == "" && only != "" {
			c.flag(flagTooBroad, "the code names only "+only+"; grant that")
		}
	case "permissions.env":
		c.Code, broad, may = code.namingVariable(c.New), broadVariable(c.New), "read this variable"
	case "permissions.loopback":
		c.Code, may = code.usingLoopback(), "use a loopback interface that reaches nothing outside the sandbox"
	default:
		c.Code, may = code.usingNetwork(), "reach the network"
		if exposed := r.broadGrants(has); len(exposed) > 0 {
			c.flag(flagTooBroad, "with the network, it can send away "+strings.Join(exposed, ", "))
		}
	}
	if broad != "" && has.Network {
		broad += ", and with the network it can be sent away"
	}
	if broad != "" {
		c.flag(flagTooBroad, broad)
	}
	tooBroad := len(c.Flags) > 0
	if len(c.Code) == 0 {
		c.flag(flagUnexplained, "nothing in the command or the skill's code was found to use it")
	}

	switch reason := who + " may now " + may; {
	case key == "permissions.read" && slices.ContainsFunc(had.Read, func(old string) bool { return r.covers(old, c.New) }):
		return RiskLow, "the path lies within one that was already granted"
	case key == "permissions.loopback" && (forTests || had.Network):
		return RiskLow, reason
	case key == "permissions.loopback":
		return RiskMedium, reason
	case tooBroad, !forTests && (len(c.Flags) > 0 || has.Network):
		return RiskHigh, reason
	default:
		return RiskMedium, reason
	}
}

func (c *Change) flag(kind, reason string) {
	c.Flags = append(c.Flags, GrantFlag{Kind: kind, Reason: maskText(reason)})
}

// permissionsOf returns what a helper has, or its tests, which have the helper's too.
func permissionsOf(step config.Step, forTests bool) config.Permissions {
	if forTests && step.Test != nil {
		return plan.TestPermissions(step)
	}
	return step.Permissions
}

// covers reports whether one grant holds another, both as written and with links followed.
func (r *reviewer) covers(outer, inner string) bool {
	outer, inner = r.file.Locate(outer), r.file.Locate(inner)
	_, resolved := fsx.Within(fsx.Resolve(outer), fsx.Resolve(inner))
	written, err := filepath.Rel(outer, inner)
	return resolved && (err != nil || filepath.IsLocal(written))
}

func (r *reviewer) broadGrants(p config.Permissions) []string {
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(p.Read), func(name string) bool { return r.broadPath(name) == "" }),
		slices.DeleteFunc(slices.Clone(p.Env), func(name string) bool { return broadVariable(name) == "" }))
}

// broadPath says why no helper should read a path, as written or where it leads.
func (r *reviewer) broadPath(grant string) string {
	if why := broadPlace(path.Clean(grant)); why != "" {
		return why
	}
	target := fsx.Resolve(r.file.Locate(grant))
	if _, whole := fsx.Within(target, r.top); whole {
		return "it holds the whole repository (give the step {source} instead, which has no .git and nothing untracked)"
	}
	place := filepath.ToSlash(target)
	if inside, ok := fsx.Within(r.top, target); ok {
		place = inside // where the checkout itself lies is not the branch's doing
	}
	if why := broadPlace(place); why != "" {
		return "it leads to " + place + ": " + why
	}
	return ""
}

func broadPlace(place string) string {
	place = strings.ToLower(place)
	below := func(dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(place+"/", dir+"/") })
	}
	homes := []string{"/home", "/users", "/var/home"}
	switch {
	case place == "/":
		return "it is the whole machine"
	case slices.Contains(homes, place) || slices.Contains(homes, path.Dir(place)) || place == "/root" || place == "/github/home":
		return "it is a home folder, where credentials are kept"
	case place == "/etc" || place == "/private/etc":
		return "it is all of the machine's configuration"
	case slices.Contains([]string{"/var", "/var/lib", "/tmp", "/opt", "/srv", "/mnt", "/dev", "/sys"}, place):
		return "it is a folder that the whole machine shares"
	case slices.ContainsFunc(strings.Split(place, "/"), isCredentialName) || strings.HasSuffix(place, "/.config") || strings.HasSuffix(place, "/work/_temp") ||
		below("/proc", "/run", "/var/run", "/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private", "/etc/kubernetes") && !below("/proc/cpuinfo", "/proc/meminfo") ||
		strings.Contains(place+"/", "/.config/gh/"):
		return "it is a place where credentials are kept"
	}
	return ""
}

func isCredentialName(name string) bool {
	return slices.Contains([]string{
		".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", "gcloud", ".git", ".git-credentials", ".gitconfig", ".netrc", ".pypirc",
		".npmrc", ".env", "pip.conf", "secrets", "credentials", "credentials.json", "credentials.toml", "id_rsa", "id_ecdsa", "id_ed25519",
	}, name) || strings.HasPrefix(name, ".env.") || slices.Contains([]string{".key", ".p12", ".pfx"}, path.Ext(name))
}

// broadVariable says why no helper should have a variable.
func broadVariable(name string) string {
	for word := range strings.SplitSeq(strings.ToUpper(name), "_") {
		word = strings.TrimSuffix(strings.TrimRight(word, "0123456789"), "S")
		endsWith := func(end string) bool { return strings.HasSuffix(word, end) }
		if slices.Contains([]string{"KEY", "PAT", "PAS", "AUTH", "JWT", "CRED", "COOKIE", "DSN"}, word) ||
			slices.ContainsFunc([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"}, endsWith) {
			return "its name is that of a credential"
		}
	}
	return ""
}

// stepCode is the lines in which to look for what explains a grant. A match is
// a lead for the reader, and no proof that the line runs.
type stepCode []CodeLine

const maxCodeLines = 3

// codeOf returns a step's command and its skill's code. Documents and comments
// explain nothing, and tests explain only the tests' grants.
func (r *reviewer) codeOf(s *reviewedStep, forTests bool) (code stepCode) {
	step := fmt.Sprintf("steps[%d].", slices.IndexFunc(r.file.Steps, func(w config.Step) bool { return w.Name == s.Step.Name }))
	setting := func(key, text string) {
		code = append(code, CodeLine{File: filepath.Base(r.file.Path), Line: r.file.Line(step + key), Text: maskText(text)})
	}
	command := s.Step.Run
	if forTests {
		command = s.Step.Test.Run
		setting("test.run", strings.Join(command, " "))
	} else {
		setting("run", strings.Join(command, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Step.Env)) {
		setting("env."+name, name+"="+s.Step.Env[name])
	}
	for _, f := range s.tree.Files() {
		run := slices.ContainsFunc(command, func(arg string) bool { return strings.HasSuffix(arg, f.Path) })
		if !isText(f.Data) || !run && (isDocument(f.Path) || !forTests && isTestFile(f.Path)) {
			continue
		}
		name, text := maskText(path.Join(s.Step.Skill, f.Path)), string(f.Data)
		masked := maskText(text)
		secret := masked != text
		for i, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); secret {
				line = maskText(line)
			}
			// A line that masking the whole file takes away is part of a key.
			if line != "" && line[0] != '#' && !strings.HasPrefix(line, "//") && (!secret || strings.Contains(masked, line)) {
				code = append(code, CodeLine{File: name, Line: i + 1, Text: line})
			}
		}
	}
	return code
}

func isTestFile(name string) bool {
	base := path.Base(name)
	return strings.Contains("/"+name, "/tests/") || strings.Contains("/"+name, "/test/") ||
		strings.HasPrefix(base, "test_") || strings.HasSuffix(base, "_test.py") || base == "conftest.py"
}

func (code stepCode) matching(pattern *regexp.Regexp) (found []CodeLine) {
	for _, line := range code {
		if len(found) < maxCodeLines && pattern.MatchString(line.Text) {
			line.Text = shortLine(line.Text)
			found = append(found, line)
		}
	}
	return found
}

func (code stepCode) namingVariable(name string) []CodeLine {
	return code.matching(regexp.MustCompile(`(["'$]|\$\{|env\.|printenv )` + regexp.QuoteMeta(name) + `\b`))
}

func (code stepCode) usingNetwork() []CodeLine {
	return code.matching(regexp.MustCompile(`\b(urlopen|urlretrieve|urllib\.request|urllib3|http\.client|httpx|aiohttp|smtplib|ftplib|curl|wget)\b|` +
		`\b(import|from) (requests|socket)\b|\b(requests|socket)\.\w+\(|\bfetch\(|\bgit\W+(clone|fetch|ls-remote)\b|` +
		`\bpip3?\W+(install|download)\b|(^|\s)https?://`))
}

func (code stepCode) usingLoopback() []CodeLine {
	return code.matching(regexp.MustCompile(`\b(localhost|127\.0\.0\.1|socketserver|http\.server|create_server|createServer|start_server)\b|` +
		`::1\b|\.(bind|listen)\(`))
}

// namingPath returns the lines that name a path, or something in it. If all of
// them name the same one thing in it, that is only.
func (code stepCode) namingPath(grant string) (lines []CodeLine, only string) {
	grant = strings.ToValidUTF8(path.Clean(grant), "")
	if strings.Trim(grant, "./") == "" {
		return nil, ""
	}
	start, tail := `(?:^|[^\w./-]|file://)`, grant
	if !path.IsAbs(grant) {
		for strings.HasPrefix(tail, "../") {
			tail = tail[len("../"):]
		}
		start = `(?:^|["'/= ])`
		if !strings.ContainsAny(tail, "./") {
			start = `["'/]` // a bare word is more often a variable
		}
	}
	// After the path comes more of it, or a name that is joined to it: Path("/a") / "b.csv".
	pattern := regexp.MustCompile(start + regexp.QuoteMeta(tail) + `(?:(/[\w./{}*$%?-]+)|/?["']\)?\s*[/,+]\s*["']/?([\w-]+\.\w+)["']|[^\w.-]|$)`)
	named := map[string]bool{}
	for _, line := range code {
		for _, match := range pattern.FindAllStringSubmatch(line.Text, -1) {
			inside := match[1] + match[2]
			if strings.ContainsAny(inside, "{*$%?") {
				inside = ""
			}
			named[path.Join(grant, inside)] = true
		}
	}
	if all := slices.Collect(maps.Keys(named)); len(all) == 1 && strings.HasPrefix(all[0], grant+"/") {
		only = all[0]
	}
	if lines = code.matching(pattern); len(lines) == 0 && len(path.Ext(grant)) > 1 {
		// A file's path is often put together from parts.
		lines = code.matching(regexp.MustCompile(`["'}]/?` + regexp.QuoteMeta(path.Base(grant)) + `["']`))
	}
	return lines, only
}
