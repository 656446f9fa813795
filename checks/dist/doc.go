// Package dist reads wheels and sdists, inflating each member once and
// trusting no size that an archive declares.
//
// A wheel is valid when every zip reader must see the same members in it:
//
//   - From byte 0 it is members, the central directory and the end records,
//     with no gap, no overlap and nothing after them, and it is not also a tar.
//   - The end records give the directory's true place, size and count.
//   - Each member's local header, data descriptor and directory entry agree on
//     its name, method, sizes and CRC, and their extra fields are well formed.
//   - Names are unique, free of control characters, and ASCII or marked UTF-8.
//   - Each member is stored or deflated, is not encrypted, fills its packed
//     size exactly and unpacks to its declared size and CRC.
//
// PyPI also refuses data descriptors, comments on members, unusual ZIP64 fields
// and very high compression. Those are [Policy] faults: the members are read.
//
// An sdist is valid when:
//
//   - It is one or more whole gzip streams, each with the right CRC and length,
//     followed by nothing but zeros, and it is not also a zip.
//   - They hold one tar, with its end marker, followed by nothing but zeros.
//   - No member's headers can be read as giving it two names or sizes.
//
// A sparse member is a [Policy] fault.
//
// Both must keep within limits of size and number, listed in limits.go. What is
// wrong with an archive is a [Fault], never an error. Whether its paths, links,
// metadata and RECORD are acceptable is for the caller to decide.
package dist
