package report

import (
	"cmp"
	"math"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/checks"
)

// SARIF reads the results of a SARIF 2.1.0 log, as Findings does. A note is a
// warning. Results that are suppressed, or that report no problem, are left out.
func SARIF(document any) (findings []checks.Finding, err error) {
	top := root(document, &err)
	top.need("version").oneOf("2.1.0")
	var failure error
	runs := 0
	for n := range top.need("runs").items() {
		runs++
		run := readRun(n)
		if failure = cmp.Or(failure, run.failure); run.failure != nil && n.get("results").value == nil {
			continue
		}
		// Only an empty list says that the tool looked and found nothing.
		for result := range n.need("results").items() {
			if f, ok := run.finding(result); ok && err == nil {
				findings = append(findings, f)
			}
		}
	}
	if runs == 0 {
		top.get("runs").fail("is empty, so no tool ran")
	}
	return findings, cmp.Or(err, failure)
}

// A sarifRun has what the results of one run refer to, each part read once.
type sarifRun struct {
	// components are the tool's driver, and then its extensions.
	components []component
	// overrides has, for each invocation, the levels that it gave to rules.
	overrides []map[string]string
	artifacts []location
	bases     map[string]location
	failure   error
}

type component struct {
	rules    []rule
	byID     map[string]rule
	messages map[string]string
}

type rule struct {
	id, level, help string
	messages        map[string]string
}

type location struct{ uri, base string }

func readRun(n node) *sarifRun {
	run := &sarifRun{components: []component{readComponent(n.get("tool").get("driver"))}, bases: map[string]location{}}
	for extension := range n.get("tool").get("extensions").items() {
		run.components = append(run.components, readComponent(extension))
	}
	for artifact := range n.get("artifacts").items() {
		run.artifacts = append(run.artifacts, readLocation(artifact.get("location")))
	}
	bases := n.get("originalUriBaseIds")
	for id, base := range bases.fields {
		run.bases[id] = readLocation(bases.child(bases.path+".*", base, true))
	}
	for invocation := range n.get("invocations").items() {
		run.readInvocation(invocation)
	}
	return run
}

func (run *sarifRun) readInvocation(n node) {
	levels := map[string]string{}
	for override := range n.get("ruleConfigurationOverrides").items() {
		rule, _ := run.rule(override.get("descriptor"), "", -1)
		levels[rule.id] = level(override.get("configuration"))
	}
	run.overrides = append(run.overrides, levels)
	for _, key := range []string{"toolExecutionNotifications", "toolConfigurationNotifications"} {
		for notification := range n.get(key).items() {
			if level(notification) == "error" {
				run.failure = cmp.Or(run.failure, unfinished(notification.get("message").get("text").text()))
			}
		}
	}
	if successful := n.get("executionSuccessful"); successful.present && !as[bool](successful, "true or false") {
		run.failure = cmp.Or(run.failure, unfinished("executionSuccessful is false"))
	}
}

func readComponent(n node) component {
	c := component{byID: map[string]rule{}, messages: readMessages(n.get("globalMessageStrings"))}
	for entry := range n.get("rules").items() {
		r := rule{id: entry.get("id").text(), level: level(entry.get("defaultConfiguration")), messages: readMessages(entry.get("messageStrings"))}
		r.help, _ = entry.get("helpUri").value.(string) // some tools write null
		c.rules, c.byID[r.id] = append(c.rules, r), r
	}
	return c
}

func readMessages(n node) map[string]string {
	messages := map[string]string{}
	for id, message := range n.fields {
		messages[id] = n.child(n.path+".*", message, true).get("text").text()
	}
	return messages
}

func readLocation(n node) location { return location{n.get("uri").text(), n.get("uriBaseId").text()} }
func level(n node) string          { return n.get("level").oneOf("error", "warning", "note", "none") }
func index(n node) int             { return n.integer(-1, math.MaxInt32) }

// at returns the zero value for an index that the list does not have.
func at[T any](list []T, i int) (item T) {
	if 0 <= i && i < len(list) {
		return list[i]
	}
	return item
}

