package ruleid

// The rules that are raised as --deep builds an sdist.
const (
	SdistBuild        = "sdist-build"
	SdistBuildSkipped = "sdist-build-skipped"
	SdistWheelDiffers = "sdist-wheel-differs"
)
