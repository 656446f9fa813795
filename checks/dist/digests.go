package dist

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/csv"
	"hash"
	"slices"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
)

type algorithm struct {
	name string // as Python's hashlib spells it
	new  func() hash.Hash
}

// algorithms are those, besides sha256, that fill Member.Digests. The weak ones
// are here so that a caller can tell a weak hash from a wrong one.
var algorithms = [...]algorithm{
	{"md5", md5.New},
	{"sha1", sha1.New},
	{"sha224", sha256.New224},
	{"sha384", sha512.New384},
	{"sha512", sha512.New},
	{"sha3_224", func() hash.Hash { return sha3.New224() }},
	{"sha3_256", func() hash.Hash { return sha3.New256() }},
	{"sha3_384", func() hash.Hash { return sha3.New384() }},
	{"sha3_512", func() hash.Hash { return sha3.New512() }},
	{"blake2b", func() hash.Hash { return unkeyed(blake2b.New512) }},
	{"blake2s", func() hash.Hash { return unkeyed(blake2s.New256) }},
}

func unkeyed(newHash func(key []byte) (hash.Hash, error)) hash.Hash {
	h, _ := newHash(nil) // only a key can be wrong
	return h
}

// An algorithmSet has a bit for each of algorithms.
type algorithmSet uint16

func (set algorithmSet) hashes() map[string]hash.Hash {
	if set == 0 {
		return nil
	}
	hashes := map[string]hash.Hash{}
	for i, a := range algorithms {
		if set&(1<<i) != 0 {
			hashes[a.name] = a.new()
		}
	}
	return hashes
}

// planDigests notes the members for which RECORD names another algorithm, so
// that their one inflation serves it too. It does not judge RECORD.
func (s *scan) planDigests(record []byte) {
	if !slices.ContainsFunc(algorithms[:], func(a algorithm) bool { return bytes.Contains(record, []byte(a.name+"=")) }) {
		return
	}
	// Splitting into lines first keeps one endless row from costing memory.
	buffer := bufio.NewReader(nil)
	for line := range bytes.Lines(record) {
		if len(line) > 3*MaxNameLength || !bytes.Contains(line, []byte("=")) {
			continue
		}
		buffer.Reset(bytes.NewReader(line))
		rows := csv.NewReader(buffer)
		rows.LazyQuotes = true
		row, err := rows.Read()
		if err != nil || len(row) < 2 {
			continue
		}
		name, _, _ := strings.Cut(row[1], "=")
		bit := slices.IndexFunc(algorithms[:], func(a algorithm) bool { return a.name == name })
		if i, ok := s.byName[row[0]]; ok && bit >= 0 {
			s.entries[i].digests |= 1 << bit
		}
	}
}
