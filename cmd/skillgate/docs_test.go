package main

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const docsRoot = "../../"

// A docPage is a Markdown file of the manual, or a SKILL.md.
type docPage struct {
	text    string
	anchors []string
	links   []string
	blocks  []docBlock
}

// A docBlock is fenced code. Its section is the PAGE#ANCHOR of the heading above it.
type docBlock struct{ section, language, text string }

func treeFile(t *testing.T, name string) string {
	t.Helper()
	return (&user{t: t, dir: docsRoot}).read(name)
}

// readDocs returns the pages by their paths in the repository.
func readDocs(t *testing.T) map[string]docPage {
	t.Helper()
	pages := map[string]docPage{}
	for _, pattern := range []string{"README.md", "docs/*.md", "skills/*/SKILL.md"} {
		paths, _ := filepath.Glob(docsRoot + pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, file := range paths {
			name := strings.TrimPrefix(filepath.ToSlash(file), docsRoot)
			pages[name] = parseDoc(name, []byte(treeFile(t, name)))
		}
	}
	return pages
}

// docAnchor names a heading as GitHub does.
func docAnchor(title string) string {
	return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func parseDoc(name string, source []byte) docPage {
	page, section := docPage{text: string(source)}, name
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			anchor := docAnchor(string(node.Lines().Value(source)))
			page.anchors, section = append(page.anchors, anchor), name+"#"+anchor
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			page.blocks = append(page.blocks, docBlock{section, string(node.Language(source)), string(node.Lines().Value(source))})
		}
		return ast.WalkContinue, nil
	})
	return page
}

// docBlocks returns the blocks in some languages: those of one section, or with "" all.
func docBlocks(t *testing.T, pages map[string]docPage, section string, languages ...string) []docBlock {
	t.Helper()
	var blocks []docBlock
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		for _, block := range pages[name].blocks {
			if slices.Contains(languages, block.language) && (section == "" || section == block.section) {
				blocks = append(blocks, block)
			}
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("no block of %v in %s", languages, cmp.Or(section, "the docs"))
	}
	return blocks
}

func TestDocsLinksResolve(t *testing.T) {
	t.Parallel()
	pages := readDocs(t)
	for name, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path.Join(path.Dir(name), cmp.Or(file, path.Base(name)))
			if _, err := os.Stat(docsRoot + target); err != nil || anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s: the link %s leads nowhere", name, link)
			}
		}
		if strings.HasPrefix(name, "docs/") && !slices.Contains(pages["README.md"].links, name) {
			t.Errorf("README.md does not list %s", name)
		}
	}
}

func TestDocsHaveAtMostTwelvePages(t *testing.T) {
	t.Parallel()
	var pages []string
	err := fs.WalkDir(os.DirFS(docsRoot), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	})
	if err != nil || len(pages) > 12 {
		t.Errorf("the manual must have at most 12 pages, and has %d (%v): %v", len(pages), err, pages)
	}
}

// docSection returns the text under the second-level heading with this anchor.
func docSection(page docPage, anchor string) string {
	for _, section := range strings.Split(page.text, "\n## ")[1:] {
		if title, body, _ := strings.Cut(section, "\n"); docAnchor(title) == anchor {
			return body
		}
	}
	return ""
}

// docsParser returns the real command line. It sets *exited where it would exit, as after --help.
func docsParser(exited *bool) *kong.Kong {
	return kong.Must(&commands{}, kong.Vars{"version": "", "sandboxes": backends.Choices()},
		kong.Writers(io.Discard, io.Discard), kong.Exit(func(int) { *exited = true }))
}

