// Package action holds the shell scripts of action.yml, and their tests. It has
// no Go code of its own.
package action
