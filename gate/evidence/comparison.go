package evidence

import "fmt"

// Summary says in one line, for people, how the files compare with the commit.
// It is empty for nil.
func (c *Comparison) Summary() string {
	if c == nil {
		return ""
	}
	line := "not compared: " + c.Reason
	if c.Compared {
		whose := "the commit's"
		if !c.Claimed {
			whose = "HEAD's"
		}
		line = fmt.Sprintf("%d of %d files are %s", c.Same, c.Same+c.Generated+c.Differing+c.Unknown, whose)
		for _, part := range []struct {
			count int
			label string
		}{{c.Generated, "generated"}, {c.Differing, "different"}, {c.Unknown, "not found in it"}} {
			if part.count > 0 {
				line += fmt.Sprintf(", %d %s", part.count, part.label)
			}
		}
		if !c.Claimed {
			line += "; no commit was claimed, so differences only warn"
		}
	}
	if c.TagCommit != "" {
		line += fmt.Sprintf("; the tag is at another commit, %.12s", c.TagCommit)
	}
	return line
}