func TestDocsNameEveryFlag(t *testing.T) {
	t.Parallel()
	pages := readDocs(t)
	// A command's flags are in the section that the table of commands links to.
	table := pages["docs/commands.md"].text
	for _, command := range docsParser(new(bool)).Model.Children {
		row := regexp.MustCompile(`(?m)^\| \[\x60` + command.Name + `\b[^\x60]*\x60\]\(([\w.-]*)#([\w-]+)`).FindStringSubmatch(table)
		if row == nil {
			t.Errorf("docs/commands.md does not list %s", command.Name)
			continue
		}
		home := "docs/" + cmp.Or(row[1], "commands.md")
		manual := docSection(pages[home], row[2])
		if command.Name == "publish" { // it has the flags of verify
			manual += docSection(pages["docs/commands.md"], "verify")
		}
		for _, flag := range command.Flags {
			if !regexp.MustCompile(`--` + flag.Name + `[^\w-]`).MatchString(manual) {
				t.Errorf("%s#%s lacks %s --%s", home, row[2], command.Name, flag.Name)
			}
		}
	}
}

func TestDocsCommandsParse(t *testing.T) {
	t.Parallel()
	const word = `(?:"[^"\n]*"|'[^'\n]*'|[^\s"'|&;<>()#])+`
	words := regexp.MustCompile(word)
	// A command starts a line, a prompt, a list item or a subshell, or follows an operator.
	call := regexp.MustCompile(`(?m)(?:^|^\$|^ *-|run:|[(|&;]) *(?:\w+=\S* +)*(?:go run )?(?:\S*/)?skillgate((?: +` + word + `)+)`)
	seen := 0
	for _, block := range docBlocks(t, readDocs(t), "", "sh", "console", "yaml") {
		script := strings.ReplaceAll(block.text, "\\\n", " ")
		if block.language == "console" {
			script = strings.Join(regexp.MustCompile(`(?m)^\$ .*`).FindAllString(script, -1), "\n")
		}
		for _, match := range call.FindAllStringSubmatch(script, -1) {
			args, exited := words.FindAllString(match[1], -1), false
			for i := range args {
				args[i] = strings.Trim(args[i], `"'`)
			}
			if _, err := docsParser(&exited).Parse(args); err != nil && !exited {
				t.Errorf("%s: skillgate%s: %v", block.section, match[1], err)
			}
			seen++
		}
	}
	if seen < 25 {
		t.Errorf("found only %d commands", seen)
	}
}

func TestDocsConfigurationsLoad(t *testing.T) {
	t.Parallel()
	pages := readDocs(t)
	for _, block := range docBlocks(t, pages, "", "yaml") {
		if !isDocConfig(block) {
			continue // TestDocsWorkflows takes all the others
		}
		if _, err := config.Parse("skillgate.yml", []byte(block.text)); err != nil {
			t.Errorf("%s: %v", block.section, err)
		}
		if err := conformingConfig([]byte(block.text)); err != nil {
			t.Errorf("%s: %v", block.section, err)
		}
	}
	shown := docBlocks(t, pages, "docs/helpers.md#a-worked-example", "yaml")[0].text
	if file := treeFile(t, "testdata/example/skillgate.yml"); shown != file {
		t.Errorf("the worked example is not testdata/example/skillgate.yml, which has:\n%s", file)
	}
}

func isDocConfig(block docBlock) bool { return strings.Contains("\n"+block.text, "\nversion: ") }

// wholeWorkflow puts around steps, a job or some jobs what they lack of a workflow.
func wholeWorkflow(part string) string {
	const job, step = "runs-on: ubuntu-24.04\n", "steps: [{run: echo}]\n"
	has := func(key string) bool { return strings.Contains("\n"+part, "\n"+key+":") }
	under := func(key, body string) string {
		return key + ":\n  " + strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n  ") + "\n"
	}
	if strings.HasPrefix(part, "- ") {
		part = under("steps", part)
	}
	switch {
	case has("steps"):
		part = under("jobs", under("example", job+part))
	case has("jobs"):
	case has("on"), has("permissions"):
		part += under("jobs", under("example", job+step))
	default:
		part = under("jobs", part)
	}
	if !has("on") {
		part = "on: push\n" + part
	}
	for _, needed := range []string{"build", "check"} {
		if !has("  " + needed) {
			part = strings.Replace(part, "\njobs:\n", "\n"+under("jobs", under(needed, job+step+"outputs: {digest: x}")), 1)
		}
	}
	return part
}

