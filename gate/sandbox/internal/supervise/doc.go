// Package supervise answers the system calls that a command's seccomp filter
// hands over, because their safety depends on which file or process they name.
//
// A command can rewrite its memory and swap its descriptors while a call waits.
// So a call is never let through because of its path alone: the supervisor opens
// the file, checks where the open file is, and makes the call itself. Only
// calls that are judged by their registers, or that Landlock will judge anyway,
// are allowed to go on.
package supervise
