package sourcetree

import (
	"crypto/sha1" //nolint:gosec // git names objects by it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"strconv"
)

// A Format is the hash by which a repository names its objects.
type Format uint8

// The formats that git has.
const (
	SHA1 Format = iota
	SHA256
)

// FormatOf returns the format of an object ID.
func FormatOf(id string) Format {
	if len(id) == 2*sha256.Size {
		return SHA256
	}
	return SHA1
}

// NewHash returns a hash whose sum, once size bytes are written, is their ID as a blob.
func (f Format) NewHash(size int64) hash.Hash {
	h := sha1.New() //nolint:gosec // git names objects by it
	if f == SHA256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}

// ID returns the ID that git gives a file with this content.
func (f Format) ID(data []byte) string {
	h := f.NewHash(int64(len(data)))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}

// MaxPointerSize is the size of the largest Git LFS pointer.
const MaxPointerSize = 1024

var lfsPointer = regexp.MustCompile(`\Aversion https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize ([0-9]+)\r?\n\z`)

// LFSPointer returns the SHA-256 and the size of the content that blob stands for in Git LFS.
func LFSPointer(blob []byte) (sum string, size int64, ok bool) {
	match := lfsPointer.FindSubmatch(blob)
	if match == nil {
		return "", 0, false
	}
	size, err := strconv.ParseInt(string(match[2]), 10, 64)
	return string(match[1]), size, err == nil
}

var placeholder = regexp.MustCompile(`\$Id\$|\$Format:[^$\n]*\$`)

// Substituted reports whether data is blob with its placeholders filled in, as
// the attributes ident ($Id$) and export-subst ($Format:...$) do. What stands
// for a $Format:...$ may have no quote, backslash, semicolon or line end, so
// that it cannot leave the string or comment that it is in.
func Substituted(blob, data []byte) bool {
	places := placeholder.FindAllIndex(blob, 100)
	if places == nil {
		return false
	}
	pattern, at := `\A`, 0
	for _, p := range places {
		filled := `[^"'\\;\r\n]*`
		if string(blob[p[0]:p[1]]) == "$Id$" {
			filled = `\$Id(?:: [0-9a-f]{40,64} )?\$`
		}
		pattern, at = pattern+regexp.QuoteMeta(string(blob[at:p[0]]))+filled, p[1]
	}
	re, err := regexp.Compile(pattern + regexp.QuoteMeta(string(blob[at:])) + `\z`)
	return err == nil && re.Match(data) // a blob that is not UTF-8 does not compile
}
