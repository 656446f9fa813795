// Package actionstep does the work of action.yml's steps once there is a
// binary: it checks the inputs, moves artifacts, and chooses which tokens the
// gate gets.
package actionstep

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/skillgate/skillgate/internal/fault"
)

// inputPrefix starts the variable in which action.yml passes an input. It uses
// one for each because toJSON(inputs) would include the token.
const inputPrefix = "SKILLGATE_IN_"

// Inputs maps the names of the action's inputs to their values. The value of
// token is only "true" or "false": whether the workflow gave one.
type Inputs map[string]string

// ReadInputs finds the inputs in an environment.
func ReadInputs(environ []string) Inputs {
	in := Inputs{}
	for _, variable := range environ {
		if rest, ok := strings.CutPrefix(variable, inputPrefix); ok {
			name, value, _ := strings.Cut(rest, "=")
			in[strings.ToLower(strings.ReplaceAll(name, "_", "-"))] = value
		}
	}
	return in
}

type kind int

const (
	text         kind = iota // unset if empty
	nonEmpty                 // unset if "none"; an empty value is an error
	boolean                  // true or false; unset if false
	optionalBool             // true or false; unset if empty
)

// A Spec says what an input may be.
type Spec struct {
	kind     kind
	isFlag   bool     // it is passed on as the flag of the same name
	commands []string // the commands that take it
}

var commands = []string{"check", "verify", "publish", "audit", "review"}

// Specs returns the action's own inputs, and one input for each flag of its commands.
func Specs(cli *kong.Application) map[string]Spec {
	all := map[string]Spec{
		"command":         {commands: commands},
		"dist":            {commands: []string{"check", "verify", "publish", "audit"}},
		"artifacts":       {commands: []string{"check", "verify", "publish"}},
		"upload-evidence": {kind: boolean, commands: commands},
		"token":           {kind: boolean, commands: []string{"check", "publish", "audit"}},
	}
	for _, command := range cli.Children {
		for _, flag := range command.Flags {
			// In a workflow, an approval must come from the run's own repository.
			if !slices.Contains(commands, command.Name) || command.Name == "check" && flag.Name == "repo" {
				continue
			}
			all[flag.Name] = Spec{kindOf(flag), true, append(all[flag.Name].commands, command.Name)}
		}
	}
	return all
}

func kindOf(flag *kong.Flag) kind {
	switch {
	case flag.Name == "digest" || flag.Name == "key" || flag.Name == "policy":
		return nonEmpty // the runner drops a masked job output, which must not turn a check off
	case flag.Tag.Negatable != "":
		return optionalBool
	case flag.IsBool():
		return boolean
	}
	return text
}

func (s Spec) isSet(value string) bool {
	return value != "" && (s.kind != boolean || value != "false") && (s.kind != nonEmpty || value != "none")
}

func (in Inputs) validate(specs map[string]Spec) error {
	command := in["command"]
	for _, name := range slices.Sorted(maps.Keys(in)) {
		s, known := specs[name]
		value, taken := in[name], slices.Contains(s.commands, command)
		switch {
		case !known && value != "" && value != "false":
			return fault.Usagef("this skillgate does not know the input %s: use a binary of the action's own version", name)
		case (s.kind == boolean || s.kind == optionalBool && value != "") && value != "true" && value != "false":
			return fault.Usagef("the input %s is '%s', but must be true or false", name, value)
		case s.kind == nonEmpty && value == "" && taken:
			return fault.Usagef("the input %s is empty: if it comes from another job, check that that job sets it as an output, "+
				"that this job needs that one, and that no part of it is masked as a secret", name)
		case !known || !s.isSet(value):
		case strings.HasSuffix(name, "key") && strings.Contains(value, "-----BEGIN"):
			return fault.Usagef("the input %s takes the name of a file, not the key itself", name)
		case strings.ContainsAny(value, "\r\n"):
			return fault.Usagef("the input %s holds a line break, but must be one line", name)
		case strings.TrimSpace(value) == "":
			return fault.Usagef("the input %s is only white space: give it a value or remove it", name)
		case !taken:
			return fault.Usagef("%s does not take the input %s, which is for: %s", command, name, strings.Join(s.commands, " "))
		}
	}
	if digest := in["digest"]; command != "check" && digest != "none" && !isDigest(digest) {
		return fault.Usagef("the input digest is '%s', but must be sha256: and 64 hex digits, as check sets it", digest)
	}
	return nil
}

