package secrets

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var encodedMB = flag.Int("encoded-mb", 1, "megabytes of each encoding and layout in TestSeededEncodedData")

// A layout writes encoded text in pieces of one width, with the same text between them.
type layout struct {
	name    string
	width   int
	between string
}

var layouts = []layout{
	{"one run", 4096, ""},
	{"lines of 76", 76, "\r\n"},
	{"lines of 64 in JSON", 64, `\n`},
	{"quoted lines", 72, "'\n    b'"},
	{"RECORD", 43, ",120\ndemo/a.py,sha256="},
	{"integrity", 86, "==\",\n  \"integrity\": \"sha512-"},
	{"bare digests", 43, "\", \"id\": \""},
	{"data URLs", 120, ") url(data:image/png;base64,"},
}

func (l layout) write(out, text []byte) []byte {
	for piece := range slices.Chunk(text[:len(text)-len(text)%l.width], l.width) {
		out = append(append(out, l.between...), piece...)
	}
	return append(out, l.between...)
}

func TestSeededEncodedData(t *testing.T) {
	for name, encode := range map[string]func(dst, src []byte) []byte{
		"standard": base64.StdEncoding.AppendEncode, "URL-safe": base64.URLEncoding.AppendEncode, "hex": hex.AppendEncode,
	} {
		for i, l := range layouts {
			t.Run(name+"/"+l.name, func(t *testing.T) {
				source, raw := rand.NewChaCha8([32]byte{byte(i)}), make([]byte, 3<<18)
				var text, data []byte
				for mb := range *encodedMB {
					_, _ = source.Read(raw)
					text = encode(text[:0], raw)[:1<<20]
					data = l.write(data[:0], text)
					find(data, 0, len(data), func(at int, m match) {
						t.Errorf("megabyte %d: a %s in %q", mb, m.kind, data[max(0, at-90):min(len(data), at+130)])
					})
				}
			})
		}
	}
}

// Chance is too slow to try every prefix, so this puts them there.
func TestPrefixPlantedInEncodedData(t *testing.T) {
	for _, f := range forms() {
		if f.custom != nil || f.shape != nil || len(f.prefix) >= certainPrefix {
			continue
		}
		token := "-" + f.prefix + noise(f.min) + "-"
		for _, l := range layouts {
			if len(token) > l.width || l.name == "bare digests" && len(f.prefix) > shortPrefix {
				continue
			}
			for _, at := range []int{2 * l.width, 3*l.width - len(token)} {
				text := []byte(noise(5 * l.width))
				copy(text[at:], token)
				data := l.write(nil, text)
				if hits := scan(data, 100); hits != nil || !bytes.Equal(Mask(data), data) {
					t.Errorf("%s at %d in %s: got %v, or it was masked", f.prefix, at, l.name, hits)
				}
			}
		}
	}
}

func TestTokenBesideEncodedData(t *testing.T) {
	for i, sample := range samples() {
		for _, l := range layouts {
			block := strings.TrimSuffix(string(l.write(nil, []byte(noise(3*l.width)))), l.between)
			for _, gap := range []string{"\n", " ", ",", `","`, "\nTOKEN_", "\nhttps://host/"} {
				data := []byte(block + gap + sample[0] + "\n" + block)
				if out := Mask(data); len(scan(data, 100)) == 0 || !bytes.HasPrefix(out, []byte(block)) || bytes.Contains(out, []byte(sample[0])) {
					t.Errorf("sample %d after %s and %q: missed, or the data was masked", i, l.name, gap)
				}
			}
		}
	}
}

func TestTokenOrLookalike(t *testing.T) {
	hf, id := "hf"+"_"+noise(34), "AKIA"+strings.ToUpper(noise(16))
	named := "the_production_account_of_the_team_" + hf
	for text, want := range map[string]int{
		"a.txt,sha256=hf" + "_" + noise(40) + ",4":              0,
		id + "\na.py,sha256=" + noise(40) + "-Qx,4":             0,
		noise(50) + "/" + id + "+" + noise(9) + " " + noise(40): 0,
		"https://u:" + "go%2F%2Fd" + "@pypi.corp/simple":        0,
		"https://u:" + "my%40password" + "@pypi.corp/simple":    0,
		"https://u:" + noise(9) + "%2F%24@pypi.corp/simple":     1,
		"TOKEN_" + hf: 1,
		"MY_HF_" + hf: 1,
		noise(64) + `\npm_` + noise(36) + "_" + noise(24): 0,
		`C:\npm_` + noise(36):                             1,
		"sha256=" + hf:                                    1,
		"data:;base64," + hf:                              1,
		hf + "\n" + hf + "\n" + hf:                        3,
		named + "\n" + named + "\n":                       2,
		noise(50) + "-gh" + "p_Zq7Lx2Vb9Kd4Rw8Ty3Nm6Hc1Jf5Gs0" + "2S8sLw-" + noise(50): 1, // a valid checksum
		noise(50) + "pypi-" + "AgEIcHlwaS5vcmc" + noise(60):                            1,
	} {
		if got := len(scan([]byte(text), 100)); got != want {
			t.Errorf("%q: got %d hits, want %d", text, got, want)
		}
	}
}
