// Package action holds the shell scripts that find, download or build the
// binary for action.yml, and the tests of the whole action. The other steps are
// in cmd/skillgate/internal/actionstep.
package action
