package release

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/testkit/githubtest"
)

// reports makes the job attach a report in these words, as one version of skillgate would.
func (j *publishJob) reports(words string) *publishJob {
	j.opts.Report = func(v *gate.Verification) (report, notes string) {
		return words + "\n" + string(v.Record.Checksums()), "notes of " + words
	}
	return j
}

func (j *publishJob) report() string {
	j.t.Helper()
	assets := j.only().Assets
	if i := slices.IndexFunc(assets, func(a githubtest.Asset) bool { return a.Name == reportName }); i >= 0 {
		return string(assets[i].Data)
	}
	return ""
}

func (j *publishJob) publishesUntouched() *Publication {
	j.t.Helper()
	before := j.writes()
	p := j.publishes()
	if n := j.writes() - before; n > 0 {
		j.t.Errorf("it sent %d changes to a finished release", n)
	}
	return p
}

func TestTheReportComesBeforeTheRecord(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{}).reports("one")
	j.publishes()
	r := j.isPublic()
	if names := namesOf(r); !slices.Equal(names[4:], []string{reportName, "gate.json"}) || !strings.HasPrefix(r.Body, "notes of one\n`"+reportName) {
		t.Errorf("assets %v, notes %q", names, r.Body)
	}
	j.audits(AuditOptions{}, AuditPassed, reportName+" is not evidence")
	j.audits(AuditOptions{}, AuditPassed, "nothing else is there")
}

func TestAReleaseOfAnotherVersionIsLeftAsItIs(t *testing.T) {
	for _, hadReport := range []bool{false, true} {
		j := newPublishJob(t, githubtest.Options{})
		if hadReport {
			j.reports("old words")
		}
		j.publishes()
		if p := j.reports("new words").publishesUntouched(); slices.Contains(p.Kept, reportName) != hadReport {
			t.Errorf("kept %v", p.Kept)
		}
		j.audits(AuditOptions{}, AuditPassed, "nothing else is there")
	}
}

func TestAnUnfinishedDraftKeepsItsReportOrGetsOne(t *testing.T) {
	for want, removed := range map[string][]string{"old words": {"gate.json"}, "new words": {"gate.json", reportName}} {
		j := newPublishJob(t, githubtest.Options{}).reports("old words")
		j.opts.Draft = true
		j.publishes()
		for _, name := range removed {
			j.RemoveAsset(jobTag, name)
		}
		j.opts.Draft = false
		j.reports("new words").publishes()
		if j.isPublic(); !strings.Contains(j.report(), want) {
			t.Errorf("want %q in %q", want, j.report())
		}
	}
}

func TestAReportThatContradictsTheRecord(t *testing.T) {
	for says, edit := range map[string]*strings.Replacer{
		"it is the report of another record":                   strings.NewReplacer("sha256:", "sha256:0"),
		"it does not give the recorded SHA-256 of " + jobSdist: strings.NewReplacer(fsx.Sum([]byte("the bytes of "+jobSdist)), fsx.Sum(nil)),
	} {
		j := newPublishJob(t, githubtest.Options{}).reports("words")
		j.publishes()
		j.PutAsset(jobTag, reportName, []byte(edit.Replace(j.report())))
		j.audits(AuditOptions{}, AuditPassed, `"status":"warning","detail":"do not rely on `+reportName+": "+says)
		j.refusesUntouched(says, "delete it")
		j.RemoveAsset(jobTag, reportName)
		j.publishesUntouched()
	}
}

func TestExistingNotesAndFilesAreKept(t *testing.T) {
	for _, notes := range []string{"", "theirs"} {
		j := newPublishJob(t, githubtest.Options{}).reports("words")
		j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true, Body: notes})
		j.PutAsset(jobTag, reportName, []byte("their own"))
		j.publishes()
		if r := j.isPublic(); r.Body != notes || j.report() != "their own" {
			t.Errorf("notes %q, report %q", r.Body, j.report())
		}
		j.audits(AuditOptions{}, AuditPassed, "it is not skillgate's report")
	}
}

func TestTheReportGivesWayOnAFullRelease(t *testing.T) {
	j := newPublishJob(t, githubtest.Options{}).reports("words")
	j.AddRelease(githubtest.Release{Tag: jobTag, Draft: true})
	for i := range maxAssets - 5 {
		j.PutAsset(jobTag, fmt.Sprint("other", i), []byte("x"))
	}
	j.publishes()
	if r := j.isPublic(); len(r.Assets) != maxAssets || j.report() != "" {
		t.Errorf("%d assets, report %q", len(r.Assets), j.report())
	}
}

func FuzzCheckReport(f *testing.F) {
	record := &evidence.Record{Subject: []evidence.Subject{{Digest: evidence.Digest{SHA256: fsx.Sum(nil)}}}}
	f.Add(reportMark + "sha256:ab -->\n" + fsx.Sum(nil))
	f.Fuzz(func(t *testing.T, report string) {
		if checkReport([]byte(report), record, "sha256:ab") == nil && (!strings.Contains(report, "sha256:ab ") || !strings.Contains(report, fsx.Sum(nil))) {
			t.Errorf("%q passes", report)
		}
	})
}
