package trace

// enterLegacy has nothing to do: arm64 has only the calls that take a folder.
func (call) enterLegacy(int64) {}
