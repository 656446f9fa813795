package docker

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

const nobody = 65534

// A user is who a process is in the container.
type user struct {
	uid, gid int
	// foreign says that this user does not own the gate's files.
	foreign bool
}

// chooseUser picks a user who is not the host's root, and whose files the gate
// can read and remove.
func chooseUser(e *engine, goos string, uid, gid int) user {
	desktopForLinux := goos == "linux" && strings.Contains(e.KernelVersion, "linuxkit")
	switch {
	case goos == "windows": // shared folders have no owners
		return user{uid: nobody, gid: nobody}
	case uid == 0:
		return user{uid: nobody, gid: nobody, foreign: true}
	case e.has("rootless") || desktopForLinux:
		// There user 0 is the gate's own, and any other maps to a user who cannot read the gate's files.
		return user{}
	}
	return user{uid: uid, gid: gid}
}

func (u user) String() string { return fmt.Sprintf("%d:%d", u.uid, u.gid) }

// initUser returns a user whom this one can neither signal nor inspect.
func (u user) initUser() user {
	if u.uid == nobody-1 {
		return user{uid: nobody, gid: nobody}
	}
	return user{uid: nobody - 1, gid: nobody - 1}
}

// chownFolders gives a foreign user the folders until restoreOwners is called, which it must
// be even after an error.
func (u user) chownFolders(folders []string) (restoreOwners func(), err error) {
	if !u.foreign {
		return func() {}, nil
	}
	owners := map[string]user{}
	restoreOwners = func() {
		for folder, owner := range owners {
			_ = owner.chownTree(folder) // root can read and remove them in any case
		}
	}
	for _, folder := range folders {
		info, err := os.Stat(folder)
		if err != nil {
			return restoreOwners, err
		}
		owners[folder] = ownerOf(info)
	}
	for _, folder := range folders {
		if err := u.chownTree(folder); err != nil {
			return restoreOwners, fmt.Errorf("giving %s to the container's user: %w", folder, err)
		}
	}
	return restoreOwners, nil
}

// chownTree makes the user the owner of a tree. It follows no link in it.
func (u user) chownTree(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return u.chownAll(root, 0)
}

func (u user) chownAll(root *os.Root, depth int) error {
	const maxDepth = 512 // each level holds a descriptor
	if depth > maxDepth {
		return fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			err = root.Lchown(entry.Name(), u.uid, u.gid)
		} else if sub, openErr := root.OpenRoot(entry.Name()); openErr != nil {
			err = openErr
		} else {
			err = u.chownAll(sub, depth+1)
			sub.Close()
		}
		if err != nil {
			return err
		}
	}
	return root.Lchown(".", u.uid, u.gid)
}
