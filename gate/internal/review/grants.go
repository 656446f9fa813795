package review

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
)

// rateGrant rates a change in permissions, and gives a new grant its code and flags.
func (r *reviewer) rateGrant(c *Change, a config.Step, b *reviewedStep) (Risk, string) {
	key, forTests := strings.CutPrefix(c.Name, "test.")
	had, has, who := permissionsOf(a, forTests), permissionsOf(b.Step, forTests), "the helper"
	if forTests {
		who = "the tests, though never a check,"
	}
	if !slices.Contains([]string{"permissions.read", "permissions.env", "permissions.network"}, key) {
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
	p := step.Permissions
	if forTests && step.Test != nil {
		p.Read, p.Env = slices.Concat(p.Read, step.Test.Permissions.Read), slices.Concat(p.Env, step.Test.Permissions.Env)
		p.Network = p.Network || step.Test.Permissions.Network
	}
	return p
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
		return "it holds the whole repository"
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
