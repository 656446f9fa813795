// Package tempdir makes temporary folders that do not outlast a killed run for
// long. Each is locked while in use, and a later run removes those that are not.
package tempdir

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/dirlock"
	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	prefix = "skillgate-"
	// A folder with this prefix says where its run has a folder outside TMPDIR.
	pointerPrefix = prefix + "pointer-"
	pointerFile   = "parent"
	// The random part and the checksum are short, since a socket's path must be.
	partLength = 6
)

// A Dir is a temporary folder that is in use.
type Dir struct {
	Path    string
	unlock  func()
	pointer *Dir
}

// sweepTemp lists TMPDIR only once, since it may be crowded.
var sweepTemp = sync.OnceFunc(func() { Sweep(os.TempDir()) })

// New makes a private folder in TMPDIR. The first call also sweeps there.
func New(kind string) (*Dir, error) {
	sweepTemp()
	return create(os.TempDir(), prefix+kind+"-", 0o700)
}

// NewIn makes a hidden folder among the user's files, for what must appear there
// by a rename. A sweep of parent finds it, and so does a sweep of TMPDIR.
func NewIn(parent, kind string, perm fs.FileMode) (*Dir, error) {
	pointer, err := New("pointer")
	if err == nil {
		// A full or missing TMPDIR must not stop work that does not need it.
		_ = os.WriteFile(filepath.Join(pointer.Path, pointerFile), []byte(fsx.Resolve(parent)), 0o600)
	}
	d, err := create(parent, "."+prefix+kind+"-", perm)
	if err != nil {
		return nil, errors.Join(err, pointer.Remove())
	}
	d.pointer = pointer
	return d, nil
}

func create(parent, start string, perm fs.FileMode) (d *Dir, err error) {
	for range 100 {
		d = &Dir{Path: filepath.Join(parent, signed(start+strings.ToLower(rand.Text()[:partLength])))}
		if err = os.Mkdir(d.Path, perm); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		switch d.unlock, err = dirlock.Try(d.Path); {
		case err == nil || errors.Is(err, errors.ErrUnsupported): // then no sweep can lock it either
			return d, nil
		case !errors.Is(err, dirlock.ErrHeld) && !errors.Is(err, fs.ErrNotExist):
			_ = os.Remove(d.Path) // else a sweep removes it
			return nil, err
		}
		// Another run's sweep came between Mkdir and the lock, and removes it.
	}
	return nil, err
}

// Remove removes the folder and all in it. A nil Dir is none.
func (d *Dir) Remove() error {
	if d == nil {
		return nil
	}
	defer d.unlock()
	if err := fsx.RemoveAll(d.Path); err != nil {
		return err
	}
	return d.pointer.Remove()
}

// maker is part of each name's checksum. Machines that share a folder may not
// see each other's locks, so each sweeps only its own.
var maker = sync.OnceValue(func() string {
	host, _ := os.Hostname() // without one, the lock alone decides
	if os.Geteuid() < 0 {    // Windows, where the home folder stands for the user
		home, _ := os.UserHomeDir()
		return host + "\x00" + home
	}
	return host
})

// signed ends a name with a checksum, so that none that a person chose passes for ours.
func signed(name string) string {
	sum := sha256.Sum256([]byte(maker() + "\x00" + name))
	return name + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:partLength])
}

// IsName reports whether this package made the name, on this machine.
func IsName(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(name, "."), prefix) && signed(name[:len(name)-partLength]) == name
}

// Sweep removes from parent the folders of this user's dead runs. What it
// cannot remove is left for the next sweep.
func Sweep(parent string) { sweep(parent, true) }

func sweep(parent string, followPointers bool) {
	folder, err := os.Open(parent + string(filepath.Separator) + ".") // only a folder opens so
	if err != nil {
		return
	}
	defer folder.Close()
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		for _, name := range names {
			if IsName(name) {
				removeIfDead(filepath.Join(parent, name), followPointers && strings.HasPrefix(name, pointerPrefix))
			}
		}
	}
}

func removeIfDead(path string, isPointer bool) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() || !isMine(info) {
		return
	}
	unlock, err := dirlock.Try(path)
	if err != nil {
		return
	}
	defer unlock()
	if isPointer {
		if parent, err := fsx.Read(filepath.Join(path, pointerFile), 64<<10); err == nil && filepath.IsAbs(string(parent)) {
			sweep(string(parent), false)
		}
	}
	_ = fsx.RemoveAll(path) // see Sweep
}
