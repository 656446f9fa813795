// Package release publishes an accepted candidate as a GitHub Release, and
// audits one that is published.
//
// A release contains the distributions, SHA256SUMS, gate.json, and the rest of the
// evidence as skillgate-evidence.tar.gz.
package release
