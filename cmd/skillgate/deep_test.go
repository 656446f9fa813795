package main

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/gate/config"
	"github.com/skillgate/skillgate/internal/fault"
)

func TestPrivateIndexHasNoDefault(t *testing.T) {
	_, err := deepFlags{Deep: true}.deep(nil, &config.File{Config: config.Config{Index: "private"}})
	if !fault.IsUsage(err) || !strings.Contains(err.Error(), "index: private, so --deep has no default index") {
		t.Errorf("got %v", err)
	}
}