// The workflows use this tree's action.yml, so actionlint knows its inputs and outputs.
func TestDocsWorkflows(t *testing.T) {
	t.Parallel()
	actionlint, u := need.Tool(t, "actionlint"), newUser(t)
	u.write(".git/HEAD", "")
	u.write("action.yml", treeFile(t, "action.yml"))
	ours := regexp.MustCompile(`[\w-]+/skillgate@[\w<>.]+`)
	write := func(name, part string) {
		part = strings.ReplaceAll(ours.ReplaceAllString(part, "./"), "<sha>", strings.Repeat("a", 40))
		u.write(".github/workflows/"+name+".yml", wholeWorkflow(part))
	}
	for i, block := range docBlocks(t, readDocs(t), "", "yaml") {
		switch {
		case isDocConfig(block):
		case block.section == "docs/getting-started.md#other-ci", block.section == "docs/helpers.md#learning-permissions": // GitLab's, and learn's
			if err := yaml.Unmarshal([]byte(block.text), new(any)); err != nil {
				t.Errorf("%s: %v", block.section, err)
			}
		default:
			write(fmt.Sprint(path.Base(block.section), "-", i), block.text)
		}
	}
	write("control", "- uses: OWNER/skillgate@<sha>\n  with: {no-such-input: x}\n")

	cmd := exec.Command(actionlint, "-oneline", "-pyflakes=", "-shellcheck", need.Tool(t, "shellcheck"))
	cmd.Dir = u.dir
	out, err := cmd.CombinedOutput()
	if strings.Count(string(out), "\n") != 1 || !strings.Contains(string(out), `input "no-such-input" is not defined`) {
		t.Errorf("actionlint (%v) must reject the control, and nothing else:\n%s", err, out)
	}
}

// docExamples are the sections whose commands need no server. Each runs beside
// a copy of testdata, with the sample in dist.
var docExamples = []struct {
	section string
	files   map[string]string // from the language of a block in the section to the file that it is
	before  string            // a script that makes what the text assumes
	exit    int
	after   string // a script that must pass afterwards
}{
	{section: "README.md#skillgate", after: `grep -q '"accepted"' skillgate-evidence/gate.json`},
	{
		section: "README.md#your-own-skill-in-ten-lines", exit: 1,
		files:  map[string]string{"markdown": "skills/news/SKILL.md", "python": "skills/news/check.py", "yaml": "skillgate.yml"},
		before: `git init -q; echo '## 0.0.9' >NEWS.md; git add NEWS.md; git -c user.name=test -c user.email=test@example.com commit -qm old`,
		after: `grep -q 'no heading for 0.1.0' skillgate-evidence/gate.json; test "$(cat skills/news/* skillgate.yml | grep -c .)" -eq 10
			echo '## 0.1.0' >>NEWS.md; git -c user.name=test -c user.email=test@example.com commit -qam new; skillgate check dist --strict`,
	},
	{section: "docs/getting-started.md#1-write-the-files", before: "git init -q; cp testdata/demo/pyproject.toml .", after: "test -s .github/workflows/release.yml"},
	{section: "docs/getting-started.md#2-try-it-without-blocking", before: "echo >dist/broken-1.0.tar.gz"},
	{section: "docs/getting-started.md#other-ci", after: "test -s staged/*.whl"},
	{section: "docs/commands.md#verify", after: "test -s staged/*.whl"},
	{section: "docs/commands.md#explain"},
	{section: "docs/releases.md#signatures", after: "test -s skillgate-evidence/gate.dsse.json"},
	{section: "docs/sandboxes.md#running-any-command"},
	{section: "docs/helpers.md#a-worked-example", after: "test -s skillgate-evidence/steps/package/out/bundle.zip"},
	{
		section: "docs/helpers.md#add-a-step",
		files:   map[string]string{"python": "skills/our-manifest/scripts/validate.py", "yaml": "skillgate.yml"},
		after:   "grep -q skillgate-demo skillgate-evidence/steps/manifest/stdout.txt",
	},
	{
		section: "docs/releases.md#offline",
		before: `openssl genpkey -algorithm ed25519 -out release.pem; openssl pkey -in release.pem -pubout -out release.pub
			skillgate check --tag v0.1.0 --sign-key release.pem --stage downloads; cp -R skillgate-evidence/* downloads`,
	},
	{
		section: "docs/review.md#reviewing-changes",
		before: `mkdir -p skills/ours; printf 'rows = open("/opt/data/rows.csv")\n' >skills/ours/helper.py
			printf 'version: 1\nsteps:\n- name: ours\n  skill: skills/ours\n  run: [python3, "{skill}/helper.py"]\n' >skillgate.yml
			git init -q; git add skills skillgate.yml; git -c user.name=test -c user.email=test@example.com commit -qm base
			git update-ref refs/remotes/origin/main HEAD
			printf '  permissions: {read: [/opt/data]}\n  expect: [report.rows > 0]\n' >>skillgate.yml; skillgate lock`,
	},
	{
		section: "skills/run-code/SKILL.md#run",
		before: `mkdir src tests data; echo words >notes.txt; echo 'open("chart.svg", "w")' >chart.py
			printf 'import unittest\nclass T(unittest.TestCase):\n def test(self): pass\n' >tests/test_a.py`,
		after: "test -e .scratch/chart.svg",
	},
}

