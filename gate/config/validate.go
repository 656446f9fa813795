package config

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/imageref"
)

// validate checks all that can be known from the config alone. Rule IDs, the
// names of bundled skills and CEL are left to the packages that know them.
func (r *reader) validate() {
	if !r.has("version") {
		r.fail("version", "is required; start the file with \"version: %d\"", currentVersion)
	} else if r.Version != currentVersion {
		r.fail("version", "expected %d, found %d", currentVersion, r.Version)
	}
	if !r.runsBundled() && len(r.Steps) == 0 && !r.unread["steps"] {
		r.fail("bundled", "false leaves no step to run; add a step, or remove this line")
	}
	r.validateSteps()
	r.oneOf("index", r.Index, "pypi", "private")
	for id, level := range r.Rules {
		r.oneOf("rules."+id, level, "error", "warning", "off")
	}
	inRange(r, "build_timeout", r.BuildTimeout, Duration(time.Millisecond), Duration(6*time.Hour))
	r.globs("assets", r.Assets)
	r.globs("require.files", r.Require.Files)
	for file, members := range r.Require.Members {
		key := "require.members." + file
		r.glob(key, file)
		r.globs(key, members)
		if len(members) == 0 {
			r.fail(key, "lists no member")
		}
	}
	r.globs("source.generated", r.Source.Generated)
	for i, pattern := range r.Source.Generated {
		if pattern != "" && (path.Clean(pattern) != pattern || path.IsAbs(pattern) || strings.HasPrefix(pattern, "../")) {
			r.fail(index("source.generated", i), "%q can match no member; write a path within the archive, such as demo/_version.py or demo/static/**", pattern)
		}
	}
	for i, w := range r.Waivers {
		r.validateWaiver(index("waivers", i), w)
	}
	r.image("sandbox.image", r.Sandbox.Image)
	if valid := r.Sandbox.CPU >= 0.01 && r.Sandbox.CPU <= 256; r.has("sandbox.cpu") && !valid {
		r.fail("sandbox.cpu", "must be from 0.01 to 256 cores, found %v", r.Sandbox.CPU)
	}
	for name, env := range r.Environments {
		key := "environments." + name
		if !ascii.MadeOf(name, ascii.Alphanumeric+"_.-") {
			r.fail(key, "a name has only letters, digits, \".\", \"-\" and \"_\"")
		}
		if env.Python == "" && env.Image == "" {
			r.fail(key, "needs python (the path of an interpreter), image, or both")
		}
		r.image(key+".image", env.Image)
	}
}

func (r *reader) validateWaiver(key string, w Waiver) {
	r.required(key+".rule", w.Rule, "the ID of the rule to waive")
	r.required(key+".reason", w.Reason, "why the finding is acceptable")
	if r.required(key+".until", w.Until, "the waiver's last day, as YYYY-MM-DD") {
		if _, err := time.Parse(time.DateOnly, w.Until); err != nil {
			r.fail(key+".until", "%q is not a date written as YYYY-MM-DD", w.Until)
		}
	}
	r.glob(key+".file", w.File)
	r.glob(key+".member", w.Member)
}

func (r *reader) required(key, value, what string) bool {
	if strings.TrimSpace(value) == "" {
		r.fail(key, "is required: %s", what)
		return false
	}
	return true
}

func (r *reader) oneOf(key, value string, allowed ...string) {
	if r.has(key) && !slices.Contains(allowed, value) {
		r.fail(key, "unknown value %q; expected one of %s", value, strings.Join(allowed, ", "))
	}
}

func (r *reader) globs(key string, patterns []string) {
	for i, pattern := range patterns {
		r.glob(index(key, i), pattern)
	}
}

func (r *reader) glob(key, pattern string) {
	if r.has(key) && (pattern == "" || !doublestar.ValidatePattern(pattern)) {
		r.fail(key, "%q is not a valid glob", pattern)
	}
}

func (r *reader) image(key, ref string) {
	if err := CheckImage(ref); r.has(key) && err != nil {
		r.fail(key, "%v", err)
	}
}

// CheckImage returns an error unless ref names a container image by its digest:
// NAME@sha256:HEX, or sha256:HEX, the ID of an image that is only local.
func CheckImage(ref string) error { return imageref.CheckImage(ref, true) }
