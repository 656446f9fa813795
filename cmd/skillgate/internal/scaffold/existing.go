package scaffold

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// These bound the time that the YAML library takes.
const maxTokens, maxNesting = 200_000, 64

// A workflowFile is a workflow that the repository has.
type workflowFile struct {
	On          any                     `yaml:"on"`
	Permissions any                     `yaml:"permissions"`
	Defaults    defaults                `yaml:"defaults"`
	Jobs        map[string]*workflowJob `yaml:"jobs"`

	path  string
	lines block
}

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	} `yaml:"run"`
}

type workflowJob struct {
	Needs       any      `yaml:"needs"`
	If          any      `yaml:"if"`
	Uses        string   `yaml:"uses"`
	Permissions any      `yaml:"permissions"`
	Env         any      `yaml:"env"`
	Strategy    values   `yaml:"strategy"`
	Outputs     values   `yaml:"outputs"`
	Defaults    defaults `yaml:"defaults"`
	Steps       []*step  `yaml:"steps"`

	id   string
	file *workflowFile
}

type step struct {
	ID   string `yaml:"id"`
	If   any    `yaml:"if"`
	Uses string `yaml:"uses"`
	Run  string `yaml:"run"`
	Dir  string `yaml:"working-directory"`
	With values `yaml:"with"`

	commands []command // all that it runs, in scripts too
}

func decode(text string, into any) (err error) {
	defer func() {
		// The YAML library panics on some malformed input.
		if recover() != nil {
			err = errors.New("it is not valid YAML")
		}
	}()
	tokens, flow, dashes := lexer.Tokenize(text), 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow = max(0, flow-1)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		if flow+dashes > maxNesting || len(tokens) > maxTokens {
			return fmt.Errorf("it has over %d YAML tokens or %d levels", maxTokens, maxNesting)
		}
	}
	file, err := parser.Parse(tokens, 0)
	if err == nil {
		size := &expandedSize{anchors: map[string]int{}}
		for _, doc := range file.Docs {
			ast.Walk(size, doc)
		}
		if size.nodes > maxTokens {
			return fmt.Errorf("it has over %d values, once its aliases are expanded", maxTokens)
		}
		err = yaml.Unmarshal([]byte(text), into)
	}
	if e, ok := errors.AsType[yaml.Error](err); ok && e.GetToken() != nil {
		return fmt.Errorf("line %d: %s", e.GetToken().Position.Line, e.GetMessage())
	}
	return err
}

// expandedSize counts nodes as the YAML library will make them, which copies an anchor's for each alias.
type expandedSize struct {
	nodes   int
	anchors map[string]int
}

func (s *expandedSize) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.AnchorNode:
		before := s.nodes
		ast.Walk(s, node.Value)
		name := node.Name.GetToken().Value
		s.anchors[name] = max(s.anchors[name], s.nodes-before)
		return nil
	case *ast.AliasNode:
		s.nodes += s.anchors[node.Value.GetToken().Value]
	}
	s.nodes = min(s.nodes+1, maxTokens+1)
	return s
}

func parseWorkflow(path, text string) (*workflowFile, error) {
	w := &workflowFile{}
	if err := decode(text, w); err != nil {
		return nil, err
	}
	w.path, w.lines = path, lines(text)
	for id, j := range w.Jobs {
		if j == nil || slices.Contains(j.Steps, nil) {
			return nil, fmt.Errorf("the job %s is empty, or has an empty step", id)
		}
		own := *j // an alias shares its anchor's value
		own.id, own.file, own.Steps = id, w, nil
		for _, s := range j.Steps {
			own.Steps = append(own.Steps, new(*s))
		}
		w.Jobs[id] = &own
	}
	return w, nil
}

// jobs returns the jobs in the order of the file.
func (w *workflowFile) jobs() []*workflowJob {
	all, at := w.lines.body("jobs"), map[string]int{}
	for _, s := range all.entries() {
		if m := keyLine.FindStringSubmatch(all[s.key]); m != nil {
			at[m[1]] = s.key
		}
	}
	return slices.SortedFunc(maps.Values(w.Jobs), func(a, b *workflowJob) int {
		if at[a.id] != at[b.id] {
			return at[a.id] - at[b.id]
		}
		return strings.Compare(a.id, b.id)
	})
}

// events maps each event that starts the workflow to its settings.
func (w *workflowFile) events() map[string]values {
	events := map[string]values{}
	for _, name := range names(w.On) {
		events[name] = mapping(mapping(w.On)[name])
	}
	return events
}

func mapping(value any) values {
	m, _ := value.(map[string]any)
	return m
}

// names reads one name, a list of them, or a mapping's keys.
func names(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, scalarText(item))
		}
	case map[string]any:
		return slices.Sorted(maps.Keys(value))
	}
	return all
}

func (j *workflowJob) lines() block { return j.file.lines.body("jobs").body(j.id) }

// ancestors returns the jobs that must end before this one.
func (j *workflowJob) ancestors() []*workflowJob {
	all := []*workflowJob{j}
	for i := 0; i < len(all); i++ {
		for _, id := range names(all[i].Needs) {
			if other := j.file.Jobs[id]; other != nil && !slices.Contains(all, other) {
				all = append(all, other)
			}
		}
	}
	return all[1:]
}

// is reports whether the step uses an action whose name has one of these parts.
func (s *step) is(parts ...string) bool {
	name, _, _ := strings.Cut(strings.ToLower(s.Uses), "@")
	return containsAny(name, parts...)
}

func (s *step) downloads() bool { return s.is("actions/download-artifact") }

// condition returns an `if` as one line, without the braces around it.
func condition(value any) string {
	text := strings.Join(strings.Fields(scalarText(value)), " ")
	if inner, ok := strings.CutPrefix(text, "${{"); ok && strings.HasSuffix(inner, "}}") && !strings.Contains(inner, "${{") {
		return strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	return text
}
