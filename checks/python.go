package checks

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/facts"
	"github.com/skillgate/skillgate/checks/internal/pyparse"
	"github.com/skillgate/skillgate/checks/internal/site"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/each"
	"github.com/skillgate/skillgate/internal/pep508"
)

// A program is the Python code of a wheel, or of an sdist that is released alone.
type program struct {
	archive *dist.Archive
	pythons pyparse.Minors // those that may install it
	graph   *site.Graph    // shared by the wheels that have the same code
}

var programs = derive(findPrograms, siteTrees, facts.Python)

func findPrograms(r *release) []program {
	type group struct {
		tree    *site.Tree
		pythons pyparse.Minors
		graph   *site.Graph
	}
	var groups []*group
	byProject := map[string][]*group{}
	admitted := map[string]pyparse.Minors{}
	trees := slices.Concat(siteTrees.get(r), loneSdists(r))
	all, groupOf := make([]program, len(trees)), make([]*group, len(trees))
	for i, t := range trees {
		requires := t.Wheel.Metadata.Get("Requires-Python")
		if _, known := admitted[requires]; !known {
			admitted[requires] = pythonsAdmitted(requires)
		}
		all[i] = program{archive: t.Wheel, pythons: admitted[requires] & pythonsTagged(t.Wheel)}
		recent := byProject[t.Project][max(len(byProject[t.Project])-8, 0):] // which keeps this linear
		if at := slices.IndexFunc(recent, func(g *group) bool { return g.tree.SameCode(t) }); at >= 0 {
			groupOf[i] = recent[at]
		} else {
			groupOf[i] = &group{tree: t}
			groups, byProject[t.Project] = append(groups, groupOf[i]), append(recent, groupOf[i])
		}
		groupOf[i].pythons |= all[i].pythons
	}
	for i, graph := range inParallel(groups, func(g *group) *site.Graph { return site.NewGraph(g.tree, pythonScan(r, g.tree), g.pythons) }) {
		groups[i].graph = graph
	}
	for i := range all {
		all[i].graph = groupOf[i].graph
	}
	return all
}

// loneSdists returns the packages of the projects that have no wheel.
func loneSdists(r *release) []*site.Tree {
	built := map[string]bool{}
	for _, a := range r.Archives {
		if a.Kind == dist.Wheel {
			built[identity(a).key().Name] = true
		}
	}
	var trees []*site.Tree
	for _, a := range r.Archives {
		if a.Kind == dist.Sdist && !built[identity(a).key().Name] {
			if t := site.UnbuiltTree(a); t != nil {
				trees = append(trees, t)
			}
		}
	}
	return trees
}

// eachProgram runs a check once for the wheels that have the same code and admit the
// same Pythons, and gives its findings for each of them.
func eachProgram(check func(*release, *site.Graph, pyparse.Minors) []Finding) func(*release) []Finding {
	return func(r *release) []Finding { return checkPrograms(r, programs.get(r), check) }
}

// eachGraph is eachProgram for a check that is the same in every Python.
func eachGraph(check func(*release, *site.Graph) []Finding) func(*release) []Finding {
	return func(r *release) []Finding {
		alike := each.Map(programs.get(r), func(p program) program { return program{archive: p.archive, graph: p.graph} })
		return checkPrograms(r, alike, func(r *release, g *site.Graph, _ pyparse.Minors) []Finding { return check(r, g) })
	}
}

func checkPrograms(r *release, all []program, check func(*release, *site.Graph, pyparse.Minors) []Finding) []Finding {
	results := map[program]func() []Finding{}
	for _, p := range all {
		results[program{nil, p.pythons, p.graph}] = sync.OnceValue(func() []Finding { return check(r, p.graph, p.pythons) })
	}
	return slices.Concat(inParallel(all, func(p program) []Finding {
		return inArchive(p.archive, slices.Clone(results[program{nil, p.pythons, p.graph}]()))
	})...)
}

