package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/gate/internal/decide"
)

// Settings are compared in their JSON form, so a field that is added to the
// config shows up with no change here: at high risk, until it has a rating.
const unratedReason = "this setting has no rating, so take it to loosen the gate"

func (r *reviewer) stepSettings(a, b *reviewedStep) {
	was, is := flatSettings("", asJSON(a.Step)), flatSettings("", asJSON(b.Step))
	maps.Copy(was, flatSettings("environment.", asJSON(a.Environment)))
	maps.Copy(is, flatSettings("environment.", asJSON(b.Environment)))
	for _, c := range settingChanges(was, is) {
		c.Steps = []string{b.Step.Name}
		risk, reason := RiskLow, sameEntriesReason
		switch {
		case c.Action == actionReordered:
		case c.Kind == "permission":
			risk, reason = r.rateGrant(&c, a.Step, b)
		default:
			risk, reason = rateStepSetting(c, a.Step, b.Step)
		}
		r.add(c, risk, reason)
	}
}

const sameEntriesReason = "the list means the same as before"

func (r *reviewer) config(a, b config.Config) {
	flat := func(c config.Config) map[string]any {
		// A step's environment is compared with the step.
		c.Version, c.Steps, c.Environments = 0, nil, maps.Clone(c.Environments)
		for _, step := range b.Steps {
			delete(c.Environments, step.Environment)
		}
		return flatSettings("", asJSON(c))
	}
	for _, c := range settingChanges(flat(a), flat(b)) {
		risk, reason := rateConfigSetting(c, a)
		r.add(c, risk, reason)
	}
}

// settingKind returns the kind of a key's changes, and whether its value is a
// list of entries that each count alone.
func settingKind(key string) (kind string, isSet bool) {
	first, _, _ := strings.Cut(strings.TrimPrefix(key, "test."), ".")
	if kind, ok := map[string]string{
		"permissions": "permission", "expect": "assertion", "controls": "control", "require": "requirement", "waivers": "waiver",
		"source": "setting",
		"assets": "setting", "exit_codes": "setting",
	}[first]; ok {
		return kind, true
	}
	return cmp.Or(map[string]string{"rules": "rule", "environment": "environment", "environments": "environment"}[first], "setting"), false
}

func settingChanges(was, is map[string]any) (changes []Change) {
	keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		kind, isSet := settingKind(key)
		c := Change{Kind: kind, Name: key, Action: actionChanged, Old: valueText(was[key]), New: valueText(is[key])}
		oldList, wasList := was[key].([]any)
		newList, isList := is[key].([]any)
		switch {
		case (was[key] == nil) == (is[key] == nil) && c.Old == c.New:
			continue
		case isSet && (wasList || isList):
			entries := slices.Concat(missingEntries(c, actionRemoved, oldList, newList), missingEntries(c, actionAdded, newList, oldList))
			if changes = append(changes, entries...); len(entries) > 0 {
				continue
			}
			c.Action = actionReordered
		case was[key] == nil:
			c.Action = actionAdded
		case is[key] == nil:
			c.Action = actionRemoved
		}
		changes = append(changes, c)
	}
	return changes
}

// missingEntries returns a change for each entry of list that other lacks.
func missingEntries(of Change, action string, list, other []any) (changes []Change) {
	known := map[string]bool{}
	for _, entry := range other {
		known[valueText(entry)] = true
	}
	for _, entry := range list {
		c := Change{Kind: of.Kind, Name: of.Name, Action: action, New: valueText(entry)}
		if known[c.New] {
			continue
		}
		if action == actionRemoved {
			c.Old, c.New = c.New, ""
		}
		changes = append(changes, c)
	}
	return changes
}