// docsShell stands in for a person at a terminal, and for the programs that would reach a server.
// The binary is what `go run` would build, and `go test` is running now.
const docsShell = `set -e
skillgate() { if [ "$1" = lock ]; then "$BINARY" "$@" --yes; else "$BINARY" "$@"; fi; }
go() { case "$*" in "run ./cmd/skillgate "*) shift 2; skillgate "$@" ;; "test ./...") ;; *) return 1 ;; esac; }
gh() { :; }
twine() { :; }
TAG=v0.1.0 COMMIT=0123456789012345678901234567890123456789
`

func (u *user) shell(code int, script string) string {
	u.t.Helper()
	for _, program := range []string{"git", "openssl"} {
		if strings.Contains(script, program+" ") {
			need.Program(u.t, program)
		}
	}
	cmd := u.command("-c", docsShell+script)
	cmd.Path, cmd.Args[0] = need.Program(u.t, "sh"), "sh"
	cmd.Env = append(slices.Clone(u.env), "BINARY="+binary, "GIT_CONFIG_GLOBAL="+os.DevNull)
	return u.ended(cmd, cmd.Run(), code)
}

// sameOutput lets "…" stand for a word that varies, and the sandbox be any.
func sameOutput(shown, out string) bool {
	pattern := strings.NewReplacer("…", `\S+`, "native", `\w+`).Replace(regexp.QuoteMeta(shown))
	return regexp.MustCompile("^" + pattern + "$").MatchString(out)
}

func TestDocsExamplesRun(t *testing.T) {
	t.Parallel()
	pages := readDocs(t)
	for _, example := range docExamples {
		t.Run(path.Base(example.section), func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			if err := os.CopyFS(u.path("testdata"), os.DirFS(docsRoot+"testdata")); err != nil {
				t.Fatal(err)
			}
			for language, name := range example.files {
				u.write(name, docBlocks(t, pages, example.section, language)[0].text)
			}
			u.shell(0, "cp -R testdata/sample dist\n"+example.before)
			for _, block := range docBlocks(t, pages, example.section, "sh", "console") {
				if block.language == "sh" {
					u.shell(example.exit, block.text)
					continue
				}
				command, shown, _ := strings.Cut(strings.TrimPrefix(block.text, "$ "), "\n")
				if out := u.shell(example.exit, command); !sameOutput(shown, out) {
					t.Errorf("%s printed:\n%s\nbut the page shows:\n%s", command, out, shown)
				}
			}
			u.shell(0, example.after)
		})
	}
}