// pythonScan looks up a wheel's modules in facts.Python, which the rule must need.
func pythonScan(r *release, t *site.Tree) site.Scan {
	unread, empty := &pyparse.Module{Error: &pyparse.Error{}}, &pyparse.Module{}
	tooLarge := &pyparse.Module{Error: &pyparse.Error{Kind: pyparse.PastLimit, Message: "it is past the limit of " + strconv.Itoa(int(facts.Python.MaxSize>>20)) + " MiB"}}
	parsed := make(map[*site.Module]*pyparse.Module, len(t.Modules))
	for _, m := range t.Modules {
		if m.Source == nil {
			continue
		}
		switch file, status := facts.Python.Of(r.scope, t.Wheel, m.Source); {
		case status == facts.Computed:
			parsed[m] = file
		case status == facts.TooLarge:
			parsed[m] = tooLarge
		case m.Source.Read && m.Source.Size == 0 && m.Source.Link == "" && r.Contents != nil && !facts.Python.Full(r.scope):
			parsed[m] = empty
		}
	}
	return func(m *site.Module) *pyparse.Module {
		if file := parsed[m]; file != nil {
			return file
		}
		return unread
	}
}

// pythonsFrom returns Python 3.minor and all later ones.
func pythonsFrom(minor int) pyparse.Minors { return pyparse.AllMinors << min(minor, 31) }

// pythonsAdmitted reads a Requires-Python. It leaves out what is older than the parser knows.
func pythonsAdmitted(requires string) pyparse.Minors {
	specifiers, err := pep508.ParseSpecifiers(requires)
	var pythons pyparse.Minors
	for minor := pyparse.Oldest; minor < 32 && err == nil; minor++ {
		if specifiers.AdmitsPython(minor) {
			pythons |= 1 << minor
		}
	}
	return pythons
}

// pythonsTagged returns the Pythons that a file's name lets install it.
func pythonsTagged(a *dist.Archive) pyparse.Minors {
	name, err := distname.ParseWheel(a.Name)
	if err != nil {
		return pyparse.AllMinors
	}
	stable := slices.ContainsFunc(name.Tags.ABIs, func(abi string) bool { return strings.HasPrefix(abi, "abi3") })
	var pythons pyparse.Minors
	for _, tag := range name.Tags.Pythons {
		digits, three := strings.CutPrefix(strings.TrimLeft(tag, "abcdefghijklmnopqrstuvwxyz_"), "3")
		minor, err := strconv.ParseUint(digits, 10, 8)
		switch {
		case !three:
		case err != nil:
			pythons = pyparse.AllMinors
		case stable || strings.HasPrefix(tag, "py3"):
			pythons |= pythonsFrom(int(minor))
		default:
			pythons |= 1 << min(minor, 31)
		}
	}
	return pythons
}

// severityIn rates a fault that a module has in some Pythons. It is "" if none of them loads it.
func severityIn(g *site.Graph, module string, pythons pyparse.Minors) Severity {
	switch {
	case g.Reached()[module]&pythons != 0:
		return Error
	case g.Usable()[module]&pythons != 0:
		return Warning
	}
	return ""
}

// A faultList has one finding for each fault: the first of its most severe.
type faultList struct {
	findingList
	index map[string]int
}

// report adds a finding, unless its severity is "".
func (l *faultList) report(fault string, severity Severity, f Finding) {
	f.Severity = severity
	at, reported := l.index[fault]
	switch {
	case severity == "":
	case reported && severity == Error && l.listed[at].Severity != Error:
		l.listed[at] = f
	case !reported && l.hasRoomFor(f):
		if l.index == nil {
			l.index = map[string]int{}
		}
		l.index[fault], l.listed = len(l.listed), append(l.listed, f)
	}
}

func (f Finding) inModule(g *site.Graph, module string, line int) Finding {
	return f.inMember(g.Modules[module].Source.Name, line)
}
