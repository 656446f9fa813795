package dist

import "strings"

// ParseName splits a file name, without judging the parts. The kind is empty if
// the name is not a distribution's; project and version are empty if it does
// not have the parts that its kind needs.
func ParseName(name string) (kind Kind, project, version string) {
	if stem, ok := strings.CutSuffix(name, ".whl"); ok {
		parts := strings.Split(stem, "-")
		if len(parts) < 5 || len(parts) > 6 || parts[0] == "" || parts[1] == "" {
			return Wheel, "", ""
		}
		return Wheel, parts[0], parts[1]
	}
	if stem, ok := strings.CutSuffix(name, ".tar.gz"); ok {
		dash := strings.LastIndexByte(stem, '-')
		if dash <= 0 || dash == len(stem)-1 {
			return Sdist, "", ""
		}
		return Sdist, stem[:dash], stem[dash+1:]
	}
	return "", "", ""
}
