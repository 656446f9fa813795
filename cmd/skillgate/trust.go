package main

import (
	"io"
	"os"
	"strings"

	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

// trustFlags are the two ways to know that a record is authentic. They are
// pointers because an empty value must not mean "no check wanted": the runner
// drops an empty or masked job output silently.
type trustFlags struct {
	Digest *string `placeholder:"sha256:HEX" help:"The digest that check printed. It makes the proof authentic."`
	Key    *string `placeholder:"FILE" help:"The public key (PEM) that must have signed the record. It does the same."`
}

func (f trustFlags) trust() (digest string, key *evidence.PublicKey, err error) {
	if f.Digest != nil {
		if digest = strings.TrimSpace(*f.Digest); digest == "" {
			return "", nil, fault.Usagef("--digest is empty; pass the digest output of the check")
		}
	}
	if f.Key != nil {
		key, err = readKey("--key", *f.Key, evidence.ParsePublicKey)
	}
	return digest, key, err
}

// readKey also reads a pipe, so that a private key need never touch a disk.
func readKey[Key any](flag, path string, parse func([]byte) (*Key, error)) (*Key, error) {
	if strings.Contains(path, "-----BEGIN") {
		return nil, fault.Usagef("%s takes the name of a file, not the key itself", flag)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Usagef("%s %q cannot be read: %w", flag, path, fsx.Cause(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 64<<10))
	var key *Key
	if err == nil {
		key, err = parse(data)
	}
	if err != nil {
		return nil, fault.Usagef("%s %s: %w", flag, path, fsx.Cause(err))
	}
	return key, nil
}
