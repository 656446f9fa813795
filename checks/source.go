package checks

import (
	"cmp"
	"path"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/origin"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/sourcetree"
	"github.com/skillgate/skillgate/internal/text"
)

func sourceRules() []Rule {
	const unclaimed = " With no claimed commit, it only warns."
	findings := derive(func(r *release) []Finding { return sourceComparison.get(r).findings }, sourceComparison)
	return []Rule{{
		ID: "source-differs", Severity: Error,
		Summary: "The release's code is the commit's",
		Doc: "Fires when code or a build script in a wheel or an sdist differs from the commit's. Other files only warn. " +
			"A version module or protobuf module with code that its generator does not write counts as changed. Line ends, version stamps, " +
			"what the backend writes, what the commit's build files declare as generated, and `source.generated` do not count." + unclaimed,
		Fix:    "build from a clean checkout of the commit",
		shared: findings, skip: withoutSource,
	}, {
		ID: "source-tag", Severity: Error,
		Summary: "The release's tag is at the claimed commit",
		Doc:     "Fires when the checkout has the tag at another commit than the one that the record would name. `--trial` lifts this rule.",
		Fix:     "check out the tag and build again, or correct --source-sha",
		check:   checkSourceTag,
		skip: func(r *release) string {
			return cmp.Or(skipIf(r.Trial, "this is a trial"), withoutSource(r), skipIf(r.Source != nil && r.Source.TagCommit == "", "the checkout has no release tag"))
		},
	}, {
		ID: "source-startup", Severity: Error,
		Summary: "Code that runs whenever Python starts comes from the commit",
		Doc:     "Fires when a wheel has a `.pth` file that runs code, a `sitecustomize` or a `usercustomize`, that the commit neither holds nor names in its build files." + unclaimed,
		Fix:     "find out what added the file before you publish",
		shared:  findings, skip: withoutSource,
	}, {
		ID: "source-extra", Severity: Warning,
		Summary: "The release has no files that the commit lacks",
		Doc: "Fires once for each folder with members that the commit lacks. Compiled output, what the backend writes, " +
			"what the commit's build files declare as generated, and `source.generated` do not count.",
		Fix:    "commit the files, or build from a clean checkout",
		shared: findings, skip: withoutSource,
	}, {
		ID: "source-missing", Severity: Warning,
		Summary: "The package's tracked files are in the release",
		Doc: "Fires when a package's folder in the commit has files that no wheel or sdist has. " +
			"Tests, documentation, hidden files and the sources of compiled files do not count.",
		Fix:    "include them as package data, and check the ignore patterns; if they are left out on purpose, waive this",
		shared: findings, skip: withoutSource,
	}}
}

// CompareWith has the scan hash each member as git does, so that only those
// which differ from the commit's are read again. Call it before the scan.
// format may wait for git, and returns false if there is no commit.
func (c *Contents) CompareWith(format func() (sourcetree.Format, bool)) { c.facts().HashBlobs(format) }

func sourceResult(r *release) sourcetree.Result {
	return sourceComparison.get(r.with(r.scope.Declare(needs(sourceComparison)))).Result
}

func withoutSource(r *release) string {
	result := sourceResult(r)
	return skipIf(!result.Compared, "not compared: "+result.Reason)
}

func checkSourceTag(r *release) []Finding {
	t := r.Source
	f := found("the checkout has the tag %s at %.12s, but the release is from %.12s", text.Word(t.Tag), t.TagCommit, t.Commit)
	if !t.Claimed {
		f = f.asWarning()
	}
	return findingIf(t.TagCommit != t.Commit, f)
}

// A comparison is what came of comparing the candidate with the commit.
type comparison struct {
	sourcetree.Result
	findings []Finding
}

var sourceComparison = derive(compareWithSource, facts.BlobID, lostFiles)

func compareWithSource(r *release) (c comparison) {
	notCompared := func(why string) comparison { return comparison{Result: sourcetree.Result{Reason: why}} }
	if r.Source == nil {
		return notCompared("there is no checkout")
	}
	if r.Source.NotCompared != "" {
		return notCompared(r.Source.NotCompared)
	}
	const unreadable = "the commit's files could not be read"
	index, err := origin.NewIndex(r.Source)
	if err != nil {
		return notCompared(unreadable)
	}
	var absent []string
	var compared []*sourceProject
	shipped := make(map[string]bool, len(r.Source.Files))
	for _, b := range buildsOf(r.projects) {
		project := index.Find(b.Name, moduleNames(b.archives))
		if project == nil {
			absent = append(absent, b.Name)
			continue
		}
		p := newSourceProject(project, b)
		for _, a := range b.archives {
			files := p.locate(r, a)
			if p.compare(a, files) != nil {
				return notCompared(unreadable)
			}
			c.count(files, shipped)
			c.findings = append(c.findings, inArchive(a, p.findings(a, files))...)
		}
		compared = append(compared, p)
	}
	if c.Compared = len(compared) > 0; !c.Compared {
		return notCompared("the commit has no project named " + cmp.Or(listOf(absent, text.Word), "as in the candidate"))
	}
	for _, p := range compared {
		c.findings = append(c.findings, p.missing(shipped, lostFiles.get(r))...)
	}
	for _, b := range buildsOf(r.projects) {
		if len(absent) > 0 && b.Name == absent[0] {
			absent = absent[1:]
			c.findings = append(c.findings, found("the commit has no project named %s, so its files were not compared", text.Word(b.Name)).
				under("source-extra").inFile(b.archives[0].Name, 0).withHint("remove its files from DIST, or release it from its own repository"))
			for _, a := range b.archives {
				c.Unknown += len(sourceMembers(a))
			}
		}
	}
	if !r.Source.Claimed {
		for i, f := range c.findings {
			c.findings[i] = f.asWarning()
		}
	}
	return c
}

func (c *comparison) count(files []*sourceFile, shipped map[string]bool) {
	for _, f := range files {
		switch shipped[f.path] = true; f.verdict {
		case sameAsSource:
			c.Same++
		case generatedByBuild:
			c.Generated++
		case differs, differsNotCode:
			c.Differing++
		default:
			c.Unknown++
		}
	}
}

// sourceMembers returns the members to compare: all files but a wheel's metadata.
func sourceMembers(a *dist.Archive) (members []*dist.Member) {
	for i := range a.Members {
		m := &a.Members[i]
		isMetadata := a.Kind == dist.Wheel && strings.HasPrefix(path.Clean(m.Name), a.Root+"/") && path.Ext(m.Name) != ".py"
		if !isMetadata && (m.Type == dist.Regular && m.Read || m.Type == dist.Symlink || m.Type == dist.Hardlink) {
			members = append(members, m)
		}
	}
	return members
}

func moduleNames(archives []*dist.Archive) (names []string) {
	for _, a := range archives {
		for i := range a.Members {
			if name := a.Members[i].Name; path.Ext(name) == ".py" {
				name, _ = site.InstallPath(memberPath(a, name))
				names = append(names, name)
			}
		}
	}
	return names
}
