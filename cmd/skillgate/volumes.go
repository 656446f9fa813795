package main

import (
	"os"
	"strings"

	"github.com/skillgate/skillgate/internal/fsx"
)

type volumeFlag struct {
	Volume []string `sep:"none" placeholder:"NAME=DIR" help:"Show a folder read-only, at /sandbox/volumes/NAME and in the variable VOLUME_NAME."`
}

// volumes returns each volume's folder, by name.
func (f volumeFlag) volumes() (map[string]string, error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	volumes := map[string]string{}
	for _, given := range f.Volume {
		name, dir, _ := strings.Cut(given, "=")
		switch info, err := os.Stat(dir); {
		case name == "" || dir == "" || strings.Trim(name, letters) != "":
			return nil, usagef("--volume %s is not NAME=DIR, with a name of letters, digits, - and _", given)
		case volumes[name] != "":
			return nil, usagef("there are two volumes named %s", name)
		case err != nil || !info.IsDir():
			return nil, usagef("--volume %s: %s is not a folder", name, dir)
		}
		volumes[name] = fsx.Resolve(dir)
	}
	return volumes, nil
}
