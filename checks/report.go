package checks

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/each"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/ruleid"
	"github.com/skillgate/skillgate/internal/strictjson"
	"github.com/skillgate/skillgate/internal/text"
)

func reportRules() []Rule {
	return []Rule{{
		ID: ruleid.ReportInvalid, Severity: Error,
		Summary: "A helper's report can be read in one way only",
		Doc: "The report is one JSON value in UTF-8 on standard output, with no key twice in an object and nothing after it. " +
			"Types and the spelling of keys are strict: `true` is not `1`, and `1` is neither `\"1\"` nor `1.0`.",
		Fix: "print one JSON report on standard output, and everything else on standard error",
	}, {
		ID: ruleid.ReportMismatch, Severity: Error,
		Summary: "A helper's report agrees with the candidate",
		Doc: "The gate reads the candidate itself. `valid` must be `true`, `rows` the number of packages, `packages` each package once " +
			"with its version, and `files`, if given, every file with its checksum.",
		Fix: "correct the manifest or the build if the report is right, and the helper if it is not",
	}}
}

// ParseReport reads a helper's output as one JSON value, strictly. A number
// written as an integer is an int64 if it fits, and any other a float64.
//
// Deprecated: It is not part of the rules, and is kept only for compatibility.
func ParseReport(output []byte) (any, error) { return strictjson.Parse(output) }

// maxReportFindings leaves room for one finding for each file of the largest
// candidate. A helper can make up any number of entries.
const maxReportFindings = 1000

// Report compares the output of a step with "report: packages" with the
// candidate, and returns everything that is wrong with it.
func Report(output []byte, archives []*dist.Archive) []Finding {
	c := reportCheck{invalid: lookup(ruleid.ReportInvalid), mismatch: lookup(ruleid.ReportMismatch)}
	if value, err := strictjson.Read(output); err != nil {
		c.add(c.invalid, "the report cannot be read: %v", err)
	} else if report, ok := as[strictjson.Object](&c, value, "the report", "an object"); ok {
		c.check(report, archives)
	}
	if c.dropped > 0 {
		c.findings = append(c.findings, c.invalid.complete(found("the report has %d more faults", c.dropped)))
	}
	return c.findings
}

type reportCheck struct {
	invalid, mismatch Rule
	findings          []Finding
	dropped           int
}

func (c *reportCheck) add(rule Rule, format string, args ...any) {
	if len(c.findings) == maxReportFindings {
		c.dropped++
		return
	}
	c.findings = append(c.findings, rule.complete(found(format, args...)))
}

func (c *reportCheck) check(report strictjson.Object, archives []*dist.Archive) {
	packages := Packages(archives)
	if valid, ok := reportField[bool](c, report, "", "valid", "true or false"); ok && !valid {
		c.add(c.mismatch, "the report says valid is false; expected true")
	}
	if rows, ok := reportField[int64](c, report, "", "rows", "an integer"); ok && rows != int64(len(packages)) {
		c.add(c.mismatch, "the report says rows is %d, but the number of packages in the candidate is %d", rows, len(packages))
	}
	versions := each.Map(packages, func(p Package) claim { return claim{p.Name, p.Version} })
	c.checkList(report, listForm{"packages", "package", "version", pep440.NormalName, pep440.Key}, versions)

	if _, given := report.Get("files"); given || misspelling(report, "files") != "" {
		sums := each.Map(archives, func(a *dist.Archive) claim { return claim{a.Name, a.SHA256} })
		c.checkList(report, listForm{"files", "name", "sha256", strings.Clone, strings.ToLower}, sums)
	}
}

// A claim is a package and its version, or a file and its checksum.
type claim struct{ name, value string }

// A listForm gives the keys of a list of claims, and says which spellings are equal.
type listForm struct {
	key, nameKey, valueKey  string
	normalName, normalValue func(string) string
}

func (form listForm) normal(c claim) claim {
	return claim{form.normalName(c.name), form.normalValue(c.value)}
}

func (c *reportCheck) checkList(report strictjson.Object, form listForm, actualEntries []claim) {
	claims, whole := c.readList(report, form)
	actual, isTrue := map[string]string{}, map[claim]bool{}
	for _, t := range actualEntries {
		actual[form.normalName(t.name)], isTrue[form.normal(t)] = t.value, true
	}
	seen, contradicted := map[claim]bool{}, map[string]bool{}
	for _, said := range claims {
		key := form.normal(said)
		switch value, known := actual[key.name]; {
		case seen[key]:
			c.add(c.mismatch, "the report lists %s more than once in %s", text.Word(said.name), form.key)
		case !known:
			c.add(c.mismatch, "the report lists %s in %s, but it is not in the candidate", text.Word(said.name), form.key)
		case !isTrue[key]:
			contradicted[key.name] = true
			c.add(c.mismatch, "the report says the %s of %s is %s, but it is %s", form.valueKey, text.Word(said.name), text.Word(said.value), text.Word(value))
		}
		// Past the cap a false claim is only counted, whether it is repeated or not.
		if isTrue[key] || c.dropped == 0 {
			seen[key] = true
		}
	}
	for _, t := range actualEntries {
		if key := form.normal(t); whole && !seen[key] && !contradicted[key.name] {
			c.add(c.mismatch, "the report leaves %s (%s %s) out of %s", text.Word(t.name), form.valueKey, text.Word(t.value), form.key)
		}
	}
}

// readList returns the entries that are well formed, and whether that is all of them.
func (c *reportCheck) readList(report strictjson.Object, form listForm) (claims []claim, whole bool) {
	items, ok := reportField[strictjson.Array](c, report, "", form.key, "an array")
	if !ok {
		return nil, false
	}
	count := 0
	for offset := range items.Offsets() {
		where := form.key + "[" + strconv.Itoa(count) + "]"
		count++
		if entry, ok := as[strictjson.Object](c, items.At(offset), "the report's "+where, "an object"); ok {
			name, hasName := reportField[string](c, entry, where+".", form.nameKey, "a string")
			value, hasValue := reportField[string](c, entry, where+".", form.valueKey, "a string")
			if hasName && hasValue {
				claims = append(claims, claim{name, value})
			}
		}
	}
	return claims, len(claims) == count
}

// reportField returns a required field. The same key in another letter case is
// a fault even beside the right one: some JSON readers would take its value.
func reportField[T any](c *reportCheck, object strictjson.Object, where, key, expected string) (T, bool) {
	value, present := object.Get(key)
	if other := misspelling(object, key); other != "" {
		c.add(c.invalid, "the report has the key %s; expected the spelling %q", text.Quote(where+other), where+key)
	} else if !present {
		c.add(c.invalid, "the report has no %q; expected %s", where+key, expected)
	}
	if !present {
		var zero T
		return zero, false
	}
	return as[T](c, value, "the report's "+where+key, expected)
}

func misspelling(object strictjson.Object, key string) string {
	first := ""
	for other := range object.All() {
		if other != key && strings.EqualFold(other, key) {
			first = min(cmp.Or(first, other), other)
		}
	}
	return first
}

func as[T any](c *reportCheck, value any, what, expected string) (T, bool) {
	typed, ok := value.(T)
	if !ok {
		c.add(c.invalid, "%s is %s; expected %s", what, describeJSON(value), expected)
	}
	return typed, ok
}

func describeJSON(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return "the string " + text.Quote(value)
	case float64:
		return fmt.Sprintf("the floating-point number %v", value)
	case strictjson.Array:
		return "an array"
	case strictjson.Object:
		return "an object"
	}
	return fmt.Sprint(value)
}
