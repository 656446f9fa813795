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
		if !isAbsentOrEmpty(in["evidence"]) {
			return nil
		}
	case holdsRecord("skillgate-evidence", in["digest"]):
		return nil
	default:
		in["evidence"] = filepath.Join(work, "evidence")
	}
	p.Outputs["evidence-name"] = evidenceName(in["digest"])
	// download-artifact would expand a leading "~".
	p.Outputs["evidence-path"], err = filepath.Abs(in["evidence"])
	return err
}

func isAbsentOrEmpty(dir string) bool {
	entries, err := os.ReadDir(dir)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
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
