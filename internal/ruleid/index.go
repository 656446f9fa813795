package ruleid

// The rules that --deep raises from what the package index says.
const (
	IndexFileExists  = "index-file-exists"
	IndexSecondSdist = "index-second-sdist"
	IndexReleaseOld  = "index-release-old"
	IndexQuota       = "index-quota"
	IndexDependency  = "index-dependency"
)
