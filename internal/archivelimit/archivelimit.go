// Package archivelimit has the limits on unpacking one archive, be it a
// distribution or an asset.
package archivelimit

const (
	// Members is the most members in one archive.
	Members = 250_000
	// Size is the most bytes that one archive may unpack to.
	Size int64 = 16 << 30
	// Ratio is the most times its own size that an archive may unpack to.
	Ratio = 100
	// RatioFloor is the size up to which Ratio does not apply.
	RatioFloor = 256 << 20
)

// Unpacked returns the most that a file of this size may unpack to.
func Unpacked(size int64) int64 { return min(Size, max(RatioFloor, min(size, Size)*Ratio)) }
