package skill

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fsx"
	"github.com/skillgate/skillgate/internal/skilltree"
	"github.com/skillgate/skillgate/internal/tempdir"
)

const (
	lockVersion  = 1
	maxLockBytes = 64 << 20
)

// A Lock is a skillgate.lock: the steps as they were when they were reviewed.
type Lock struct {
	Version int `json:"version"`
	// Entries are sorted by the name of their step.
	Entries []Entry `json:"steps"`
}

// An Entry pins a step, its environment, and each file of its skill.
type Entry struct {
	Step        config.Step           `json:"step"`
	Environment config.Environment    `json:"environment,omitzero"`
	Digest      string                `json:"digest"`
	Files       map[string]PinnedFile `json:"files"`
}

// A PinnedFile is the content of a file, as digests in hex.
type PinnedFile struct {
	SHA256 string `json:"sha256"`
	// LF is the digest with each CRLF made LF, if the file has any. It only
	// explains a mismatch, and never makes one pass.
	LF string `json:"sha256_lf,omitempty"`
}

// Pin returns the entry for a step as it is now.
func Pin(step config.Step, env config.Environment, tree *Tree) Entry {
	files := map[string]PinnedFile{}
	for _, f := range tree.Files() {
		pinned := PinnedFile{SHA256: f.SHA256}
		if crlf := []byte("\r\n"); bytes.Contains(f.Data, crlf) {
			pinned.LF = fsx.Sum(bytes.ReplaceAll(f.Data, crlf, []byte("\n")))
		}
		files[f.Path] = pinned
	}
	return Entry{Step: step, Environment: env, Digest: tree.Digest(), Files: files}
}

func digest(files map[string]PinnedFile) string {
	sums := map[string]string{}
	for name, file := range files {
		sums[name] = file.SHA256
	}
	return skilltree.Digest(sums)
}

// NewLock returns a lock that holds entries.
func NewLock(entries []Entry) *Lock {
	sorted := append([]Entry{}, entries...)
	slices.SortStableFunc(sorted, func(a, b Entry) int { return strings.Compare(a.Step.Name, b.Step.Name) })
	return &Lock{Version: lockVersion, Entries: sorted}
}

// ReadLock reads the lock at path. An absent file is a lock with no entries.
func ReadLock(path string) (*Lock, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return NewLock(nil), nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxLockBytes:
		return nil, fmt.Errorf("%s is not a regular file of at most %s", path, config.Size(maxLockBytes))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ParseLock(path, data)
}

// ParseLock reads a lock. name is for its errors.
func ParseLock(name string, data []byte) (*Lock, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > lockVersion {
		return nil, fmt.Errorf("%s is version %d, and this skillgate reads version %d; upgrade skillgate", name, head.Version, lockVersion)
	}
	lock, err := decodeLock(data)
	if err != nil {
		return nil, fmt.Errorf(`%s is damaged: %w; restore it from git, or delete it and run "skillgate lock"`, name, err)
	}
	return lock, nil
}

func decodeLock(data []byte) (*Lock, error) {
	if bytes.Contains(data, []byte("\n<<<<<<< ")) {
		return nil, errors.New("it has an unresolved merge conflict")
	}
	// Unmarshal checks the syntax, the nesting and that nothing follows.
	var lock Lock
	if err := json.Unmarshal(data, &lock); err != nil {
		return nil, err
	}
	if lock.Version != lockVersion {
		return nil, errors.New("it has no valid version")
	}
	if err := checkKeys(json.NewDecoder(bytes.NewReader(data)), toJSONValue(lock)); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, e := range lock.Entries {
		if e.Step.Name == "" || seen[e.Step.Name] {
			return nil, fmt.Errorf("the step name %q is empty or repeated", e.Step.Name)
		}
		seen[e.Step.Name] = true
	}
	return NewLock(lock.Entries), nil
}

// checkKeys refuses a key that is repeated, or is not in what was decoded.
// encoding/json lets a later "run", or a "RUN", replace the one that a reviewer read.
func checkKeys(d *json.Decoder, decoded any) error {
	open, err := d.Token()
	if err != nil || open != json.Delim('{') && open != json.Delim('[') {
		return err
	}
	object, _ := decoded.(map[string]any)
	array, _ := decoded.([]any)
	for i := 0; d.More(); i++ {
		var child any
		if open == json.Delim('{') {
			token, err := d.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			var ok bool
			if child, ok = object[key]; !ok {
				return fmt.Errorf("the key %.64q is unknown, empty or repeated", key)
			}
			delete(object, key)
		} else if i < len(array) {
			child = array[i]
		}
		if err := checkKeys(d, child); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

// Write replaces the file at path in one step. Equal locks give equal bytes.
func (l *Lock) Write(path string) error {
	var data bytes.Buffer
	if err := encode(&data, NewLock(l.Entries), "  "); err != nil {
		return err
	}
	temp, err := tempdir.NewIn(filepath.Dir(path), "lock", 0o700)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer temp.Remove() //nolint:errcheck // the next run tries again
	draft := filepath.Join(temp.Path, "draft")
	if err = cmp.Or(os.WriteFile(draft, data.Bytes(), 0o600), os.Chmod(draft, 0o644)); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// encode writes JSON for people to read: the > of an expression stays a >.
func encode(w io.Writer, v any, indent string) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", indent)
	return e.Encode(v)
}

// toJSONValue returns v as JSON's own maps, lists and values.
func toJSONValue(v any) (out any) {
	data, err := json.Marshal(v)
	if err == nil {
		d := json.NewDecoder(bytes.NewReader(data))
		d.UseNumber()
		err = d.Decode(&out)
	}
	if err != nil {
		panic(err) // only a field that JSON cannot hold gets here, whatever the input
	}
	return out
}
