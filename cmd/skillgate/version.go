package main

import (
	"cmp"
	"runtime/debug"
)

// releaseVersion is set by the linker in a released binary.
var releaseVersion string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(releaseVersion, info.Main.Version, "devel")
	}
	return cmp.Or(releaseVersion, "devel")
}
