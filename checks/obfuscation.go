package checks

import (
	"bytes"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/internal/bytescan"
)

func obfuscationRule() Rule {
	return Rule{
		ID:      "code-obfuscated",
		Summary: "No module is encrypted with PyArmor or SourceDefender",
		Doc: "PyPI refuses a file in which a `.py` or `.pye` member of up to 5 MiB has the marks that PyArmor or " +
			"SourceDefender leaves, even in a string or a comment. `index: private` lifts this rule.",
		Fix:      "publish the plain source, or publish to a private index",
		Severity: Error,
		check: eachArchive(func(r *release, a *dist.Archive) []Finding {
			var all []Finding
			for i := range a.Members {
				name := a.Members[i].Name
				if tool := r.Contents.secrets.found[secretPlace{a, name}].obfuscator; tool != "" {
					all = append(all, found("has the marks of code encrypted with %s, which PyPI refuses", tool).inMember(name, 0))
				}
			}
			return all
		}),
		skip: func(r *release) string {
			if why := onPrivateIndex(r); why != "" {
				return why
			}
			return withoutContents(r)
		},
	}
}

const (
	maxObfuscationSize = 5 << 20
	obfuscationOverlap = 32 // more than the longest mark
)

// An obfuscationScan looks for the marks in one member.
type obfuscationScan struct {
	size              int64
	tail              []byte
	armor, begin, end bool
}

func newObfuscationScan(name string) *obfuscationScan {
	if name = strings.ToLower(name); strings.HasSuffix(name, ".py") || strings.HasSuffix(name, ".pye") {
		return new(obfuscationScan)
	}
	return nil
}

func (s *obfuscationScan) write(p []byte) {
	if s.size += int64(len(p)); s.size > maxObfuscationSize {
		return
	}
	s.tail = append(s.tail, p[:min(len(p), obfuscationOverlap)]...)
	s.search(s.tail)
	s.search(p)
	if len(p) < obfuscationOverlap {
		p = s.tail
	}
	s.tail = append(s.tail[:0], p[max(0, len(p)-obfuscationOverlap):]...)
}

// obfuscationHints has a part of every mark.
var obfuscationHints = sync.OnceValue(func() *bytescan.Set { return bytescan.NewSet("yarm", "PYE ") })

func (s *obfuscationScan) search(p []byte) {
	if obfuscationHints().Next(p, 0) == len(p) {
		return
	}
	has := func(mark string) bool { return bytes.Contains(p, []byte(mark)) }
	// A search is fastest when it begins with a rare letter.
	if has("yarmor_") {
		for _, rest := range []string{"_(__name__, __file__,", "enter__", "exit__", "assert__", "bcc__"} {
			s.armor = s.armor || has("__pyarmor_"+rest)
		}
	}
	if has("YE FILE") {
		s.begin = s.begin || has("---BEGIN PYE FILE---")
		s.end = s.end || has("---END PYE FILE---")
	}
}

func (s *obfuscationScan) tool() string {
	switch {
	case s.size > maxObfuscationSize:
		return ""
	case s.armor:
		return "PyArmor"
	case s.begin && s.end:
		return "SourceDefender"
	}
	return ""
}
