package exec

import (
	"cmp"
	"os"
	"strings"

	"github.com/skillgate/skillgate/internal/fault"
	"github.com/skillgate/skillgate/internal/fsx"
)

const (
	// Commands name a volume by this path in every back end.
	volumesDir    = "/sandbox/volumes/"
	volumeLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
)

// VolumeFlag is --volume, which doctor takes too.
type VolumeFlag struct {
	Volume []string `sep:"none" placeholder:"NAME=DIR" help:"Show a folder read-only, at /sandbox/volumes/NAME and in the variable VOLUME_NAME."`
}

// ParseVolumes reads the values of --volume, and returns each folder by name.
func ParseVolumes(flags []string) (map[string]string, error) {
	volumes, named := map[string]string{}, map[string]string{}
	for _, given := range flags {
		name, dir, _ := strings.Cut(given, "=")
		switch info, err := os.Stat(dir); {
		case name == "" || dir == "" || strings.Trim(name, volumeLetters) != "":
			return nil, fault.Usagef("--volume %s is not NAME=DIR, with a name of letters, digits, - and _", given)
		case volumes[name] != "":
			return nil, fault.Usagef("there are two volumes named %s", name)
		case named[volumeVariable(name)] != "":
			return nil, fault.Usagef("the volumes %s and %s would share the variable %s", named[volumeVariable(name)], name, volumeVariable(name))
		case err != nil || !info.IsDir():
			return nil, fault.Usagef("--volume %s: %s is not a folder", name, dir)
		}
		volumes[name], named[volumeVariable(name)] = fsx.Resolve(dir), name
	}
	return volumes, nil
}

func volumeVariable(name string) string {
	return "VOLUME_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// replaceVolumePaths replaces each /sandbox/volumes/NAME in word with places[NAME].
func replaceVolumePaths(word string, places map[string]string) string {
	parts := strings.Split(word, volumesDir)
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, volumeLetters)
		name := strings.TrimSuffix(part, rest)
		parts[i+1] = cmp.Or(places[name], volumesDir+name) + rest
	}
	return strings.Join(parts, "")
}
