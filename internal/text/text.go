// Package text decodes files as editors and spreadsheets save them, and makes
// their content safe to show in a message.
package text

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
)

// Decode returns a file's text as UTF-8 with "\n" line ends and no byte order
// mark. It reads UTF-8 and UTF-16, and takes anything else for Windows-1252.
func Decode(data []byte) string {
	s := UTF8(data)
	if !utf8.ValidString(s) {
		s = decode(charmap.Windows1252, bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	s = strings.ReplaceAll(s, "\ufeff", "") // joined files have marks in the middle
	s = strings.TrimSuffix(s, "\x1a")       // the end-of-file mark of DOS tools
	if !strings.Contains(s, "\r") {
		return s
	}
	// Python's csv module writes "\r\r\n" to a file opened as text on Windows.
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(s)
}

// UTF8 converts data if it is UTF-16, and otherwise returns it as it is.
func UTF8(data []byte) string {
	if len(data) >= 2 {
		switch a, b := data[0], data[1]; {
		case a == 0xff && b == 0xfe, a != 0 && b == 0:
			return decode(utf.UTF16(utf.LittleEndian, utf.IgnoreBOM), data)
		case a == 0xfe && b == 0xff, a == 0 && b != 0:
			return decode(utf.UTF16(utf.BigEndian, utf.IgnoreBOM), data)
		}
	}
	return string(data)
}

func decode(from encoding.Encoding, data []byte) string {
	decoded, _ := from.NewDecoder().Bytes(data) // a bad sequence becomes U+FFFD
	return string(decoded)
}

// Trim removes the spaces around s, those of no width too.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' })
}

// maxShown is the most characters of one value that a message shows. The
// longest wheel names in real use fit.
const maxShown = 160

// Quote returns s in quotes, escaped, and clipped if it is long.
func Quote(s string) string {
	if head := fmt.Sprintf("%.*s", maxShown, s); len(head) < len(s) {
		return strconv.Quote(head) + "..."
	}
	return strconv.Quote(s)
}

// Word is Quote, but leaves the quotes off a plain name, version or tag.
func Word(s string) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+!/=", r)
	}
	if s == "" || len(s) > maxShown || strings.ContainsFunc(s, odd) {
		return Quote(s)
	}
	return s
}
