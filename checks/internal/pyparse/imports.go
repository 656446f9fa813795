package pyparse

import "slices"

var futures = []string{
	"nested_scopes", "generators", "division", "absolute_import", "with_statement", "print_function",
	"unicode_literals", "barry_as_FLUFL", "generator_stop", "annotations",
}

func (p *parser) importStatement(start int, when When) {
	imp := Import{Line: p.line(start), When: p.when | p.guards | when, Minors: p.minors & p.alive}
	if p.accept(tFrom) {
		p.fromImport(imp, start)
		return
	}
	for more := true; more; more = p.tok == tComma {
		p.next()
		name := span{p.start, p.pos}
		if imp.Module = p.dottedName(); p.accept(tAs) {
			if name = p.identifier(); imp.Module == "sys" {
				p.sysAlias = name
			}
		}
		p.bind(name)
		p.addImport(imp)
	}
}

func (p *parser) dottedName() string {
	var room [96]byte
	name := room[:0]
	for previous := wPlain; ; name = append(name, '.') {
		if p.tok == tName {
			p.mention(p.word, previous, true)
		}
		previous = p.word
		if name = append(name, p.normal(p.identifier())...); !p.accept(tDot) {
			return string(name)
		}
	}
}

func (p *parser) fromImport(imp Import, start int) {
	for ; p.tok == tDot || p.tok == tEllipsis; p.next() {
		imp.Level += p.pos - p.start
	}
	if imp.Level == 0 || p.tok != tImport {
		imp.Module = p.dottedName()
	}
	p.expect(tImport)
	if p.accept(tStar) {
		if p.scope != inModule {
			fail(start, "'import *' is in a function or a class")
		}
		imp.Names = []string{"*"}
	} else {
		imp.Names = p.importedNames(imp)
	}
	if imp.Module != "__future__" {
		p.pastFutures = true
	} else if imp.Level == 0 {
		p.future(imp.Names, start)
	}
	p.addImport(imp)
}

func (p *parser) importedNames(imp Import) []string {
	var room [16]string
	names, enclosed := room[:0], p.accept(tOpenParen)
	for {
		if p.tok == tName {
			p.mention(p.word, wPlain, false)
		}
		alias := p.identifier()
		name, versions := string(p.normal(alias)), p.versions
		if p.accept(tAs) {
			alias = p.identifier()
		}
		if p.bind(alias); p.versions != versions && imp.When&^(Lazy|p.guards) == Always {
			from := imp
			p.setVersion(versions, Version{Line: imp.Line, Name: name, From: &from})
		}
		p.spend(len(name) + 16)
		if names = append(names, name); !p.accept(tComma) || enclosed && p.tok == tCloseParen {
			break
		}
	}
	if enclosed {
		p.expect(tCloseParen)
	}
	return append([]string(nil), names...)
}

func (p *parser) future(names []string, start int) {
	if p.pastFutures {
		fail(start, "'from __future__' must come first in the file")
	}
	for _, name := range names {
		if !slices.Contains(futures, name) {
			fail(start, "__future__ has no such feature")
		}
		p.diamond = p.diamond || name == "barry_as_FLUFL"
	}
}

func (p *parser) addImport(imp Import) {
	p.spend(len(imp.Module) + 96)
	p.module.Imports, p.importDepths = append(p.module.Imports, imp), append(p.importDepths, p.functions)
}

// catchImports notes that an ImportError from these imports is caught here, unless they wait in a def.
func (p *parser) catchImports(from, to int) {
	for i := from; i < to; i++ {
		if imp := &p.module.Imports[i]; p.importDepths[i] == p.functions {
			imp.When = imp.When&^InTry | p.when&InTry | Caught
		}
	}
}

// guard notes a statement that ends the module's import, if it runs.
func (p *parser) guard() {
	const known = AllMinors >> Oldest << Oldest
	switch {
	case p.when&(InFunction|IfMain|IfTypeChecking) != 0, p.handler, p.scope == inLambda, p.minors&known == 0:
	case p.when == IfVersion:
		p.alive &^= p.minors
		p.guards |= IfVersion
	default:
		p.guards |= AfterGuard
	}
}
