package dist

import (
	"cmp"
	"fmt"
	"slices"
)

// The limits of the reader. Past one, an archive gets a [Limit] fault.
const (
	// MaxMembers is the most members in one archive.
	MaxMembers = 250_000
	// MaxUnpackedSize is the most bytes that one archive may unpack to.
	MaxUnpackedSize int64 = 16 << 30
	// MaxRatio is the most times its own size that an archive may unpack to,
	// once that is more than RatioFloor bytes.
	MaxRatio = 100
	// RatioFloor is the unpacked size up to which any ratio is allowed.
	RatioFloor = 256 << 20
	// MaxNameLength is the most bytes in a member's name or a link's target.
	MaxNameLength = 4096
	// MaxTarHeaderSize is the most bytes of tar headers before one member.
	MaxTarHeaderSize = 1 << 20
	// MaxMetadataSize is the most bytes in METADATA, PKG-INFO, WHEEL or
	// entry_points.txt.
	MaxMetadataSize = 16 << 20
	// MaxMetadataFields is the most headers in a metadata file.
	MaxMetadataFields = 100_000
	// MaxRecordSize is the most bytes in RECORD.
	MaxRecordSize = 64 << 20
	// MaxRetainedSize is the most bytes of member lists and descriptive files
	// that one call of Read keeps, over all of its archives.
	MaxRetainedSize = 384 << 20
	// MaxFaults is the most faults of one kind listed for an archive. One more
	// counts the rest.
	MaxFaults = 50
)

// What a member and a metadata field count toward MaxRetainedSize, text aside.
const (
	memberOverhead = 256
	fieldOverhead  = 64
)

// unpackedLimit returns the most that a file of this size may unpack to.
func unpackedLimit(size int64) int64 {
	return min(MaxUnpackedSize, max(RatioFloor, min(size, MaxUnpackedSize)*MaxRatio))
}

func tooLarge(size int64) *Fault {
	if unpackedLimit(size) == MaxUnpackedSize {
		return faultf(Limit, "", "unpacks to more than the limit of %d GiB", MaxUnpackedSize>>30)
	}
	return faultf(Limit, "", "its %d bytes unpack to more than the limit, a ratio of %d to 1 once past %d MiB", size, MaxRatio, RatioFloor>>20)
}

func tooManyMembers() *Fault {
	return faultf(Limit, "", "has more than the limit of %d members", MaxMembers)
}

func faultf(kind FaultKind, member, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Member: member, Message: fmt.Sprintf(format, args...)}
}

// A faultList caps each kind apart, so that a flood of faults that a caller
// tolerates cannot hide one that it does not.
type faultList struct {
	kept  []Fault
	count [Limit + 1]int
}

// add ignores nil.
func (l *faultList) add(f *Fault) {
	if f == nil {
		return
	}
	if l.count[f.Kind]++; l.count[f.Kind] <= MaxFaults {
		l.kept = append(l.kept, *f)
	}
}

func (l *faultList) addf(kind FaultKind, member, format string, args ...any) {
	l.add(faultf(kind, member, format, args...))
}

// all returns the faults, grouped by kind.
func (l *faultList) all() []Fault {
	faults := slices.Clone(l.kept)
	for kind, n := range l.count {
		if n > MaxFaults {
			faults = append(faults, *faultf(FaultKind(kind), "", "has %d more faults of this kind", n-MaxFaults))
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Kind, b.Kind) })
	return faults
}
