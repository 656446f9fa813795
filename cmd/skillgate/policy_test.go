package main

import (
	"reflect"
	"testing"
)

// testdata/script/policy*.txtar try the flags that could loosen a policy.
func TestEveryFlagIsClassifiedForAPolicy(t *testing.T) {
	underPolicy := map[string]string{
		"Policy":          "a second value is refused",
		"Config":          "it names only the repository's part",
		"Checkout":        "none is refused under strict, and a source rule that must block needs a comparison",
		"Image":           "refused if the policy has a step or an image",
		"RulesOnly":       "refused if the policy has a step",
		"ReleaseVersion":  "it cannot override the tag if the policy protects version-tag",
		"ReportOnly":      "nothing is accepted",
		"Trial":           "nothing is accepted",
		"Tag":             "recorded, and verify compares it under the policy",
		"SourceSHA":       "recorded, and verify compares it",
		"Sandbox":         "every back end runs the same steps",
		"Dist":            "what is checked is what is accepted",
		"Manifest":        "it is compared with the files",
		"Strict":          "adds checks",
		"Baseline":        "adds checks",
		"Deep":            "adds checks",
		"IndexURL":        "only for what --deep adds, and recorded",
		"Wheelhouse":      "only for what --deep adds, and each wheel used is recorded",
		"Rebuild":         "adds checks",
		"RequireApproval": "adds checks",
		"ApprovalBranch":  "only for approvals",
		"Repo":            "only for approvals",
		"Evidence":        "output",
		"Stage":           "output",
		"StageAssets":     "output",
		"SignKey":         "output",
		"Format":          "output",
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[checkCommand]()) {
		if !field.Anonymous && field.IsExported() && underPolicy[field.Name] == "" {
			t.Errorf("decide whether check's %s can loosen a policy, and add it here", field.Name)
		}
	}
}
