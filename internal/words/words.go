// Package words has the phrases that several packages' messages share.
package words

import (
	"bytes"
	"fmt"
	"strings"
)

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// LastLine returns the last line of a program's output.
func LastLine(output []byte) string {
	output = bytes.TrimSpace(output)
	return strings.ToValidUTF8(string(bytes.TrimSpace(output[bytes.LastIndexByte(output, '\n')+1:])), "\uFFFD")
}
