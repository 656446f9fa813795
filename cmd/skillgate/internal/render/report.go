package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/words"
)

// reportCommands check downloaded files against the record. They hold no text
// but the digest, so no file's name can act as a command.
const reportCommands = `echo 'DIGEST  gate.json' | sha256sum -c &&
jq -e '.predicate.decision == "accepted"' gate.json &&
jq -r '.subject[] | "\(.digest.sha256)  \(.name)"' gate.json | sha256sum -c &&
jq -e '[$ARGS.positional[] | select(endswith(".whl"))[2:]] - [.subject[].name] == []' gate.json --args ./*`

// Report returns the report that publish attaches to a release. It depends on the
// record alone, and lists every file.
func Report(v *gate.Verification) string {
	p := &v.Record.Predicate
	m := &markdown{}
	m.printf("# Release report\n\n%s\n\n", acceptance(p))
	m.printf("This page retells the record, `gate.json`, for people. **It is not evidence:** whoever can edit the release can edit it. " +
		"[Check the files](#check-the-files) against the record.\n\n")
	m.fact("Repository", code(p.Source.Repository))
	m.fact("Tag", code(p.Source.Tag))
	m.fact("Commit", code(p.Source.Commit))
	m.fact("Workflow run", code(p.Source.Run))
	m.fact("Checked", p.Time.UTC().Format(time.DateTime)+" UTC, by skillgate "+code(cmp.Or(p.Gate.Version, "of unknown version")))
	m.fact("Digest of the record", code(v.Digest))
	m.checklist(p)
	m.findingsBySeverity(p, "Errors")
	m.printf("\n### How it was judged\n\n")
	m.judgement(p)
	m.whatChanged(p.Changes)

	m.printf("\n### Files\n\n| File | Size | SHA-256 |\n| --- | ---: | --- |\n")
	sums := checksums(v.Record)
	for _, f := range p.Files {
		m.row(code(f.Name), size(f.Size), code(sums[f.Name]))
	}
	m.printf("\n### Check the files\n\nPut `gate.json` and the files above in one folder; any that the release lacks are on the package index. Run there:\n\n")
	m.printf("```sh\n%s\n```\n\n", strings.Replace(reportCommands, "DIGEST", strings.TrimPrefix(v.Digest, "sha256:"), 1))
	m.printf("This succeeds only if the record has the digest above, says accepted, gives each file's SHA-256, and lists every wheel in the folder.\n" +
		"To know whose record it is, compare the digest with one from elsewhere, such as the workflow run's summary.\n" +
		"`skillgate audit` also checks the tag, a signature and the helpers' output.\n")
	return m.String()
}

// ReleaseNotes returns a short text for a new release that has none.
func ReleaseNotes(v *gate.Verification) string {
	p := &v.Record.Predicate
	m := &markdown{}
	m.printf("%s\n\n", acceptance(p))
	for q, a := range answersOf(p) {
		sign, word := a.result()
		if unchecked := strings.Join(first(3, slices.Concat(a.gaps, a.notes)), "; "); a.unasked && unchecked != "" {
			word += ": " + unchecked
		} else if unchecked != "" {
			word += ". Not checked: " + unchecked
		}
		m.printf("- %s %s %s.\n", sign, questions[q].title, capital(word))
	}
	m.printf("\nThe record, `gate.json`, has the digest %s.\n", code(v.Digest))
	return m.String()
}

func acceptance(p *evidence.Predicate) string {
	decision, reason := verdict(p)
	what := cmp.Or(fewPackages(p), words.Count(len(p.Files), "asset"))
	return "skillgate **" + string(decision) + "** " + what + ": " + prose(reason) + "."
}
