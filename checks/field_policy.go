package checks

import (
	"unicode/utf8"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/classifier"
	"github.com/skillgate/skillgate/checks/internal/fieldvalue"
	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/text"
)

func checkFieldPolicy(_ *release, a *dist.Archive) []Finding {
	const maxSummary = 512
	var findings []Finding
	hasExpression := len(statedFields(a, "License-Expression")) > 0
	for _, f := range statedFields(a) {
		switch f.Name {
		case "Summary":
			if n := utf8.RuneCountInString(f.Value); n > maxSummary {
				findings = append(findings, found("Summary has %d characters; PyPI takes %d at most", n, maxSummary).atField(a, f))
			}
		case "Author-email", "Maintainer-email":
			findings = append(findings, fieldExpected(a, f, fieldvalue.Email(f.Value))...)
		case "Home-page", "Download-URL":
			findings = append(findings, fieldExpected(a, f, fieldvalue.URL(f.Value))...)
		case "Project-URL":
			findings = append(findings, fieldExpected(a, f, projectURLFault(f.Value))...)
		case "License":
			if hasExpression {
				findings = append(findings, found("License and License-Expression are both given; PyPI takes only one").atField(a, f).
					withHint("keep the SPDX expression, remove the other licence text, and build again"))
			}
		}
	}
	return findings
}

func projectURLFault(value string) string {
	label, url := projectURLParts(value)
	switch {
	case label == "" || url == "":
		return "a label, a comma and a URL"
	case utf8.RuneCountInString(label) > 32:
		return "a label of 32 characters at most"
	}
	return fieldvalue.URL(url)
}

func checkLocalVersion(_ *release, a *dist.Archive) []Finding {
	for _, f := range statedFields(a, "Version") {
		if v, ok := pep440.Parse(f.Value); ok && len(v.Local) > 0 {
			return []Finding{found("version %s has a local part, which PyPI refuses; expected one such as %s", text.Word(f.Value), text.Word(v.Public().String())).atField(a, f)}
		}
	}
	return nil
}

func checkClassifiers(_ *release, a *dist.Archive) []Finding {
	var findings []Finding
	for _, f := range statedFields(a, "Classifier") {
		verdict, instead := classifier.Judge(f.Value)
		if verdict == classifier.Known {
			continue
		}
		finding := found("the classifier %s ", text.Quote(f.Value)).atField(a, f)
		switch verdict {
		case classifier.New:
			finding.Message += "is not known here; PyPI refuses it unless it was added lately"
			finding = finding.asWarning()
		case classifier.Private:
			finding.Message += "is there to make PyPI refuse the upload"
			finding = finding.withHint("set index: private if this is not for PyPI; otherwise remove the classifier")
		case classifier.Deprecated:
			finding.Message += "is deprecated, and PyPI refuses it"
		default:
			finding.Message += "is not one of PyPI's"
		}
		if instead != "" {
			finding.Message += "; did you mean " + text.Quote(instead) + "?"
		}
		findings = append(findings, finding)
	}
	return findings
}
