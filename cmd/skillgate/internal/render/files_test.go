package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
)

func addWheel(r *gate.Result, project string, members ...string) *dist.Archive {
	a := &dist.Archive{
		Name: fmt.Sprintf("%s-1.0-%d-py3-none-any.whl", project, len(r.Archives)), Project: project, Kind: dist.Wheel,
		Metadata: &dist.Metadata{Fields: []dist.Field{{Name: "Name", Value: project}}},
		Members:  mapEach(members, func(name string) dist.Member { return dist.Member{Name: name, Read: true, Size: 10} }),
	}
	r.Archives = append(r.Archives, a)
	r.Record.Predicate.Files = append(r.Record.Predicate.Files, evidence.Distribution{Name: a.Name, Size: 1000})
	return a
}

func TestAlikeWheelsShareATreeAndTheOddOneShowsHowItDiffers(t *testing.T) {
	r := &gate.Result{}
	for i := range 59 {
		addWheel(r, "demo", "demo/a.py", "demo/b.py", fmt.Sprintf("demo/_c.cpython-3%d-x86_64-linux-gnu.so", i), fmt.Sprintf("demo.libs/libz-%08x.so.1", i))
	}
	addWheel(r, "demo", "demo/a.py", "demo/b.py", "demo.libs/libz-0123abcd.so.1").Metadata.Fields[0].Value = "Demo"
	got := Markdown(r)
	contains(t, got, "and 58 more like it · 59.0 kB", "```diff\n- demo/_c*.so\n```", "Name: demo\n", "Name: Demo\n",
		"demo/\n├─ _c.cpython-30-x86_64-linux-gnu.so  (10 B)\n├─ a.py  (10 B)\n└─ b.py  (10 B)\n")
	if n := strings.Count(got, "a.py"); n != 1 {
		t.Errorf("the tree is shown %d times", n)
	}
}

func TestThousandsOfWheelsFitAndSayWhatIsLeftOut(t *testing.T) {
	alike, distinct := &gate.Result{}, &gate.Result{}
	for i := range 5000 {
		addWheel(alike, "demo", "demo/a.py")
		addWheel(distinct, fmt.Sprint("p", i), fmt.Sprintf("p%d/a.py", i))
	}
	for r, want := range map[*gate.Result]string{alike: "And 4900 more files", distinct: "more file trees"} {
		got := Markdown(r)
		if contains(t, got, want, "How it was judged"); len(got) > 200<<10 {
			t.Errorf("%d bytes", len(got))
		}
	}
}

func TestALargeTreeIsCountedByFolder(t *testing.T) {
	var names []string
	for i := range 10_000 {
		names = append(names, fmt.Sprintf("demo/d%02d/%d.py", i%50, i))
	}
	lines := treeLines(addWheel(&gate.Result{}, "demo", append(names, strings.Repeat("a/", 5000))...))
	if contains(t, strings.Join(lines, "\n"), "├─ d00/…  (200 files, 2.0 kB)", "└─ … and 10 more names"); len(lines) > maxTreeLines {
		t.Errorf("%d lines", len(lines))
	}
}

func TestSecretsInNamesAndMetadataAreMasked(t *testing.T) {
	token := "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"
	r := &gate.Result{}
	addWheel(r, "demo", "demo/"+token).Metadata.Fields = []dist.Field{
		{Name: "Home-page", Value: strings.Repeat(" ", 120) + "https://" + token + "@example.com"},
		{Name: "Description", Value: "long words"},
	}
	if got := Markdown(r); strings.Contains(got, token[:12]) || strings.Contains(got, "long words") || strings.Count(got, "[masked") != 2 {
		t.Error(got)
	}
}
