package main

import (
	"cmp"
	"runtime/debug"
)

// release is set by the linker in a released binary.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(release, info.Main.Version, "devel")
	}
	return cmp.Or(release, "devel")
}
