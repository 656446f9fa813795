package pyparse

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxTargets bounds the names that one assignment is known to bind.
const maxTargets = 1 << 14

// notes are the module so far, and what is needed to finish it.
type notes struct {
	module       *Module
	statementAt  int // where the current statement starts
	hookAt       int // where the first that hooks imports does, if hooks
	hooks        bool
	importDepths []int  // for each import, how many defs are around it
	guards       When   // what the guards so far add to an import
	alive        Minors // the Pythons that pass those
	sysAlias     span   // what follows "import sys as"
	versions     versionCounts
	otherAlls    int // mentions of __all__ that are not literal assignments
}

// versionCounts says how often each of the versionNames is bound.
type versionCounts [len(versionNames)]int

// A target is what an expression would set, were it assigned to.
type target struct {
	span
	kind targetKind
	word word
}

type targetKind uint8

const (
	toName targetKind = iota
	toAttribute
	toOther
)

func (l *lexer) text(s span) []byte { return l.src[s.from:s.to] }

// watch makes saw tell of the words from this token on.
func (l *lexer) watch() {
	if l.seen = 0; l.tok == tName {
		l.seen = 1 << l.word
	}
}

func (l *lexer) saw(w word) bool { return l.seen>>w&1 != 0 }

// normal returns a name as Python compares it.
func (l *lexer) normal(name span) []byte {
	if text := l.text(name); firstNonASCII(text) < 0 {
		return text
	}
	return norm.NFKC.Bytes(l.text(name))
}

func (p *parser) spend(n int) {
	if p.module.Kept += n; p.module.Kept > maxKept {
		pastLimit(p.start, "its names and imports take over 8 MiB")
	}
}

func (p *parser) bind(name span) {
	if p.scope == inModule {
		p.bindGlobal(name)
	}
}

func (p *parser) bindGlobal(name span) {
	text := p.normal(name)
	if i := slices.Index(versionNames[:], string(text)); i >= 0 {
		p.versions[i]++
	} else if string(text) == "__getattr__" {
		p.opened()
	}
	if p.when&(IfTypeChecking|IfMain) != 0 || p.module.Names[string(text)] != 0 {
		return
	}
	if p.module.Kept > maxKept/2 { // the rest of the room is for imports
		p.opened()
		return
	}
	p.module.Names[string(text)] = p.line(name.from)
	p.spend(len(text) + 48)
}

// assign notes an assignment to the targets from this one on.
func (p *parser) assign(first int) {
	if len(p.targets) == maxTargets {
		p.opened()
	}
	for _, t := range p.targets[first:] {
		if isHook(t.word) {
			p.hooked()
		}
		switch t.kind {
		case toName:
			p.bind(t.span)
		case toAttribute:
			p.module.Assigned = append(p.module.Assigned, string(p.normal(t.span)))
			p.spend(t.to - t.from + 24)
		case toOther:
		}
	}
	p.targets = p.targets[:first]
}

func isHook(w word) bool { return w >= wSysModules && w <= wPath }

func (p *parser) opened() {
	if p.module.OpenFrom == 0 {
		p.module.OpenFrom = p.line(p.statementAt)
	}
}

func (p *parser) hooked() {
	if !p.hooks {
		p.hooks, p.hookAt = true, p.statementAt
	}
}

// mention notes a use of a name, or of an attribute of owner.
func (p *parser) mention(w, owner word, attribute bool) {
	switch {
	case w == wAll && !attribute:
		p.otherAlls++
	case w == wGlobals && !attribute, w == wFills, w == wDict && p.functions == 0:
		p.opened()
	case w == wSetattr:
		if p.module.Patches = true; p.functions == 0 {
			p.opened()
		}
	case w == wExtends:
		p.module.Extends = true
		p.hooks = p.hooks && p.hookAt != p.statementAt // "__path__ = extend_path(...)" hooks nothing
	case w == wHooks, w == wInstall && owner == wHookModule:
		p.hooked()
	}
}

// attribute notes that the current name is an attribute of owner, and returns its word.
func (p *parser) attribute(owner word, name span) word {
	switch w := p.word; {
	case w == wModules && (owner == wSys || bytes.Equal(p.text(name), p.text(p.sysAlias))):
		return wSysModules
	case w == wAdds && isHook(owner):
		p.hooked()
	case w == wGet && owner == wSysModules:
		p.opened()
	case w == wExit && owner != wSys && string(p.text(name)) != "os", w == wLocals:
		return wPlain
	default:
		p.mention(w, owner, true)
	}
	return p.word
}

// called notes a call, at its first argument.
func (p *parser) called(callee word) {
	if callee == wExit {
		p.guard()
	} else if callee == wLocals && p.scope == inModule && p.tok == tCloseParen {
		p.opened()
	}
}

func (p *parser) assignedVersion(before versionCounts, value span) {
	tokens := p.texts(value, 3)
	if texts := plainStrings(tokens); len(texts) == 1 && (len(tokens) == 1 || tokens[0] == "(") {
		p.setVersion(before, Version{Line: p.line(value.from), Literal: texts[0]})
	} else if len(tokens) == 1 && slices.Contains(versionNames[:], tokens[0]) {
		p.setVersion(before, Version{Line: p.line(value.from), Name: tokens[0]})
	}
}

// setVersion gives a value to the names that were bound since the counts were taken.
func (p *parser) setVersion(before versionCounts, v Version) {
	for i, n := range p.versions {
		if n > before[i] {
			p.module.versions[i] = v
		}
	}
	p.spend(len(v.Literal))
}

func (p *parser) literalAll(value span, adds bool) {
	m := p.module
	if texts := plainStrings(p.texts(value, maxTargets)); texts != nil && value.to-value.from < maxKept/8 {
		if !adds {
			m.All = nil
		}
		m.All, m.AllKnown = append(m.All, texts...), true
		p.otherAlls--
		p.spend(value.to - value.from + 16*len(texts))
	}
}

// plainStrings returns the strings of a literal list, or nil if it has anything else.
func plainStrings(tokens []string) []string {
	if tokens == nil {
		return nil
	}
	texts := []string{}
	if first := tokens[0]; first == "(" || first == "[" {
		tokens = tokens[1 : len(tokens)-1]
	}
	for i, text := range tokens {
		text = strings.TrimLeft(text, "uUrR")
		switch {
		case i%2 == 1 && text == ",":
		case i%2 == 1, text == "", firstBytes[text[0]] != tString, strings.Contains(text, `\`):
			return nil
		case len(text) >= 6 && text[1] == text[0]:
			texts = append(texts, text[3:len(text)-3])
		default:
			texts = append(texts, text[1:len(text)-1])
		}
	}
	return texts
}

func (p *parser) finish() {
	m := p.module
	if p.hooks {
		m.HooksFrom = p.line(p.hookAt)
	}
	for i, n := range p.versions {
		if n != 1 {
			m.versions[i] = Version{}
		}
	}
	if p.otherAlls != 0 {
		m.All, m.AllKnown = nil, false
	}
}
