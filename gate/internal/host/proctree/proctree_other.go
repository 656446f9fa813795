//go:build !linux

package proctree

import "os"

func readLine(path string) ([]byte, error) { return os.ReadFile(path) }

func outsideOf(int) func(pid int) bool { return func(int) bool { return false } }
