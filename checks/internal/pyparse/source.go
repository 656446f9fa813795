package pyparse

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
)

// padding ends the source, so that the lexer can look ahead without a test.
const padding = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// load fills src with the source as UTF-8, with "\n" at the end of each line.
func (l *lexer) load(source []byte) {
	if len(source) > MaxSize {
		pastLimit(0, "the file is over 32 MiB")
	}
	source, marked := bytes.CutPrefix(source, []byte("\xef\xbb\xbf"))
	if cap(l.src) <= len(source)+len(padding) {
		l.src = make([]byte, 0, max(len(source)+1+len(padding), min(2*len(source), maxPooled)))
	}
	for len(source) > 0 {
		line, rest, found := bytes.Cut(source, []byte{'\r'})
		l.src, source = append(l.src, line...), rest
		if found && (len(rest) == 0 || rest[0] != '\n') {
			l.src = append(l.src, '\n')
		}
	}
	if at := bytes.IndexByte(l.src, 0); at >= 0 {
		fail(at, "the source has a null byte")
	}
	if name := declaredEncoding(l.src); name != "" && name != "utf-8" && !strings.HasPrefix(name, "utf-8-") {
		if marked {
			fail(0, fmt.Sprintf("the file starts with a UTF-8 byte order mark, but declares %.30q", name))
		}
		l.decode(name)
	}
	l.notUTF8 = !utf8.Valid(l.src)
	if !bytes.HasSuffix(l.src, []byte{'\n'}) {
		l.src = append(l.src, '\n')
	}
	l.src = append(l.src, padding...)
}

var (
	codingComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`coding[:=][ \t]*([-\w.]+)`) })
	// ianaNames turns Python's spellings into those of the IANA's registry.
	ianaNames = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("latin-", "latin", "iso8859", "iso-8859", "cp125", "windows-125", "shift-jis", "shift_jis",
			"sjis", "shift_jis", "cp932", "shift_jis", "cp949", "euc-kr", "cp950", "big5", "gb2312", "gbk", "mac-roman", "macintosh")
	})
)

func declaredEncoding(src []byte) string {
	for range 2 {
		var line []byte
		line, src, _ = bytes.Cut(src, []byte{'\n'})
		if line = bytes.TrimLeft(line, " \t\f"); len(line) > 0 && line[0] != '#' {
			break
		}
		if at := bytes.Index(line, []byte("coding")); at >= 0 {
			if found := codingComment().FindSubmatch(line[at:]); found != nil {
				return strings.ReplaceAll(strings.ToLower(string(found[1])), "_", "-")
			}
		}
	}
	return ""
}

func (l *lexer) decode(name string) {
	switch name {
	case "utf8":
		return
	case "latin":
		name = "latin1"
	case "ascii", "us-ascii":
		if at := firstNonASCII(l.src); at >= 0 {
			fail(at, "the file declares ASCII, but has another character")
		}
		return
	}
	// A package can register a codec of its own, so an unknown name is no error.
	if encoding, _ := ianaindex.IANA.Encoding(ianaNames().Replace(name)); encoding != nil {
		decoded, err := encoding.NewDecoder().Bytes(l.src)
		// Python's tables for the wider encodings differ a little from Go's.
		if _, narrow := encoding.(*charmap.Charmap); err == nil && (narrow || !bytes.ContainsRune(decoded, utf8.RuneError)) {
			l.src = decoded
			return
		}
	}
	panic(&failure{Unsupported, 0, fmt.Sprintf("the file could not be read in its encoding, %.30q", name)})
}

func firstNonASCII(text []byte) int {
	for i, c := range text {
		if c >= utf8.RuneSelf {
			return i
		}
	}
	return -1
}

// line returns the line of a place, counting from the last place asked for.
func (l *lexer) line(at int) int {
	if at = max(min(at, len(l.src)), 0); at >= l.counted {
		l.lines += bytes.Count(l.src[l.counted:at], []byte{'\n'})
	} else {
		l.lines -= bytes.Count(l.src[at:l.counted], []byte{'\n'})
	}
	l.counted = at
	return l.lines + 1
}