func rateStepSetting(c Change, a, b config.Step) (Risk, string) {
	switch first, _, _ := strings.Cut(c.Name, "."); first {
	case "skill", "run":
		return RiskHigh, "another command runs, and may pass what the old one rejected"
	case "environment":
		if c.Name == "environment.description" {
			return RiskLow, "a description changes nothing that runs"
		}
		return RiskHigh, "the helper runs with another interpreter or image, whose content the lock does not pin"
	case "cwd", "env", "stdin", "wheelhouse":
		return RiskMedium, "the helper gets other input, which can change what it runs and what it checks"
	case "report_file":
		return RiskMedium, "the report is read from another place"
	case "report":
		was, is := cmp.Or(a.Report, config.ReportPackages), cmp.Or(b.Report, config.ReportPackages)
		if was != is && was != config.ReportNone && (was != config.ReportJSON || is == config.ReportNone) {
			return RiskHigh, "less of the helper's report is checked"
		}
		return RiskLow, "the report is checked at least as closely as before"
	case "expect":
		return rateEntry(c, "one more assertion must hold", "the report no longer has to meet this assertion")
	case "expect_messages":
		return RiskLow, "a message changes nothing that is checked"
	case "exit_codes":
		if c.Action == actionAdded && c.New != "0" {
			return RiskMedium, "with this exit code, the helper's findings now decide whether it blocks"
		}
		return RiskLow, "no more exit codes are allowed than before"
	case "level":
		if b.Level == string(checks.Warning) {
			return RiskHigh, "the step no longer blocks a release"
		}
		return RiskLow, "the step blocks a release if it fails"
	case "assets":
		return rateAsset(c, RiskHigh, "what the helper writes under this name is now published")
	case "controls":
		return rateEntry(c, "the step must reject one more input", "nothing shows any more that the step rejects this input")
	case "timeout":
		// The default grows with the candidate, so going back to it may raise the limit.
		return rateLimit(b.Timeout == 0 || b.Timeout > cmp.Or(a.Timeout, config.Duration(30*time.Second)))
	case "memory":
		return rateLimit(cmp.Or(b.Memory, 512<<20) > cmp.Or(a.Memory, 512<<20))
	case "repeat":
		if max(b.Repeat, 1) < a.Repeat {
			return RiskMedium, "fewer runs must agree"
		}
		return RiskLow, "at least as many runs must agree"
	}
	switch {
	case c.Name != "test.run":
		return RiskHigh, unratedReason
	case c.Action == actionRemoved:
		return RiskMedium, "the skill's own tests no longer run"
	case c.Action == actionAdded:
		return RiskLow, "the skill's own tests now run, though never in a check"
	}
	return RiskMedium, "other tests run, though never in a check"
}

func rateEntry(c Change, added, removed string) (Risk, string) {
	if c.Action == actionAdded {
		return RiskLow, added
	}
	return RiskHigh, removed
}

func rateAsset(c Change, added Risk, reason string) (Risk, string) {
	if c.Action == actionAdded {
		return added, reason
	}
	return RiskMedium, "these files are no longer checked or published"
}

func rateLimit(raised bool) (Risk, string) {
	if raised {
		return RiskMedium, "the helper may use more of the machine"
	}
	return RiskLow, "the limit is no higher than before"
}

func rateConfigSetting(c Change, a config.Config) (Risk, string) {
	switch {
	case c.Action == actionReordered:
		return RiskLow, sameEntriesReason
	case c.Kind == "rule":
		return rateRuleLevel(strings.TrimPrefix(c.Name, "rules."), c.Old, c.New)
	case c.Kind == "waiver":
		return rateWaiver(c, a.Waivers)
	case c.Name == "require.files" || strings.HasPrefix(c.Name, "require.members."):
		return rateEntry(c, "a release must hold more", "a release may now lack this")
	case c.Name == "source.generated":
		return rateGenerated(c)
	case c.Name == "assets":
		return rateAsset(c, RiskMedium, "files that match are now published with the release")
	case c.Kind == "environment":
		return RiskLow, "no step uses this environment"
	case c.Name == "bundled" && c.New == "false":
		return RiskHigh, "the bundled step no longer compares the manifest with the release"
	case c.Name == "bundled":
		return RiskLow, "the bundled step runs"
	case c.Name == "strict" && c.New == "true":
		return RiskLow, "warnings now block a release"
	case c.Name == "strict":
		return RiskHigh, "warnings no longer block a release"
	case c.Name == "index" && c.New == "private":
		return RiskMedium, "local versions, plain Linux tags and URL dependencies now pass"
	case c.Name == "index":
		return RiskLow, "a release must meet the rules of PyPI"
	case c.Name == "build_timeout":
		var b config.Config
		_ = b.BuildTimeout.UnmarshalText([]byte(c.New)) // empty is the default
		if b.BuildTimeLimit() < a.BuildTimeLimit() {
			return RiskHigh, "a build that runs out of time only warns, so a broken sdist may pass"
		}
		return RiskLow, "an sdist has no less time to build"
	case c.Name == "sandbox.image":
		return RiskHigh, "helpers in containers run in another image, which the lock does not pin"
	case c.Name == "sandbox.cpu":
		var cores float64
		_ = json.Unmarshal([]byte(c.New), &cores) // empty is the default
		return rateLimit(cmp.Or(cores, 1) > cmp.Or(a.Sandbox.CPU, 1))
	}
	return RiskHigh, unratedReason
}