// arguments returns the command line for valid inputs. No value can become a flag.
func (in Inputs) arguments(specs map[string]Spec) []string {
	args := []string{in["command"]}
	for _, name := range slices.Sorted(maps.Keys(in)) {
		switch s, value := specs[name], in[name]; {
		case !s.isFlag || !s.isSet(value):
		case s.kind == text || s.kind == nonEmpty:
			args = append(args, "--"+name+"="+value)
		case value == "true":
			args = append(args, "--"+name)
		default:
			args = append(args, "--no-"+name)
		}
	}
	if in["dist"] != "" {
		args = append(args, "--", in["dist"])
	}
	return args
}

// A Job is what one use of the action knows beside its inputs.
type Job struct {
	Work            string // a new folder, shared by the action's steps
	PullRequestBase string // empty for any other event
	TokenIsEmpty    bool
}

// A Plan is what the later steps do. It holds no token.
type Plan struct {
	Inputs  Inputs            // valid, with the defaults filled in
	Args    []string          // the gate's command line
	Outputs map[string]string // for the conditions and inputs of action.yml's steps
}

// NewPlan checks the inputs against the commands and flags of cli.
func NewPlan(cli *kong.Application, in Inputs, job Job) (*Plan, error) {
	in = maps.Clone(in)
	command, specs := in["command"], Specs(cli)
	if !slices.Contains(commands, command) {
		return nil, fault.Usagef("the input command is '%s', but must be one of: %s", command, strings.Join(commands, " "))
	}
	if command == "review" {
		if in["base"] = cmp.Or(in["base"], job.PullRequestBase); in["base"] == "" {
			return nil, fault.Usagef("this run is not of a pull request, so review needs the input base, such as origin/main")
		}
	}
	if err := in.validate(specs); err != nil {
		return nil, err
	}
	token, err := in.needsToken(job.TokenIsEmpty)
	if err != nil {
		return nil, err
	}
	p := &Plan{Inputs: in, Outputs: map[string]string{"artifacts": in["artifacts"], "token": strconv.FormatBool(token)}}
	switch command {
	case "check":
		in["dist"], p.Outputs["upload"] = cmp.Or(in["dist"], "dist"), in["upload-evidence"]
	case "verify", "publish":
		in["dist"], err = cmp.Or(in["dist"], "dist"), p.findEvidence(job.Work)
	}
	p.Args = in.arguments(specs)
	return p, err
}

// findEvidence decides where the evidence of an earlier check comes from. It
// is never downloaded into a folder that holds anything.
func (p *Plan) findEvidence(work string) (err error) {
	in := p.Inputs
	switch {
	case in["digest"] == "none" && in["key"] == "none":
		return fault.Usagef("%s needs the digest output of check in the input digest, or else a key", in["command"])
	case in["digest"] == "none" && in["evidence"] == "":
		return fault.Usagef("with key and no digest, %s needs the input evidence: name the folder that check wrote, "+
			"as its artifact is found by the digest", in["command"])
	case in["digest"] == "none" || in["upload-evidence"] != "true":
		return nil
	case in["evidence"] != "":
		if entries, err := os.ReadDir(in["evidence"]); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	case digestOf(filepath.Join("skillgate-evidence", "gate.json")) == in["digest"]:
		return nil
	default:
		in["evidence"] = filepath.Join(work, "evidence")
	}
	p.Outputs["evidence-name"] = evidenceName(in["digest"])
	// download-artifact would expand a leading "~".
	p.Outputs["evidence-path"], err = filepath.Abs(in["evidence"])
	return err
}

// Save writes the plan into the work folder.
func (p *Plan) Save(work string) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(work, "plan.json"), data, 0o600)
}

// LoadPlan reads what Save wrote.
func LoadPlan(work string) (*Plan, error) {
	data, err := os.ReadFile(filepath.Join(work, "plan.json"))
	if err != nil {
		return nil, err
	}
	p := &Plan{}
	return p, json.Unmarshal(data, p)
}
