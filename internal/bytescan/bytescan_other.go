//go:build !amd64 || purego

package bytescan

const vector = false

func nextBlocks(*[Width][2][16]uint8, []byte) int { return 0 }

func runBlocks(*Stops, []byte) (n, opened int) { return 0, 0 }
