package pyparse

import (
	"encoding/binary"
	"strings"
)

type token uint8

// The order matters: the parser tests for ranges.
const (
	tEnd token = iota
	tNewline
	tComma
	tColon
	tSemicolon
	tAssign
	tAugmented // such as +=
	tWalrus
	tArrow
	tBang
	tCloseParen
	tCloseSquare
	tCloseBrace
	tAs
	tAssert
	tAsync
	tBreak
	tClass
	tContinue
	tDef
	tDel
	tElif
	tElse
	tExcept
	tFinally
	tFor
	tFrom
	tGlobal
	tImport
	tNonlocal
	tPass
	tRaise
	tReturn
	tTry
	tWhile
	tWith
	tYield
	tDot // the first that can continue an expression
	tIf
	tAnd
	tOr
	tIn
	tIs
	tCompare
	tOperator // the first binary operator
	tSlash
	tBar
	tAt
	tPower
	tStar // the first that can start an expression
	tPlus
	tMinus // the last binary operator
	tTilde
	tNot
	tLambda
	tAwait
	tOpenParen
	tOpenSquare
	tOpenBrace
	tName
	tNumber
	tEllipsis
	tNone
	tTrue
	tFalse
	tString // the first string
	tBytes
	tFormat // only the prefix and the opening quote, as with tTemplate
	tTemplate
)

var spellings = [...]string{
	tComma: ",", tColon: ":", tSemicolon: ";", tAssign: "=", tBang: "!", tDot: ".", tSlash: "/", tBar: "|", tAt: "@", tStar: "*",
	tPlus: "+", tMinus: "-", tTilde: "~", tOpenParen: "(", tOpenSquare: "[", tOpenBrace: "{", tCloseParen: ")", tCloseSquare: "]",
	tCloseBrace: "}", tAs: "as", tAssert: "assert", tAsync: "async", tBreak: "break", tClass: "class", tContinue: "continue",
	tDef: "def", tDel: "del", tElif: "elif", tElse: "else", tExcept: "except", tFinally: "finally", tFor: "for", tFrom: "from",
	tGlobal: "global", tImport: "import", tNonlocal: "nonlocal", tPass: "pass", tRaise: "raise", tReturn: "return", tTry: "try",
	tWhile: "while", tWith: "with", tYield: "yield", tIf: "if", tAnd: "and", tOr: "or", tIn: "in", tIs: "is", tNot: "not",
	tLambda: "lambda", tAwait: "await", tNone: "None", tTrue: "True", tFalse: "False",
}

// A word is a class of names that mean something to the parser, but are not reserved.
type word uint8

const (
	wPlain word = iota
	wSelf
	wMatch
	wCase
	wType
	wLazy
	wCondition
	wImportError
	wSuppress
	wReadsName
	wSys
	wExit
	wModules
	wSysModules // the attribute, which has no spelling of its own
	wFinders
	wPath
	wAdds
	wGet
	wName
	wLocals
	wAll // the first whose every mention counts
	wGlobals
	wFills
	wSetattr
	wDict
	wExtends
	wHooks
	wHookModule
	wInstall
)

var words = [...]string{
	wSelf: "self cls", wMatch: "match", wCase: "case", wType: "type", wLazy: "lazy", wCondition: "version_info TYPE_CHECKING",
	wImportError: "ImportError ModuleNotFoundError Exception BaseException", wSuppress: "suppress",
	wReadsName: "getLogger get_logger version", wSys: "sys _sys", wExit: "exit _exit quit", wModules: "modules",
	wFinders: "meta_path path_hooks", wPath: "__path__", wAdds: "update setdefault append insert extend", wGet: "get",
	wName: "__name__", wLocals: "locals vars", wAll: "__all__", wGlobals: "globals exec",
	wFills: "exec_ execfile _convert_ _convert global_enum _getframe f_globals f_locals __globals__", wSetattr: "setattr __setattr__",
	wDict: "__dict__", wExtends: "extend_path declare_namespace", wHooks: "initpkg maturin_import_hook",
	wHookModule: "pyximport cppimport", wInstall: "install import_hook",
}

// A known is a keyword or a word.
type known struct {
	head uint64 // the first eight bytes
	text string
	tok  token
	word word
}

// A table finds a known by the hash of its head. Index 0 is none.
type table struct {
	slots [1 << 12]uint8
	known [128]known
}

var names = newTable()

func slot(head uint64) uint64 { return head * 0x9e3779b97f4a7c15 >> 52 }

func newTable() *table {
	t, n := new(table), uint8(0)
	add := func(text string, tok token, w word) {
		head := binary.LittleEndian.Uint64([]byte(text + padding))
		i := slot(head)
		for t.slots[i] != 0 {
			i = (i + 1) % uint64(len(t.slots))
		}
		n++
		t.slots[i], t.known[n] = n, known{head, text, tok, w}
	}
	for tok, text := range spellings {
		if len(text) > 1 {
			add(text, token(tok), wPlain) //nolint:gosec // there are under 256
		}
	}
	for w, list := range words {
		for text := range strings.FieldsSeq(list) {
			add(text, tName, word(w)) //nolint:gosec // there are under 256
		}
	}
	return t
}
