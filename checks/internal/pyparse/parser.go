package pyparse

// Parse reads a module's source, which it neither changes nor keeps.
func Parse(source []byte) *Module {
	return &Module{Error: &Error{Kind: Unsupported, Message: "the parser is not written yet"}}
}