// rule follows a reference, which a result may also give as an ID or an index of its own.
func (run *sarifRun) rule(reference node, id string, i int) (rule, component) {
	c := at(run.components, index(reference.get("toolComponent").get("index"))+1)
	id, i = cmp.Or(id, reference.get("id").text()), max(i, index(reference.get("index")))
	r, ok := c.byID[id]
	if !ok {
		r = c.byID[path.Dir(id)] // an ID may add one part to its rule's
	}
	if 0 <= i && i < len(c.rules) {
		r = c.rules[i]
	}
	r.id = cmp.Or(id, r.id)
	return r, c
}

func (run *sarifRun) finding(result node) (f checks.Finding, counts bool) {
	id, _ := result.get("ruleId").value.(string) // null for a syntax error, in some tools
	rule, component := run.rule(result.get("rule"), id, index(result.get("ruleIndex")))
	severity := level(result)
	switch result.get("kind").oneOf("fail", "open", "review", "pass", "notApplicable", "informational") {
	case "", "fail":
		overrides := at(run.overrides, max(0, index(result.get("provenance").get("invocationIndex"))))
		severity = cmp.Or(severity, overrides[rule.id], rule.level, "warning")
	case "open", "review": // the tool could not decide
		if severity != "error" {
			severity = "warning"
		}
	default:
		severity = cmp.Or(severity, "none")
	}
	if severity == "none" || suppressed(result) || result.get("baselineState").text() == "absent" {
		return f, false
	}

	f = checks.Finding{Rule: rule.id, Severity: checks.Warning, Message: message(result.need("message"), rule, component)}
	if severity == "error" {
		f.Severity = checks.Error
	}
	if rule.help != "" {
		f.Hint = "see " + clip(rule.help)
	}
	for place := range result.get("locations").items() {
		physical := place.get("physicalLocation")
		f.File, f.Line = run.path(physical.get("artifactLocation")), physical.get("region").get("startLine").integer(0, math.MaxInt32)
		break
	}
	return f, true
}

// suppressed reports whether a result has suppressions, none of them in doubt.
func suppressed(result node) (accepted bool) {
	list := result.get("suppressions")
	if list.value == nil {
		return false
	}
	for suppression := range list.items() {
		if cmp.Or(suppression.get("status").text(), suppression.get("state").text(), "accepted") != "accepted" {
			return false
		}
		accepted = true
	}
	return accepted
}

// maxShared bounds a text that many results can refer to. Nothing that long is shown.
const maxShared = 4 << 10

func clip(s string) string {
	if len(s) > maxShared {
		return "…"
	}
	return s
}

// message fills in a message's arguments.
func message(n node, rule rule, c component) string {
	id := n.get("id").text()
	text := cmp.Or(n.get("text").text(), clip(rule.messages[id]), clip(c.messages[id]), id, "the tool gave no message")
	var arguments []string
	for argument := range n.get("arguments").items() {
		arguments = append(arguments, argument.text())
	}
	if arguments == nil { // tools that use none do not escape their braces either
		return text
	}
	var out strings.Builder
	for text != "" && out.Len() < maxShared {
		digits, rest, closed := strings.Cut(text[1:min(len(text), 6)], "}")
		if i, err := strconv.Atoi(digits); text[0] == '{' && closed && err == nil && 0 <= i && i < len(arguments) {
			out.WriteString(arguments[i])
			text = text[min(len(text), 6)-len(rest):]
			continue
		}
		if strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "}}") {
			text = text[1:]
		}
		out.WriteByte(text[0])
		text = text[1:]
	}
	return out.String()
}

// path returns the file that a location names, or "" if it is not a local one.
func (run *sarifRun) path(n node) string {
	const maxBases = 8 // they may form a loop
	l, file := readLocation(n), ""
	if l.uri == "" {
		l = at(run.artifacts, index(n.get("index")))
	}
	for i := 0; i < maxBases && l.uri != "" && !path.IsAbs(file); i, l = i+1, run.bases[l.base] {
		if len(l.uri)+len(file) > maxShared {
			return ""
		}
		part := l.uri // a tool may not have escaped it
		if u, err := url.Parse(l.uri); err == nil {
			if u.Scheme != "" && u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
				return ""
			}
			part = u.Path
		}
		file = path.Join(part, file)
	}
	return file
}
