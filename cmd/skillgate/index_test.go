package main

import (
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillgate/skillgate/internal/testkit/indextest"
)

// index DIR [html] [auth=USER:PASSWORD] [yank=FILE]... [age=DURATION] [fault=FAULT]
// serves DIR as a package index, and sets $INDEX to its address.
func startIndex(ts *testscript.TestScript, _ bool, args []string) {
	opts := indextest.Options{Dir: ts.MkAbs(args[0])}
	for _, arg := range args[1:] {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "html":
			opts.HTML = true
		case "auth":
			opts.Auth = value
		case "yank":
			opts.Yanked = append(opts.Yanked, value)
		case "age":
			var err error
			opts.Age, err = time.ParseDuration(value)
			ts.Check(err)
		case "fault":
			opts.Fault = indextest.Fault(value)
		default:
			ts.Fatalf("index: unknown option %s", arg)
		}
	}
	server := indextest.Start(opts)
	ts.Defer(server.Close)
	ts.Setenv("INDEX", server.URL)
}