func rateGenerated(c Change) (Risk, string) {
	if c.Action == actionRemoved {
		return RiskLow, "these members are compared with the commit again"
	}
	// Only a literal ending, such as the .mo of *.mo, shows that a glob matches no code.
	ext := strings.ToLower(path.Ext(c.New))
	if slices.Contains([]string{".mo", ".css", ".map", ".png", ".svg", ".ico", ".woff", ".woff2", ".md", ".rst"}, ext) {
		return RiskMedium, "these members are no longer compared with the commit"
	}
	return RiskHigh, "these members, which may be code, are no longer compared with the commit"
}

func rateRuleLevel(id, before, after string) (Risk, string) {
	// With no level set, a finding may have another severity than its rule.
	const off, warning, mostlyWarning, mostlyError, always = 0, 1, 2, 3, 4
	rank := map[string]int{decide.LevelOff: off, string(checks.Warning): warning, "": mostlyError, string(checks.Error): always}
	if rule, err := checks.Find(id); err == nil && rule.Severity == checks.Warning {
		rank[""] = mostlyWarning
	}
	switch was, is := rank[before], rank[after]; {
	case is > was:
		return RiskLow, "the rule is at least as strict as before"
	case was >= mostlyError && is < mostlyError:
		return RiskHigh, "the rule no longer blocks a release"
	case is == off:
		return RiskMedium, "the rule no longer warns"
	}
	return RiskMedium, "the level is the rule's usual one, but single findings may now be less severe"
}

func rateWaiver(c Change, earlier []config.Waiver) (Risk, string) {
	if c.Action == actionRemoved {
		return RiskLow, "this waiver no longer excuses anything"
	}
	var w config.Waiver
	_ = json.Unmarshal([]byte(c.New), &w) // it was written from one
	reason := "the findings that it matches no longer block a release"
	for _, old := range earlier {
		if old.Rule == w.Rule && (old.File == "" || old.File == w.File) && (old.Member == "" || old.Member == w.Member) {
			if w.Until <= old.Until {
				return RiskLow, "it excuses no more, and for no longer, than a waiver at the base"
			}
			reason = "the findings that it matches are excused for longer"
		}
	}
	switch {
	case strings.HasPrefix(w.Rule, "secret-"):
		return RiskHigh, "what looks like a secret may be published"
	case strings.Trim(w.File+w.Member, "*?/.") == "":
		return RiskHigh, "it excuses the rule in every file"
	}
	return RiskMedium, reason
}

// flatSettings returns each value that is no object, under a key such as "env.LANG".
func flatSettings(prefix string, value any) map[string]any {
	object, ok := value.(map[string]any)
	if !ok {
		return map[string]any{strings.TrimSuffix(prefix, "."): value}
	}
	flat := map[string]any{}
	for key, child := range object {
		maps.Copy(flat, flatSettings(prefix+key+".", child))
	}
	return flat
}

// asJSON returns a part of the config as JSON's own maps, lists and values.
func asJSON(part any) (value any) {
	decoder := json.NewDecoder(strings.NewReader(valueText(part)))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		panic(err) // only a field that JSON cannot hold gets here, whatever the input
	}
	return value
}

// valueText returns text as it is, nothing for nil, and all else as JSON.
func valueText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // asJSON refuses the empty result
	return strings.TrimSuffix(data.String(), "\n")
}
