//go:build !purego

package bytescan

import "golang.org/x/sys/cpu"

var vector = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// nextBlocks returns the first place that the set names or, if it finds none,
// the place where too little was left for a block.
//
//go:noescape
func nextBlocks(halves *[Width][2][16]uint8, data []byte) int

// runBlocks is Run for the whole blocks of 64 bytes in data.
//
//go:noescape
func runBlocks(stops *Stops, data []byte) (n, opened int)
