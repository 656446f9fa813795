package checks

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

func checksumCases() []ruleCase {
	whl, tgz := fmt.Sprintf("%x", sha256.Sum256(wheel{}.Bytes())), fmt.Sprintf("%x", sha256.Sum256(sdist{}.Bytes()))
	wrong := strings.Repeat("0", 64)
	whlLine, tgzLine := whl+"  "+demoWheel+"\n", tgz+"  "+demoSdist+"\n"
	sums := func(pairs ...string) Input {
		var in Input
		for i := 0; i < len(pairs); i += 2 {
			in.Checksums = append(in.Checksums, ChecksumFile{pairs[i], []byte(pairs[i+1])})
		}
		return in
	}
	const all, own = "SHA256SUMS", demoWheel + ".sha256"
	both := files{wheel{}, sdist{}}
	return []ruleCase{
		{rule: "checksum-invalid", name: "none", skipped: true},
		{rule: "checksum-invalid", name: "a bare checksum", in: sums("linux/"+own, strings.ToUpper(whl)+"\r\n")},
		{rule: "checksum-invalid", name: "empty", in: sums(all, "\n# nothing\n"), fires: fires("error SHA256SUMS::0: the file holds no checksum")},
		{rule: "checksum-invalid", name: "MD5", in: sums(all, whlLine+wrong[:32]+"  x.whl\n"), fires: fires("SHA256SUMS::2: expected a SHA-256")},
		{rule: "checksum-invalid", name: "several bad lines", in: sums(all, whlLine+"one\ntwo\n"), fires: fires("SHA256SUMS::2: expected a SHA-256")},
		{rule: "checksum-invalid", name: "no name", in: sums(all, whl), fires: fires("no file name")},
		{rule: "checksum-invalid", name: "another file's", in: sums(own, whl+"  notes.txt"), fires: fires("is for notes.txt")},
		{rule: "checksum-invalid", name: "too large", in: sums(all, whlLine+strings.Repeat("\n", MaxChecksumSize)), fires: fires("limit of 1 MiB")},

		{rule: "checksum-mismatch", name: "right", files: both, in: sums(all, whlLine+"SHA256 (./dist/"+demoSdist+") = "+tgz)},
		{rule: "checksum-mismatch", name: "wrong", in: sums(all, wrong+" *dist/"+demoWheel), fires: fires("error " + demoWheel + "::0: the file's SHA-256 is " + whl + ", but line 1 of SHA256SUMS")},
		{rule: "checksum-mismatch", name: "wrong and bare", in: sums(own, wrong), fires: fires("says " + wrong)},
		{rule: "checksum-mismatch", name: "wrong, in upper case", in: sums(all, wrong+"  "+strings.ToUpper(demoWheel)), fires: fires("says " + wrong)},
		{
			rule: "checksum-mismatch", name: "names that differ only in case", also: []string{"filename-policy", "upload-duplicate", "checksum-unlisted"},
			files: files{wheel{}, rawFile{"Demo" + demoWheel[4:], wheel{Stored: true}.Bytes()}},
			in:    sums(all, whl+"  Demo"+demoWheel[4:]), fires: fires("error Demo-"),
		},
		{rule: "checksum-mismatch", name: "right and then wrong", in: sums(all, whlLine+wrong+"  "+demoWheel), fires: fires("line 2 of")},

		{
			rule: "checksum-absent", name: "other downloads",
			in: sums(all, whlLine+wrong+"  SHA256SUMS\n"+wrong+"  tool-1.2.3-linux-amd64.tar.gz\n"+wrong+"  tool-linux-x86-64.tar.gz\n"+wrong+"  docs.zip\n", "setup.exe.sha256", wrong),
		},
		{rule: "checksum-absent", name: "a lost sdist", in: sums(all, whlLine+tgzLine), fires: fires("error SHA256SUMS::2: " + demoSdist + " has a checksum, but")},
		{rule: "checksum-absent", name: "a lost wheel", files: files{sdist{}}, in: sums(own, whl), fires: fires(demoWheel + " has a checksum, but")},

		{rule: "checksum-unlisted", name: "one job of a matrix", files: both, in: sums("linux/"+all, whlLine)},
		{rule: "checksum-unlisted", name: "listed elsewhere", files: both, in: sums(all, tgzLine, own, whl)},
		{rule: "checksum-unlisted", name: "only one has its own", files: both, in: sums(own, whl)},
		{rule: "checksum-unlisted", name: "left out", files: both, in: sums(all, whlLine), fires: fires("warning " + demoSdist)},
	}
}
