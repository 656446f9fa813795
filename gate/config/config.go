// Package config reads skillgate.yml. Its types are also how a record and a
// lock store the configuration, so their JSON form is a lasting format.
package config

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// Config is a skillgate.yml. The zero value is the default one.
type Config struct {
	Version int `json:"version"`
	// Bundled, when false, leaves out the bundled release-manifest step.
	Bundled *bool  `json:"bundled,omitempty"`
	Steps   []Step `json:"steps,omitempty"`
	// Assets are globs of the other files in DIST that belong to the release.
	Assets []string `json:"assets,omitempty"`
	// Index is "pypi", which is the default, or "private".
	Index   string  `json:"index,omitempty"`
	Require Require `json:"require,omitzero"`
	Source  Source  `json:"source,omitzero"`
	// Strict makes warnings block.
	Strict bool `json:"strict,omitempty"`
	// Rules maps a rule's ID to "error", "warning" or "off".
	Rules   map[string]string `json:"rules,omitempty"`
	Waivers []Waiver          `json:"waivers,omitempty"`
	// BuildTimeout limits the build of each sdist under --deep.
	BuildTimeout Duration `json:"build_timeout,omitempty"`

	Sandbox      Sandbox                `json:"sandbox,omitzero"`
	Environments map[string]Environment `json:"environments,omitempty"`
}

// BuildTimeLimit returns BuildTimeout, or its default.
func (c Config) BuildTimeLimit() Duration { return cmp.Or(c.BuildTimeout, Duration(10*time.Minute)) }

// A Step runs one helper of one skill. A zero field means its default.
type Step struct {
	Name string `json:"name"`
	// Skill is a folder, relative to the config, or builtin:NAME.
	Skill string            `json:"skill"`
	Run   []string          `json:"run,omitempty"`
	Cwd   string            `json:"cwd,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
	// Stdin names the file that the helper reads as its standard input.
	Stdin       string `json:"stdin,omitempty"`
	Environment string `json:"environment,omitempty"`
	// Wheelhouse is a folder, relative to the config, whose wheels are {wheelhouse}.
	Wheelhouse string `json:"wheelhouse,omitempty"`

	Report Report `json:"report,omitempty"`
	// ReportFile names the file that holds the report, in place of stdout.
	ReportFile string   `json:"report_file,omitempty"`
	Expect     []string `json:"expect,omitempty"`
	// ExpectMessages maps an entry of Expect to the message for its failure. A
	// config writes both at once, as {that: EXPRESSION, message: TEXT}.
	ExpectMessages map[string]string `json:"expect_messages,omitempty"`
	// ExitCodes are those with which the helper has done its job. Empty means 0 alone.
	ExitCodes []int `json:"exit_codes,omitempty"`
	// Level is "warning" if the step's findings and its failure only warn, or else "error" or empty.
	Level string `json:"level,omitempty"`
	// Assets are globs of the files in {out} that are published with the release.
	Assets []string `json:"assets,omitempty"`

	Timeout Duration `json:"timeout,omitempty"`
	Memory  Size     `json:"memory,omitempty"`
	Repeat  int      `json:"repeat,omitempty"`

	Permissions Permissions `json:"permissions,omitzero"`
	Controls    []Control   `json:"controls,omitempty"`
	Test        *Test       `json:"test,omitempty"`
}

// Report says what a helper prints.
type Report string

// The kinds of report. An empty Report means ReportPackages.
const (
	ReportPackages Report = "packages"
	ReportJSON     Report = "json"
	ReportNone     Report = "none"
	ReportFindings Report = "findings"
	ReportSARIF    Report = "sarif"
)

// Permissions are what a helper gets beyond its inputs.
type Permissions struct {
	Read    []string `json:"read,omitempty"`
	Env     []string `json:"env,omitempty"`
	Network bool     `json:"network,omitempty"`
	// Loopback gives the helper a loopback interface of its own, and no other
	// network. A config writes it as "network: loopback".
	Loopback bool `json:"loopback,omitempty"`
}

// A Control is an input that a step must reject.
type Control struct {
	Manifest string `json:"manifest,omitempty"`
	Dist     string `json:"dist,omitempty"`
}

// Test runs a skill's own tests, with permissions that a check never grants.
type Test struct {
	Run         []string    `json:"run"`
	Permissions Permissions `json:"permissions,omitzero"`
}

// Require lists what a release must contain, as globs.
type Require struct {
	Files   []string            `json:"files,omitempty"`
	Members map[string][]string `json:"members,omitempty"`
}

// Source adjusts the comparison of the archives with the commit.
type Source struct {
	// Generated are globs of the members that the build writes or rewrites.
	Generated []string `json:"generated,omitempty"`
}

// A Waiver accepts the findings of one rule for a time.
type Waiver struct {
	Rule   string `json:"rule"`
	File   string `json:"file,omitempty"`
	Member string `json:"member,omitempty"`
	Reason string `json:"reason"`
	// Until is the last day on which it applies, in UTC, as YYYY-MM-DD.
	Until string `json:"until"`
}

// Sandbox configures the back ends that run containers.
type Sandbox struct {
	Image string `json:"image,omitempty"`
	// CPU is a number of cores, such as 1 or 0.5. Zero means one.
	CPU float64 `json:"cpu,omitempty"`
}

// An Environment is an interpreter or an image that the user has prepared.
type Environment struct {
	Description string `json:"description,omitempty"`
	Python      string `json:"python,omitempty"`
	Image       string `json:"image,omitempty"`
}

// A Duration is written like 30s or 2m.
type Duration time.Duration

// A Size is a number of bytes, written like 512MiB.
type Size int64

// String writes d as a person would: 2m, not 2m0s.
func (d Duration) String() string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// MarshalText returns the form of String.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a number with a unit, such as 30s or 1m30s.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		return fmt.Errorf("%.40q is not a duration; write a number and a unit, such as 30s or 2m", text)
	}
	*d = Duration(v)
	return nil
}

// String writes s in the largest binary unit that loses nothing.
func (s Size) String() string {
	unit := "B"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if s == 0 || s%1024 != 0 {
			break
		}
		s, unit = s/1024, next
	}
	return strconv.FormatInt(int64(s), 10) + unit
}

// MarshalText returns the form of String.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a number with a unit, such as 512MiB or 1.5GB. A bare M
// or G is refused, because Docker and Kubernetes disagree on what it means.
func (s *Size) UnmarshalText(text []byte) error {
	all := strings.TrimSpace(string(text))
	unit := strings.TrimLeft(all, "0123456789.")
	scale := map[string]int64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}[strings.ToLower(strings.TrimSpace(unit))]
	n, ok := new(big.Rat).SetString(strings.TrimSuffix(all, unit))
	if !ok || scale == 0 {
		return fmt.Errorf("%.40q is not a size; write a number and a unit, such as 512MiB or 2GiB", text)
	}
	n.Mul(n, big.NewRat(scale, 1))
	bytes := new(big.Int).Quo(n.Num(), n.Denom())
	if !bytes.IsInt64() {
		return fmt.Errorf("%.40q is too large a size", text)
	}
	*s = Size(bytes.Int64())
	return nil
}
