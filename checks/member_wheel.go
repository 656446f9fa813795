package checks

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/checks/dist"
	"github.com/skillgate/skillgate/checks/internal/platform"
	"github.com/skillgate/skillgate/internal/distname"
	"github.com/skillgate/skillgate/internal/text"
)

// maxWheelTags bounds what compressed tags may expand to. Real wheels have tens.
const maxWheelTags = 10_000

func checkWheelTags(_ *release, a *dist.Archive) []Finding {
	m := rootFile(a, "WHEEL")
	name, err := parseFilename(a)
	if m == nil || err != nil || isBroken(a) || !utf8.Valid(m.Content) || len(checkWheelVersion(m)) > 0 {
		return nil
	}
	file := dist.ParseMetadata(m.Name, m.Content)
	var findings []Finding
	if f := compareWheelTags(name.Tags, fieldsNamed(file, "Tag")); f.Message != "" {
		findings = append(findings, f.inMember(m.Name, f.Line))
	}
	if pure := strings.TrimSpace(file.Get("Root-Is-Purelib")); !strings.EqualFold(pure, "true") && !strings.EqualFold(pure, "false") {
		findings = append(findings, found("Root-Is-Purelib is %s; expected true or false", text.Quote(pure)).
			inMember(m.Name, 0).withHint("build again with a current build backend"))
	}
	if build := strings.TrimSpace(file.Get("Build")); build != name.Build {
		findings = append(findings, found("Build is %s, but the file name's build tag is %s", text.Quote(build), text.Quote(name.Build)).
			inMember(m.Name, 0).asWarning())
	}
	return findings
}

func compareWheelTags(named distname.Tags, lines []dist.Field) Finding {
	if len(lines) == 0 {
		return found("WHEEL has no Tag; expected those of the file name")
	}
	var listed []distname.Tags
	count := named.Count()
	for _, line := range lines {
		tags, err := distname.ParseTags(strings.TrimSpace(line.Value))
		if err != nil {
			return found("%v", err).inMember("", line.Line)
		}
		listed, count = append(listed, tags), count+tags.Count()
		if count > maxWheelTags || len(line.Value) > dist.MaxNameLength {
			return found("the tags are past the limit of %d in all, or of %d bytes in a line", maxWheelTags, dist.MaxNameLength)
		}
	}
	inName, inFile := wheelTagSet(named), wheelTagSet(listed...)
	onlyName, onlyFile := wheelTagsBeyond(inName, inFile), wheelTagsBeyond(inFile, inName)
	switch {
	case onlyName != "" && onlyFile != "":
		return found("the file name says %s, but WHEEL says %s", onlyName, onlyFile)
	case onlyName != "":
		return found("the file name has %s, which WHEEL lacks", onlyName)
	case onlyFile != "":
		return found("WHEEL has %s, which the file name lacks", onlyFile)
	}
	return Finding{}
}

// wheelTagSet maps each tag, under its platform's modern name, to how it was written.
func wheelTagSet(sets ...distname.Tags) map[string]string {
	all := map[string]string{}
	for _, set := range sets {
		for _, tag := range set.Expand() {
			at := strings.LastIndexByte(tag, '-') + 1
			all[tag[:at]+platform.Modern(tag[at:])] = tag
		}
	}
	return all
}

func wheelTagsBeyond(these, those map[string]string) string {
	these = maps.Clone(these)
	maps.DeleteFunc(these, func(key, _ string) bool { return those[key] != "" })
	return listOf(slices.Sorted(maps.Values(these)), text.Word)
}
