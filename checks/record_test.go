package checks

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"

	"github.com/skillgate/skillgate/checks/dist"
)

// editRecord returns a wheel that has demo/a.py, with a change made to its RECORD.
func editRecord(old, replacement string, unrecorded texts) files {
	w := wheel{Add: texts{"demo/a.py": "x = 1\n"}, Unrecorded: unrecorded}
	data := w.Bytes()
	content := string(must(fs.ReadFile(must(zip.NewReader(bytes.NewReader(data), int64(len(data)))), demoInfo+"RECORD")))
	if !strings.Contains(content, old) {
		panic("RECORD does not have " + old)
	}
	w.Info = texts{"RECORD": strings.ReplaceAll(content, old, replacement)}
	return files{w}
}

func recordCases() []ruleCase {
	content, b64 := []byte("x = 1\n"), base64.RawURLEncoding.EncodeToString
	sum, long, wrong, weak := sha256.Sum256(content), sha512.Sum512(content), sha512.Sum512(nil), md5.Sum(content)
	hash := "sha256=" + b64(sum[:])
	row := "demo/a.py," + hash + ",6"
	withRow := func(replacement string) files { return editRecord(row, replacement, nil) }
	withHash := func(replacement string) files { return withRow("demo/a.py," + replacement + ",6") }
	return []ruleCase{
		{rule: "record-invalid", name: "CRLF and empty lines", files: editRecord("\n", "\r\n\r\n", nil)},
		{rule: "record-invalid", name: "a comma in a name", files: files{wheel{Add: texts{`demo/a,"b".txt`: "x"}}}},
		{rule: "record-invalid", name: "no size", files: withRow("demo/a.py," + hash + ",")},
		{rule: "record-invalid", name: "empty", files: files{wheel{Info: texts{"RECORD": "\n"}}}, fires: fires("RECORD is empty")},
		{rule: "record-invalid", name: "not kept, with no fault to say why", edit: func(a *dist.Archive) { a.Member(demoInfo + "RECORD").Content = nil }, fires: fires("RECORD is empty")},
		{rule: "record-invalid", name: "not UTF-8", files: withRow("\xff,,"), fires: fires("not UTF-8")},
		{rule: "record-invalid", name: "two fields", files: withRow("demo/a.py," + hash), fires: fires("the row has 2")},
		{rule: "record-invalid", name: "no hash", files: withHash(""), fires: fires(`"demo/a.py" has no hash`)},
		{rule: "record-invalid", name: "md5", files: withHash("md5=" + b64(weak[:])), fires: fires("hashed with md5; expected sha256 or stronger")},
		{rule: "record-invalid", name: "an unknown hash", files: withHash("crc=AAAA"), fires: fires(`"crc", which cannot be checked`)},
		{rule: "record-invalid", name: "a bad size", files: withRow("demo/a.py," + hash + ",-6"), fires: fires("expected a number of bytes")},
		{rule: "record-invalid", name: "padding", files: withHash(hash + "="), fires: fires("warning ")},
		{rule: "record-invalid", name: "hex", files: withHash(fmt.Sprintf("sha256=%x", sum)), fires: fires("warning ")},
		{rule: "record-invalid", name: "a row twice", files: withRow(row + "\n" + row), fires: fires("warning ")},
		{rule: "record-invalid", name: "no row for itself", files: editRecord(demoInfo+"RECORD,,", "", nil), fires: fires("warning ")},
		{rule: "record-invalid", name: "a hash for itself", files: editRecord("RECORD,,", "RECORD,"+hash+",6", nil), fires: fires("warning ")},

		{rule: "record-members", name: "signatures", files: files{wheel{Unrecorded: texts{demoInfo + "RECORD.jws": "{}", demoInfo + "RECORD.p7s": "x"}}}},
		{rule: "record-members", name: "a folder with no row", files: files{wheel{Unrecorded: texts{"demo/": ""}}}},
		{rule: "record-members", name: "a row for a folder", files: withRow(row + "\ndemo/,,")},
		{rule: "record-members", name: "backslashes", files: editRecord("demo/a.py", `demo\a.py`, nil)},
		{rule: "record-members", name: "added later", files: files{wheel{Unrecorded: texts{"demo/late.py": ""}}}, fires: fires("error " + demoWheel + ":demo/late.py:0: the file is in the wheel, but not")},
		{rule: "record-members", name: "a signature elsewhere", files: files{wheel{Unrecorded: texts{"demo/RECORD.jws": ""}}}, fires: fires(":demo/RECORD.jws:")},
		{rule: "record-members", name: "not a signature", files: files{wheel{Unrecorded: texts{demoInfo + "RECORD.py": ""}}}, fires: fires("RECORD.py:0: the file is in the wheel, but not")},
		{rule: "record-members", name: "removed later", files: withRow(row + "\ndemo/gone.py," + hash + ",6"), fires: fires(":demo/gone.py:0: line ")},
		{
			rule: "record-members", name: "absent from a partial archive", files: withRow(row + "\ndemo/gone.py," + hash + ",6"),
			edit: func(a *dist.Archive) { a.Partial = true }, also: []string{"archive-damaged"},
		},

		{rule: "record-hash", name: "sha512", files: withHash("sha512=" + b64(long[:]))},
		{rule: "record-hash", name: "a wrong sha512", files: withHash("sha512=" + b64(wrong[:])), fires: fires("the file's sha512 is " + b64(long[:]))},
		{rule: "record-hash", name: "edited", files: editRecord(row, row, texts{"demo/a.py": "x = 2\n"}), fires: fires("error " + demoWheel + ":demo/a.py:0: the file's sha256")},
		{rule: "record-hash", name: "a wrong hash in hex", files: withHash(fmt.Sprintf("sha256=%x", sha256.Sum256(nil))), fires: fires("error " + demoWheel + ":demo/a.py:0: the file's sha256")},
		{rule: "record-hash", name: "a second row with a wrong size", files: withRow(row + "\n" + row + "0"), fires: fires("has 6 bytes, but")},
		{
			rule: "record-hash", name: "a signature with a wrong hash", fires: fires("RECORD.jws:0: the file's sha256"),
			files: editRecord(row, row+"\n"+demoInfo+"RECORD.jws,"+hash+",6", texts{demoInfo + "RECORD.jws": "x = 2\n"}),
		},
		{rule: "record-hash", name: "a wrong size", files: withRow(row + "0"), fires: fires("has 6 bytes, but")},
		{rule: "record-hash", name: "a second row that is wrong", files: withRow(row + "\ndemo/a.py,sha256=AAAA,6"), fires: fires("says AAAA")},
	}
}
