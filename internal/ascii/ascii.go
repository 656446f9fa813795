// Package ascii checks which characters a name is made of.
package ascii

import "strings"

// Sets of characters for MadeOf.
const (
	Letters      = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Digits       = "0123456789"
	Alphanumeric = Letters + Digits
)

// MadeOf reports whether s is not empty and has only characters of set.
func MadeOf(s, set string) bool { return s != "" && strings.TrimLeft(s, set) == "" }

// IsSHA256 reports whether s is a SHA-256 digest in lower-case hex.
func IsSHA256(s string) bool { return len(s) == 64 && MadeOf(s, Digits+"abcdef") }

// IsObjectID reports whether s is a full ID of a git object, in lower case.
func IsObjectID(s string) bool { return (len(s) == 40 || len(s) == 64) && MadeOf(s, Digits+"abcdef") }
