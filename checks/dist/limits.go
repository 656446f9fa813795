package dist

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/internal/archivelimit"
)

// The limits of the reader. Past one, an archive gets a [Limit] fault.
const (
	// maxMembers is the most members in one archive.
	maxMembers = archivelimit.Members
	// maxUnpackedSize is the most bytes that one archive may unpack to.
	maxUnpackedSize = archivelimit.Size
	// maxRatio is the most times its own size that an archive may unpack to,
	// once that is more than ratioFloor bytes.
	maxRatio = archivelimit.Ratio
	// ratioFloor is the unpacked size up to which any ratio is allowed.
	ratioFloor = archivelimit.RatioFloor
	// MaxNameLength is the most bytes in a member's name or a link's target.
	MaxNameLength = 4096
	// maxTarHeaderSize is the most bytes of tar headers before one member.
	maxTarHeaderSize = 1 << 20
	// maxMetadataSize is the most bytes in METADATA, PKG-INFO, WHEEL or
	// entry_points.txt.
	maxMetadataSize = 16 << 20
	// maxMetadataFields is the most headers in a metadata file.
	maxMetadataFields = 100_000
	// maxRecordSize is the most bytes in RECORD.
	maxRecordSize = 64 << 20
	// maxRetainedSize is the most bytes of member lists and descriptive files
	// that one call of Read keeps, over all of its archives.
	maxRetainedSize = 384 << 20
	// maxFaults is how many faults of one kind an archive gets in full.
	maxFaults = 50
)

// What a member and a metadata field count toward maxRetainedSize, text aside.
const (
	memberOverhead = 256
	fieldOverhead  = 64
)

// unpackedLimit returns the most that a file of this size may unpack to.
func unpackedLimit(size int64) int64 {
	return archivelimit.Unpacked(size)
}

func tooLarge(size int64) *Fault {
	if unpackedLimit(size) == maxUnpackedSize {
		return faultf(Limit, "", "unpacks to more than the limit of %d GiB", maxUnpackedSize>>30)
	}
	return faultf(Limit, "", "its %d bytes unpack to more than the limit, a ratio of %d to 1 once past %d MiB", size, maxRatio, ratioFloor>>20)
}

func tooManyMembers() *Fault {
	return faultf(Limit, "", "has more than the limit of %d members", maxMembers)
}

func faultf(kind FaultKind, member, format string, args ...any) *Fault {
	return &Fault{Kind: kind, Member: member, Message: fmt.Sprintf(format, args...)}
}

// A faultList caps each kind apart, so that a flood of faults that a caller
// tolerates cannot hide one that it does not. A caller may tolerate Structure and
// Policy member by member, so past the cap each member keeps its first of those.
// The other kinds end with a count.
type faultList struct {
	kept  []Fault
	count [Limit + 1]int
	named map[Fault]bool // by kind and member
}

// add ignores nil.
func (l *faultList) add(f *Fault) {
	if f == nil {
		return
	}
	key := Fault{Kind: f.Kind, Member: f.Member}
	if l.count[f.Kind]++; l.count[f.Kind] <= maxFaults || f.Kind.tolerable() && !l.named[key] {
		if l.named == nil {
			l.named = map[Fault]bool{}
		}
		l.kept, l.named[key] = append(l.kept, *f), true
	}
}

func (k FaultKind) tolerable() bool { return k == Structure || k == Policy }

func (l *faultList) addf(kind FaultKind, member, format string, args ...any) {
	l.add(faultf(kind, member, format, args...))
}

// all returns the faults, grouped by kind.
func (l *faultList) all() []Fault {
	faults := slices.Clone(l.kept)
	for kind, n := range l.count {
		if n > maxFaults && !FaultKind(kind).tolerable() {
			faults = append(faults, *faultf(FaultKind(kind), "", "has %d more faults of this kind", n-maxFaults))
		}
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Kind, b.Kind) })
	return faults
}
