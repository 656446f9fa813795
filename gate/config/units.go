package config

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// String writes d as a person would: 2m, not 2m0s.
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

// MarshalText returns the form of String.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a number with a unit, such as 30s or 1m30s.
func (d *Duration) UnmarshalText(text []byte) error {
	v, err := time.ParseDuration(strings.Join(strings.Fields(string(text)), ""))
	if err != nil {
		return fmt.Errorf("%.40q is not a duration; write a number and a unit, such as 30s or 2m", text)
	}
	*d = Duration(v)
	return nil
}

// String writes s in the largest binary unit that loses nothing.
func (s Size) String() string {
	unit := "B"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if s == 0 || s%1024 != 0 {
			break
		}
		s, unit = s/1024, next
	}
	return strconv.FormatInt(int64(s), 10) + unit
}

// MarshalText returns the form of String.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a number with a unit, such as 512MiB or 1.5GB. A bare M
// or G is refused, because Docker and Kubernetes disagree on what it means.
func (s *Size) UnmarshalText(text []byte) error {
	all := strings.TrimSpace(string(text))
	unit := strings.TrimLeft(all, "0123456789.")
	scale := map[string]int64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
		"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
	}[strings.ToLower(strings.TrimSpace(unit))]
	n, ok := new(big.Rat).SetString(strings.TrimSuffix(all, unit))
	if !ok || scale == 0 {
		return fmt.Errorf("%.40q is not a size; write a number and a unit, such as 512MiB or 2GiB", text)
	}
	n.Mul(n, big.NewRat(scale, 1))
	bytes := new(big.Int).Quo(n.Num(), n.Denom())
	if !bytes.IsInt64() {
		return fmt.Errorf("%.40q is too large a size", text)
	}
	*s = Size(bytes.Int64())
	return nil
}
