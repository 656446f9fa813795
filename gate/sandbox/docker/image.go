package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/gate/sandbox/internal/launch"
	"github.com/skillgate/skillgate/internal/imageref"
)

// An image is what "docker image inspect" says of one.
type image struct {
	ID     string
	Config struct {
		Env     []string
		Volumes map[string]struct{}
	}
}

func isLocal(reference string) bool { return !strings.Contains(reference, "@") }

// checkReference allows only what names one image for ever.
func checkReference(reference string) error {
	if reference == "" {
		return launch.Unsupportedf("docker needs an image: name one as NAME@sha256:HEX with --image, or with sandbox.image in the config")
	}
	return imageref.CheckImage(reference, true)
}

// image describes an image, after pulling it if the engine lacks it.
func (e *engine) image(ctx context.Context, reference string) (image, error) {
	inspect := []string{"image", "inspect", "--format", "{{json .}}", reference}
	out, err := e.run(ctx, cliTimeout, inspect...)
	if err != nil && !isLocal(reference) {
		if _, err = e.run(ctx, pullTimeout, "pull", "--quiet", reference); err == nil {
			out, err = e.run(ctx, cliTimeout, inspect...)
		}
	}
	if err != nil {
		return image{}, launch.Unsupportedf("the image %s is not available: check its digest, and load it or log in to its registry: %v", reference, err)
	}
	var img image
	if err := json.Unmarshal(out, &img); err != nil || checkReference(img.ID) != nil {
		return image{}, fmt.Errorf("docker image inspect did not describe %s: %s", reference, oneLine(out))
	}
	return img, nil
}

// searchPath lists where the image keeps its programs.
func (img image) searchPath() (dirs []string) {
	for _, entry := range img.Config.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			for dir := range strings.SplitSeq(list, ":") {
				if path.IsAbs(dir) {
					dirs = append(dirs, path.Clean(dir))
				}
			}
		}
	}
	return append(dirs, system.StandardPath()...)
}
