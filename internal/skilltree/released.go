package skilltree

// released maps the digests that bundled skills had in earlier releases to the skills' names.
var released = map[string]string{
	"tree1:6d8394ce6dfab6a514b6eaac7ae7dff1dd2574108cd67ad9bb6fe5bd3f9b92d8": "builtin:install",
}

// WasReleased reports whether a bundled skill had this digest in an earlier
// release. Such a skill is part of skillgate, so a lock or a record that pins
// the digest stands for the skill as it is now.
func WasReleased(skill, digest string) bool { return skill != "" && released[digest] == skill }
