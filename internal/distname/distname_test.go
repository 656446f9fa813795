package distname

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/pep440"
	"github.com/skillgate/skillgate/internal/testkit/need"
)

const oracle = `import json, sys
from packaging.utils import parse_sdist_filename, parse_wheel_filename
def answer(file):
    try:
        if file.endswith(".tar.gz"):
            return "%s %s" % parse_sdist_filename(file)
        name, version, build, tags = parse_wheel_filename(file)
        return " ".join([name, str(version), "".join(map(str, build)), *sorted(map(str, tags))])
    except ValueError:
        return ""
json.dump([answer(file) for file in json.load(sys.stdin)], sys.stdout)
`

func answer(file string) string {
	if n, err := ParseSdist(file); err == nil {
		return pep440.NormalName(n.Project) + " " + n.Version.String()
	}
	n, err := ParseWheel(file)
	if err != nil {
		return ""
	}
	tags := slices.Compact(slices.Sorted(slices.Values(n.Tags.Expand())))
	return strings.Join(append([]string{pep440.NormalName(n.Project), n.Version.String(), n.Build}, tags...), " ")
}

func randomName(r *rand.Rand) string {
	pick := func(choices string) string {
		all := strings.Split(choices, "|")
		return all[r.IntN(len(all))]
	}
	name := pick("demo|Demo.Kit|a_b|a__b|a-b|_a|é|7|") + "-" + pick("1.2.3|1.0RC1|v2|1!2+x.1|1.0_post1|x")
	if r.IntN(4) == 0 {
		name += ".tar.gz"
	} else {
		name += pick("|||-1|-2b|-b|-") + "-" + pick("py3|py2.py3|CP312|3|py3.") + "-" + pick("none|abi3.cp312") + "-" + pick("any|Win32|a_1.b_2") + ".whl"
	}
	if runes := []rune(name); r.IntN(2) == 0 {
		at := r.IntN(len(runes))
		name = string(runes[:at]) + pick("|-|.|_|+| |\n|x|5|é|²") + string(runes[at+r.IntN(2):])
	}
	return name
}

func TestAgreesWithPackaging(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	names := make([]string, 20_000)
	for i := range names {
		names[i] = randomName(r)
	}
	input, _ := json.Marshal(names)
	cmd := exec.Command(need.Tool(t, "python"), "-I", "-X", "utf8", "-c", oracle)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers []string
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(names) {
		t.Fatalf("%d answers: %v", len(answers), err)
	}
	valid := 0
	for i, want := range answers {
		if got := answer(names[i]); got != want {
			t.Fatalf("%q: got %q, want %q", names[i], got, want)
		} else if got != "" {
			valid++
		}
	}
	if valid < 3000 {
		t.Errorf("only %d valid names were compared", valid)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("demo-1.0-1-py2.py3-none-any.whl")
	f.Add("a-b-1.0.tar.gz")
	f.Fuzz(func(t *testing.T, file string) {
		for _, parse := range []func(string) (Name, error){ParseWheel, ParseSdist} {
			if n, err := parse(file); err != nil && strings.ContainsAny(err.Error(), "\n\r\x1b") || err == nil && !strings.HasPrefix(file, n.Project+"-") {
				t.Errorf("%q: got %+v, %v", file, n, err)
			}
		}
	})
}
