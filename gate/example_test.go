package gate_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/gate"
	"github.com/skillgate/skillgate/gate/evidence"
	"github.com/skillgate/skillgate/gate/sandbox"
	"github.com/skillgate/skillgate/gate/sandbox/landlock"
	"github.com/skillgate/skillgate/gate/sandbox/native"
)

// A program that uses the local back ends must call sandbox.Init first in main,
// because they start it again as the sandbox's first process.
func TestMain(m *testing.M) {
	sandbox.Init()
	m.Run()
}

// Here the tag has moved on, but the version in the wheel has not.
func ExampleCheck() {
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // an example

	environ := os.Environ()
	result, err := gate.Check(context.Background(), gate.CheckOptions{
		Dist:     "../testdata/sample",
		Evidence: filepath.Join(dir, "evidence"),
		Source:   evidence.Source{Tag: "v0.2.0"},
		Backends: []sandbox.Backend{native.New(native.Options{Environ: environ}), landlock.New(landlock.Options{Environ: environ})},
		Now:      time.Now(),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Record.Predicate.Decision)
	for _, f := range result.Record.Predicate.Findings {
		if f.File != "" {
			fmt.Printf("%s: %s [%s]\n", f.File, f.Message, f.Rule)
		}
	}
	// Output:
	// blocked
	// skillgate_demo-0.1.0-py3-none-any.whl: version is 0.1.0, but the tag v0.2.0 says 0.2.0 [version-tag]
}

// A publishing job compares the files with the record of an earlier check.
// With the Digest that the check returned, the proof would be "authentic".
func ExampleVerify() {
	v, err := gate.Verify(context.Background(), gate.VerifyOptions{
		Dist:     "../testdata/sample",
		Evidence: "../testdata/formats/v1/evidence",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(v.Proof, v.Record.Predicate.Packages, v.Findings)
	// Output: consistent [{skillgate-demo 0.1.0}] []
}
