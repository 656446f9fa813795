package main

import (
	"cmp"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testkit/disttest"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

// newReleaser is a user in an empty repository, with a build of 1.2.3 in dist.
func newReleaser(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.shell(0, "git init -q; git config user.name test; git config user.email test@example.com")
	u.write("dist/demo-1.2.3-py3-none-any.whl", string(disttest.Wheel{}.Bytes()))
	return u
}

func TestNewSkillPassesAsWritten(t *testing.T) {
	t.Parallel()
	for language, program := range map[string]string{"python": "python3", "node": "node", "shell": "sh"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			need.Program(t, program)
			u := newReleaser(t)
			u.run(0, "new", "notes", "--language", language)
			if out := u.run(0, "lock", "--yes"); strings.Contains(out, "warning:") {
				t.Errorf("lock warns:\n%s", out)
			}
			u.run(0, "test", "--dist", "none-built")
			u.run(0, "check")
			if steps := u.record().Steps; !steps[len(steps)-1].Controls[0].Rejected {
				t.Error("the control was not rejected")
			}
			// The skill's own test must notice a helper that finds nothing.
			u.shell(0, `for f in skills/notes/scripts/*; do sed s/9999.0/8888.0/ "$f" >edited; mv edited "$f"; done; skillgate lock`)
			u.shell(1, "cd skills/notes; "+program+" tests/test_check.*")
		})
	}
}

// Every command, file and message here is read from the page.
func TestDocsFirstHelper(t *testing.T) {
	t.Parallel()
	const page, walk = "docs/helpers.md", "docs/helpers.md#your-first-helper"
	pages := readDocs(t)
	for language, section := range map[string]string{"python": walk, "js": page + "#the-same-in-node"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			need.Program(t, cmp.Or(map[string]string{"js": "node"}[language], "python3"))
			u, commands := newReleaser(t), docBlocks(t, pages, walk, "sh")
			block := func(section, language string) string { return docBlocks(t, pages, section, language)[0].text }

			u.shell(0, block(section, "sh"))
			helper := regexp.MustCompile("eplace `([^`]+)` with this.*\n\n```" + language).FindStringSubmatch(pages[page].text)[1]
			u.read(helper)
			u.write(helper, block(section, language))
			kept, added, _ := strings.Cut(block(walk, "diff")[1:], "+")
			u.write("skillgate.yml", strings.Replace(u.read("skillgate.yml"), kept, kept+added, 1))
			u.write("CHANGELOG.md", block(walk, "markdown"))
			u.shell(0, commands[1].text)
			mustContain(t, u.shell(1, commands[2].text), block(walk, "text"))

			out := u.shell(1, "export GITHUB_ACTIONS=true GITHUB_WORKSPACE=$PWD\n"+commands[2].text)
			if !regexp.MustCompile(`(?m)^::error .*file=CHANGELOG\.md,line=3\b.*not for 1\.2\.3`).MatchString(out) {
				t.Errorf("no annotation on the newest entry:\n%s", out)
			}

			u.write("CHANGELOG.md", strings.Replace(u.read("CHANGELOG.md"), "## ", "## 1.2.3\n\n## ", 1))
			u.shell(0, "git commit -qam entry\n"+commands[2].text)
		})
	}
}

func TestDocsSkillsForAnAgent(t *testing.T) {
	t.Parallel()
	pages, u := readDocs(t), newReleaser(t)
	for name := range pages {
		if strings.HasPrefix(name, "skills/") {
			mustContain(t, docSection(pages["docs/helpers.md"], "skills-for-a-coding-agent"), "(../"+name+")")
		}
	}
	if err := os.CopyFS(u.path("upstream/skills"), os.DirFS(docsRoot+"skills")); err != nil {
		t.Fatal(err)
	}
	out := u.shell(0, `git commit -q --allow-empty -m first
		(cd upstream; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm skills)
		SKILLGATE_URL=file://$PWD/upstream SKILLGATE_COMMIT=$(git -C upstream rev-parse HEAD)
		`+docBlocks(t, pages, "docs/helpers.md#skills-for-a-coding-agent", "sh")[0].text)
	const skill = "skills/prepare-release/SKILL.md"
	if u.read(".claude/"+skill) != pages[skill].text || strings.Contains(out, "warning:") {
		t.Errorf("the agent's copy differs, or breaks the specification:\n%s", out)
	}
	check := docBlocks(t, pages, skill+"#check", "sh")[0].text
	mustContain(t, u.shell(1, "TAG=v1.2.4\n"+check), "[version-tag]")
	u.shell(0, "TAG=v1.2.3\n"+check+docBlocks(t, pages, skill+"#fix", "sh")[0].text)
}
