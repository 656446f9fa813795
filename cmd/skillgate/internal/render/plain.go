// Package render formats results: for a terminal or a log, for a job
// summary, and for annotations. Text from a candidate or a helper stays text
// in all three.
package render

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Plain returns s as one line with nothing hidden. Control characters (and
// so ANSI escapes), direction overrides, other invisible characters and bytes
// that are not UTF-8 are escaped as in a Go string.
func Plain(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(s[:size])
		} else {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return b.String()
}

// maxField is the most bytes shown of one name, message or line.
const maxField = 1000

// field is Plain for text that may be of any length.
func field(s string) string {
	s = Plain(s[:min(len(s), 2*maxField)])
	if len(s) <= maxField {
		return s
	}
	return strings.ToValidUTF8(s[:maxField], "") + "…"
}

// colors matches the escapes of tools that color their output wherever it goes.
var colors = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

// tail returns the last lines of a helper's output, made plain.
func tail(output string) []string {
	const maxShown = 20
	output = strings.TrimRight(output, " \t\r\n")
	if output == "" {
		return nil
	}
	lines := strings.Split(output, "\n")
	if len(lines) > maxShown {
		lines = append([]string{"…"}, lines[len(lines)-maxShown:]...)
	}
	return mapEach(lines, func(line string) string {
		return outputLine(strings.TrimSuffix(colors().ReplaceAllString(line, ""), "\r"))
	})
}

func outputLine(line string) string { return field(strings.ReplaceAll(line, "\t", "    ")) }

func nonEmpty(parts ...string) []string {
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func mapEach[T, U any](items []T, format func(T) U) (formatted []U) {
	for _, item := range items {
		formatted = append(formatted, format(item))
	}
	return formatted
}

func duration(ms int64) string {
	if ms < 1000 {
		return fmt.Sprintf("%d ms", ms)
	}
	return fmt.Sprintf("%.1f s", float64(ms)/1000)
}

func size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	n := float64(bytes)
	for _, unit := range []string{"kB", "MB"} {
		if n /= 1000; n < 999.95 {
			return fmt.Sprintf("%.1f %s", n, unit)
		}
	}
	return fmt.Sprintf("%.1f GB", n/1000)
}
