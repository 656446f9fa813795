package secrets

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func noise(n int) string {
	const chars = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	r, b := rand.New(rand.NewPCG(1, uint64(n))), make([]byte, n)
	for i := range b {
		b[i] = chars[r.IntN(len(chars))]
	}
	return string(b)
}

// samples gives pairs of a text and the part of it that is secret.
func samples() [][2]string {
	all := [][2]string{
		{"AKIA" + strings.ToUpper(noise(16)) + "\nkey=" + noise(40), noise(40)},
		{"https://u:" + noise(14) + "@host.corp/simple", noise(14)},
		{"xoxb-" + "2837465-9182736-" + noise(24), noise(24)},
		{"-----BEGIN " + "PRIVATE KEY-----\n" + noise(64) + "\n" + noise(12) + "\n-----END PRIVATE KEY-----", noise(12)},
		{"-----BEGIN " + "PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n" + noise(64) + "\n=abcd\n-----END PGP PRIVATE KEY BLOCK-----", noise(64)},
		{"-----BEGIN " + "OPENSSH PRIVATE KEY-----\n" + noise(70) + "\n-----END OPENSSH PRIVATE KEY-----", noise(70)},
		{"PuTTY-User-" + "Key-File-3: ssh-rsa\nEncryption: none\nPublic-Lines: 1\n" + noise(63) + "\nPrivate-Lines: 1\n" + noise(64) + "\nPrivate-MAC: 0", noise(64)},
		{"PuTTY-User-" + "Key-File-3: ssh-ed25519\nEncryption: none\nPrivate-Lines: 1\n" + noise(48) + "\nPrivate-MAC: 0", noise(48)},
		{"-----BEGIN " + "PRIVATE KEY-----\n" + noise(64) + "\n-----END PRIVATE KEY-----", noise(64)},
		{"sk-" + noise(20) + "T3Blb" + "kFJ" + noise(21)[:20], noise(20)},
		{"SG." + noise(22) + "." + noise(43), noise(43)},
		{"hooks.slack" + ".com/services/T0A1B2C3D/B0E4F5G6H/" + noise(24), noise(24)},
	}
	for _, f := range forms() {
		if f.custom == nil && f.shape == nil {
			all = append(all, [2]string{f.prefix + noise(f.min), noise(f.min)})
		}
	}
	return all
}

func scan(data []byte, step int) []Hit {
	s := NewScanner("a")
	for part := range slices.Chunk(data, step) {
		_, _ = s.Write(part)
	}
	return s.Finish()
}

func TestFoundAnywhereHoweverSplit(t *testing.T) {
	for i, sample := range samples() {
		for _, edge := range []int{12, windowSize - lookAhead, windowSize} {
			for pad := edge - 12; pad < edge+3; pad++ {
				hits := scan([]byte(strings.Repeat("\n", pad)+sample[0]+strings.Repeat(" ", lookAhead)), 7+pad%5*9000)
				if len(hits) != 1 || hits[0].Line != pad+1 {
					t.Fatalf("sample %d after %d lines: got %v", i, pad, hits)
				}
			}
		}
		wide := "\xff\xfe" + strings.Join(strings.Split("\n"+sample[0]+"\n", ""), "\x00")
		if hits := scan([]byte(wide), 3); len(hits) != 1 || hits[0].Line != 2 {
			t.Errorf("sample %d in UTF-16: got %v", i, hits)
		}
	}
}

func TestMask(t *testing.T) {
	for i, sample := range samples() {
		for _, lead := range []string{"", "a\n", "\x1b[1m", "<", `\`} {
			plain := []byte(lead + sample[0])
			quoted, _ := json.Marshal(string(plain))
			lines, _ := json.Marshal(strings.Split(string(plain), "\n"))
			for _, data := range [][]byte{plain, quoted, lines} {
				if out := Mask(data); bytes.Contains(out, []byte(sample[1])) || json.Valid(out) != json.Valid(data) {
					t.Errorf("sample %d: got %s", i, out)
				}
			}
		}
	}
}

func TestMaskFile(t *testing.T) {
	for i, sample := range samples() {
		wide := "\xff\xfe" + strings.Join(strings.Split(sample[0], ""), "\x00")
		if out := MaskFile("a.txt", []byte(wide)); !bytes.HasPrefix(out, []byte("[masked whole")) {
			t.Errorf("sample %d in UTF-16: got %q", i, out)
		}
		if out := MaskFile("a.txt", []byte("kept\n"+sample[0])); !bytes.HasPrefix(out, []byte("kept\n")) || bytes.Contains(out, []byte(sample[1])) {
			t.Errorf("sample %d: got %q", i, out)
		}
	}
	setting := []byte("password = " + noise(16))
	if out := MaskFile("demo/.pypirc", setting); bytes.Contains(out, []byte(noise(16))) {
		t.Errorf("a credential file: got %q", out)
	}
	if out := MaskFile("demo/notes.txt", setting); !bytes.Equal(out, setting) {
		t.Errorf("another file: got %q", out)
	}
}

func FuzzScan(f *testing.F) {
	for _, sample := range samples() {
		f.Add(sample[0], uint8(3))
	}
	f.Fuzz(func(t *testing.T, s string, step uint8) {
		if !slices.Equal(scan([]byte(s), int(step)+1), scan([]byte(s), len(s)+1)) {
			t.Error("the split changed the result")
		}
		quoted, _ := json.Marshal(s)
		for _, data := range [][]byte{[]byte(s), quoted} {
			if out := Mask(data); json.Valid(data) && !json.Valid(out) {
				t.Errorf("no longer JSON: %s", out)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	data := []byte(noise(4 << 20))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		scan(data, 32<<10)
	}
}
