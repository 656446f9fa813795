package index

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const jsonType = "application/vnd.pypi.simple.v1+json"

var base = &url.URL{Scheme: "https", Host: "index.test", Path: "/simple/demo/"}

var pages = []struct {
	name, contentType, page string
	want                    []string
	err                     string
}{
	{name: "JSON", contentType: jsonType, page: `{"meta": {"api-version": "1.4"}, "files": [
		{"filename": "a.whl", "url": "../../f/a.whl#x", "hashes": {"sha256": "AB"}, "yanked": false},
		{"filename": "b.whl", "url": "//files.test/b.whl", "hashes": {}, "yanked": true},
		{"filename": "c.whl", "url": "file:///c.whl", "yanked": "broken"}]}`,
		want: []string{"a.whl https://index.test/f/a.whl ab false ", "b.whl https://files.test/b.whl  true ", "c.whl <nil>  true broken"}},
	{name: "HTML", contentType: "text/html; charset=utf-8", page: `<!-- <a href="no.whl"> --><a name=top></a>
		<A HREF='d-1%211%2Bx.whl?a=1&amp;b=2#sha256=AB'>other text</A><a href=/b.whl#md5=00 data-yanked>b</a>
		<a data-yanked="a &gt; b" href="c.whl">c</a><a href="mailto:x">x</a>`,
		want: []string{
			"d-1!1+x.whl https://index.test/simple/demo/d-1%211%2Bx.whl?a=1&b=2 ab false ",
			"b.whl https://index.test/b.whl  true ", "c.whl https://index.test/simple/demo/c.whl  true a > b",
		}},
	{name: "the first base counts", contentType: "text/html", page: `<a href="a.whl"></a><base href="/one/"><base href="/two/">`,
		want: []string{"a.whl https://index.test/one/a.whl  false "}},
	{name: "no files", contentType: jsonType, page: `{"meta": {"api-version": "1.0"}, "files": []}`},
	{name: "no list", contentType: jsonType, page: `{"meta": {"api-version": "1.0"}}`, err: "no list of files"},
	{name: "a later version", contentType: jsonType, page: `{"meta": {"api-version": "2.0"}, "files": []}`, err: `"2.0"`},
	{name: "cut off", contentType: jsonType, page: `{"meta": {`, err: "not an index's JSON"},
	{name: "another type", contentType: "text/plain", page: `<a href="a.whl">`, err: "text/plain"},
}

func TestParse(t *testing.T) {
	for _, test := range pages {
		t.Run(test.name, func(t *testing.T) {
			files, err := Parse(base, test.contentType, []byte(test.page))
			if (err != nil) != (test.err != "") || err != nil && !strings.Contains(err.Error(), test.err) {
				t.Fatalf("got the error %v, want %q", err, test.err)
			}
			var got []string
			for _, f := range files {
				got = append(got, fmt.Sprint(f.Name, " ", f.URL, " ", f.SHA256, " ", f.Yanked, " ", f.Reason))
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("got %q\nwant %q", got, test.want)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range pages {
		f.Add(test.contentType, []byte(test.page))
	}
	f.Fuzz(func(t *testing.T, contentType string, page []byte) {
		files, err := Parse(base, contentType, page)
		if err != nil && files != nil {
			t.Errorf("files came with the error %v", err)
		}
		for _, file := range files {
			if u := file.URL; u != nil && (u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Fragment != "") {
				t.Errorf("%q is no address to download from", u)
			}
			if file.Reason != "" && !file.Yanked {
				t.Errorf("%q has a reason, but is not yanked", file.Name)
			}
		}
	})
}
