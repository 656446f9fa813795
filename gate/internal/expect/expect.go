// Package expect compiles and evaluates a step's CEL assertions.
package expect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

// maxCost ends an assertion that would run for more than some seconds.
const maxCost = 20_000_000

// Facts are what an assertion can name.
type Facts struct {
	Report   any // from NewReport
	Tag      string
	Packages []map[string]string // package, version
	Files    []map[string]any    // name, sha256, size
}

func (f Facts) variables() map[string]any {
	return map[string]any{"report": f.Report, "tag": f.Tag, "packages": f.Packages, "files": f.Files}
}

// environment is built on first use, since most runs have no assertion.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("report", cel.DynType),
		cel.Variable("tag", cel.StringType),
		cel.Variable("packages", cel.ListType(cel.MapType(cel.StringType, cel.StringType))),
		cel.Variable("files", cel.ListType(cel.MapType(cel.StringType, cel.DynType))),
		cel.CrossTypeNumericComparisons(true),
		cel.EnableMacroCallTracking(),
		cel.ASTValidators(cel.ValidateRegexLiterals()),
		ext.Strings(),
	)
})

// An Assertion is an expression that must be true.
type Assertion struct {
	text    string
	tree    *ast.AST
	program cel.Program
}

// Compile refuses an expression that could never be true.
func Compile(text string) (*Assertion, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%q, at column %d: %s", text, first.Location.Column()+1, first.Message)
	}
	if kind := checked.OutputType(); !kind.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("%q gives %s, but must give true or false", text, kind)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(1000))
	return &Assertion{text: text, tree: checked.NativeRep(), program: program}, err
}

// ErrCost says that an assertion was stopped for its cost, so it is neither true nor false.
var ErrCost = fmt.Errorf("it takes too long to evaluate: more than the limit of %d operations", maxCost)

// Check returns nil only if the assertion is true. Otherwise the error shows
// the values that it looked at, which pass through mask before they are cut short.
func (a *Assertion) Check(ctx context.Context, facts Facts, mask func(string) string) error {
	value, _, err := a.program.ContextEval(ctx, facts.variables())
	var verdict string
	switch {
	case err != nil && strings.Contains(err.Error(), "cost limit exceeded"):
		return fmt.Errorf("expect %q: %w", a.text, ErrCost)
	case err != nil:
		verdict = fmt.Sprintf("cannot be evaluated (%.200s)", mask(err.Error()))
	case value == types.True:
		return nil
	case value == types.False:
		verdict = "is false"
	default:
		verdict = fmt.Sprintf("gives %s, not true or false", value.Type().TypeName())
	}
	if shown := a.values(ctx, facts, mask); len(shown) > 0 {
		verdict += ": " + strings.Join(shown, "; ")
	}
	return fmt.Errorf("expect %q %s", a.text, verdict)
}

// values describes each longest path into the facts, such as report.rows, that
// the assertion names and that exists.
func (a *Assertion) values(ctx context.Context, facts Facts, mask func(string) string) (shown []string) {
	const maxShown, width = 6, 200
	var visit func(e ast.NavigableExpr)
	visit = func(e ast.NavigableExpr) {
		if text, value := a.valueOf(ctx, e, facts); value != nil {
			formatted := mask(formatValue(value))
			if len(formatted) > width {
				formatted = strings.ToValidUTF8(formatted[:width], "") + "…"
			}
			if line := text + " is " + formatted; len(shown) < maxShown && !slices.Contains(shown, line) {
				shown = append(shown, line)
			}
			return
		}
		for _, child := range e.Children() {
			visit(child)
		}
	}
	visit(ast.NavigateAST(a.tree))
	return shown
}

// valueOf evaluates a path on its own. It gives nothing for anything else, and
// for a path that starts at a macro's variable, which does not compile alone.
func (a *Assertion) valueOf(ctx context.Context, e ast.Expr, facts Facts) (string, ref.Val) {
	env, _ := environment() // Compile has seen it work
	if !isPath(e) {
		return "", nil
	}
	text, err := parser.Unparse(e, a.tree.SourceInfo())
	if err != nil {
		return "", nil
	}
	checked, issues := env.Compile(text)
	if issues.Err() != nil {
		return "", nil
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return "", nil
	}
	value, _, err := program.ContextEval(ctx, facts.variables())
	if err != nil {
		return "", nil
	}
	return text, value
}

func isPath(e ast.Expr) bool {
	switch e.Kind() {
	case ast.IdentKind:
		return true
	case ast.SelectKind:
		return !e.AsSelect().IsTestOnly() && isPath(e.AsSelect().Operand())
	case ast.CallKind:
		call := e.AsCall()
		return call.FunctionName() == operators.Index && isPath(call.Args()[0])
	}
	return false
}

// formatValue writes a value as JSON. A list's length comes first, to survive a cut.
func formatValue(value ref.Val) string {
	var out bytes.Buffer
	if list, ok := value.(traits.Lister); ok {
		fmt.Fprintf(&out, "a list of %v, ", list.Size())
	}
	writeJSON(&out, value)
	return out.String()
}

// writeJSON stops far past what a message shows, and never within a string,
// since half a secret is not masked.
func writeJSON(out *bytes.Buffer, value ref.Val) {
	const enough = 64 << 10
	sequence := func(brackets string, items traits.Iterator, write func(ref.Val)) {
		out.WriteByte(brackets[0])
		for n := 0; out.Len() < enough && items.HasNext() == types.True; n++ {
			if n > 0 {
				out.WriteByte(',')
			}
			write(items.Next())
		}
		out.WriteByte(brackets[1])
	}
	switch value := value.(type) {
	case traits.Lister:
		sequence("[]", value.Iterator(), func(item ref.Val) { writeJSON(out, item) })
	case traits.Mapper:
		var keys []string
		for it := value.Iterator(); it.HasNext() == types.True; {
			keys = append(keys, fmt.Sprint(it.Next().Value()))
		}
		slices.Sort(keys)
		sequence("{}", types.NewStringList(types.DefaultTypeAdapter, keys).Iterator(), func(key ref.Val) {
			writeJSON(out, key)
			out.WriteByte(':')
			writeJSON(out, value.Get(key))
		})
	case types.Null:
		out.WriteString("null")
	default:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value.Value()); err != nil {
			out.WriteString(value.Type().TypeName())
		} else {
			out.Truncate(out.Len() - 1) // the newline
		}
	}
}
