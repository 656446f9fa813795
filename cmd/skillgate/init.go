package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/scaffold"
	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

type initCommand struct {
	Dist   string `arg:"" optional:"" help:"The files of one complete build, from which require.files is proposed. By default dist, if it exists."`
	Action string `placeholder:"OWNER/REPO@SHA" help:"The skillgate action for the workflow. By default the commit that this binary was built from."`
	Apply  bool   `help:"Make the change that init prints for a workflow that publishes already."`
}

func (c *initCommand) Help() string { return "Example:\n\n  skillgate init dist" }

func (c *initCommand) Run(con *console) error {
	info, _ := debug.ReadBuildInfo()
	action := cmp.Or(c.Action, ownAction(info))
	if action != "" && !pinnedAction(action) {
		return fault.Usagef("--action is %q; want OWNER/REPO@SHA, with all 40 digits of a commit", action)
	}
	top := cmp.Or(checkoutRoot(), ".")
	built, err := c.built(top)
	if err != nil {
		return fault.Usagef("%w", err)
	}
	// Through a Root, no link leads a read or a write out of the repository.
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	proposal, err := scaffold.Propose(scaffold.Options{Repository: root.FS(), Action: action, Built: built})
	if err != nil {
		return fault.Usagef("%w", err)
	}
	if fsx.Resolve(top) != fsx.Resolve(".") {
		con.say("In %s:", top)
	}
	if err := initConfig(con, root, proposal); err != nil {
		return err
	}
	if proposal.Workflow != "" {
		err = initWorkflow(con, root, proposal)
	} else {
		err = c.changeWorkflows(con, root, proposal)
	}
	if err != nil {
		return err
	}
	c.printNextSteps(con, proposal, action)
	return nil
}

func pinnedAction(action string) bool {
	return regexp.MustCompile(`^[A-Za-z0-9][\w-]*(/[\w.-]+)+@[0-9a-f]{40}$`).MatchString(action)
}

// ownAction returns the action at the commit of this binary, or nothing.
func ownAction(info *debug.BuildInfo) string {
	if info == nil {
		return ""
	}
	repository, onGitHub := strings.CutPrefix(info.Main.Path, "github.com/")
	for _, setting := range info.Settings {
		if action := repository + "@" + setting.Value; onGitHub && setting.Key == "vcs.revision" && pinnedAction(action) {
			return action
		}
	}
	return ""
}

// built lists the distributions in DIST. Only a DIST that was named must have some.
func (c *initCommand) built(top string) (names []string, err error) {
	dir := cmp.Or(c.Dist, filepath.Join(top, "dist"))
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		if c.Dist == "" {
			return nil, nil
		}
		return nil, fmt.Errorf("%s is not a folder; build first, or leave DIST out", dir)
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if _, project, _ := dist.ParseName(entry.Name()); project != "" && !entry.IsDir() {
			names = append(names, entry.Name())
		}
		return nil
	})
	if err == nil && len(names) == 0 && c.Dist != "" {
		err = fmt.Errorf("%s holds no wheel or sdist; build first, or leave DIST out", dir)
	}
	return names, err
}

func initConfig(con *console, root *os.Root, p *scaffold.Proposal) error {
	for _, name := range []string{"skillgate.yml", "skillgate.yaml"} {
		if _, err := root.Lstat(name); err != nil {
			continue
		}
		con.say("Kept %s, which exists.", name)
		file, err := config.Load(filepath.Join(root.Name(), name))
		switch requires := err == nil && len(file.Require.Files) > 0; {
		case requires && p.InParts != "":
			con.say("Keep in its require.files only what every part has, since %s.", p.InParts)
		case !requires && p.Require != "":
			con.say("To require files like today's in every release, add:")
			printBlock(con, p.Require)
		}
		return nil
	}
	if err := createNew(root, "skillgate.yml", p.Config); err != nil {
		return err
	}
	switch {
	case p.InParts != "":
		con.say("Wrote skillgate.yml, with no require.files, since %s.", p.InParts)
	case p.Require == "":
		con.say("Wrote skillgate.yml. Nothing is built yet: after a build, run init again for a require.files to add.")
	default:
		con.say("Wrote skillgate.yml, which requires files like today's in every release.")
	}
	return nil
}

func initWorkflow(con *console, root *os.Root, p *scaffold.Proposal) error {
	if err := createNew(root, p.WorkflowPath, p.Workflow); err != nil {
		return err
	}
	con.say("Wrote %s, which builds, gates and publishes to PyPI:", p.WorkflowPath)
	for _, project := range p.Projects {
		tool := project.Tool
		if tool == "build" {
			tool = "python -m build"
		}
		con.say("  %s/ is built with %s", project.Dir, tool)
	}
	return nil
}

func (c *initCommand) printNextSteps(con *console, p *scaffold.Proposal, action string) {
	next := p.Notes
	if len(p.Changes) > 0 && !c.Apply {
		next = append(next, "To make this change, run init again with --apply.")
	}
	if action == "" && (p.Workflow != "" || slices.ContainsFunc(p.Publishers, func(p *scaffold.Publisher) bool { return !p.Gated })) {
		next = append(next, "This binary does not know its commit: replace "+scaffold.UnknownAction+" on the lines marked FILL IN.")
	}
	if !p.EvidenceIgnored {
		next = append(next, "Add skillgate-evidence/ to .gitignore. check writes it, and an sdist may pack it.")
	}
	next = append(next, "See what the gate finds in a build: skillgate check --trial --report-only")
	if len(p.Changes) > 0 {
		next = append(next, "Fix or waive what it finds, then commit the change and the configuration. From then on an error stops the upload.")
	}
	if p.Workflow != "" {
		next = append(next,
			"On PyPI, add a trusted publisher with the workflow "+filepath.Base(p.WorkflowPath)+" and the environment pypi.",
			"Commit, and run the workflow by hand on a branch, which publishes nothing. Then push a tag.")
	}
	con.say("")
	con.say("Next:")
	for i, line := range next {
		con.say("  %d. %s", i+1, line)
	}
}

func printBlock(con *console, text string) {
	for line := range strings.SplitSeq("\n"+text, "\n") {
		con.say("%s", line)
	}
}

// createNew writes a file that must not exist, whole or not at all.
func createNew(root *os.Root, name, text string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, root.Remove(name))
	}
	return nil
}
