package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/skillgate/skillgate/checks"
	"github.com/skillgate/skillgate/cmd/skillgate/internal/backends"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completionCommand) Help() string {
	return "Example:\n\n  source <(skillgate completion bash)\n  skillgate completion fish | source"
}

func (c *completionCommand) Run(con *console, parsed *kong.Context) error {
	script := bashCompletion(parsed.Model.Children)
	switch c.Shell {
	case "fish":
		script = fishCompletion(parsed.Model.Children)
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + script
	}
	_, err := io.WriteString(con.stdout, script)
	return err
}

// choices lists what a flag or an argument can be, if that is not a path.
func choices(command *kong.Node, value *kong.Value) string {
	var words []string
	switch {
	case value.Enum != "":
		words = value.EnumSlice()
	case value.Name == "sandbox":
		words = backends.Names()
	case value.Name == "format":
		words = strings.Split(value.Flag.PlaceHolder, "|")
	case command.Name == "explain":
		for _, rule := range checks.Rules() {
			words = append(words, rule.ID)
		}
	}
	return strings.Join(words, " ")
}

func argumentChoices(command *kong.Node) string {
	if len(command.Positional) == 0 {
		return ""
	}
	return choices(command, command.Positional[0])
}

func bashCompletion(commands []*kong.Node) string {
	var cases strings.Builder
	names := []string{"--help", "--version"}
	for _, command := range commands {
		names = append(names, command.Name)
		flags := []string{"--help"}
		for _, flag := range command.Flags {
			if flags = append(flags, "--"+flag.Name); !flag.IsBool() {
				fmt.Fprintf(&cases, "    %s,--%s,*) choices='%s' ;;\n", command.Name, flag.Name, choices(command, flag.Value))
			}
		}
		fmt.Fprintf(&cases, "    %s,*,-*) choices='%s' ;;\n", command.Name, strings.Join(flags, " "))
		fmt.Fprintf(&cases, "    %s,*) choices='%s' ;;\n", command.Name, argumentChoices(command))
	}
	return fmt.Sprintf(`_skillgate() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} choices='%s'
  [ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD-2]}
  [ "$word" != = ] || word=
  [ "$COMP_CWORD" = 1 ] || case ${COMP_WORDS[1]},$previous,$word in
%s  esac
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _skillgate skillgate
`, strings.Join(names, " "), &cases)
}

func fishCompletion(commands []*kong.Node) string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'" }
	var script strings.Builder
	add := func(condition string, words ...string) {
		fmt.Fprintln(&script, "complete -c skillgate -n", quote(condition), strings.Join(words, " "))
	}
	for _, command := range commands {
		add("__fish_use_subcommand", "-f -a", command.Name, "-d", quote(command.Help))
		chosen := "__fish_seen_subcommand_from " + command.Name
		if words := argumentChoices(command); words != "" {
			add(chosen, "-f -a", quote(words))
		}
		for _, flag := range command.Flags {
			takes := ""
			if words := choices(command, flag.Value); words != "" {
				takes = "-x -a " + quote(words)
			} else if !flag.IsBool() {
				takes = "-r"
			}
			add(chosen, "-l", flag.Name, takes, "-d", quote(flag.Help))
		}
	}
	return script.String()
}
