//go:build !linux || !(amd64 || arm64)

package child

// run does nothing: no back end starts a child on this system.
func run() {}
