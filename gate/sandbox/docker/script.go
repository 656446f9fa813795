package docker

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/internal/host/system"
	"github.com/skillgate/skillgate/internal/ascii"
	"github.com/skillgate/skillgate/internal/each"
)

// bootScript runs the first line of its input, and leaves the rest for the
// command. That keeps the variables' values out of every process's arguments,
// out of files, and out of what the engine stores.
const bootScript = "skillgate_nl='\n'; IFS= read -r skillgate_line && eval \"$skillgate_line\""

// noProgram is what the script prints, and nothing else, for a missing program.
const noProgram = "no program"

// script returns the line that runs the command. It prints the interpreter's
// version, and then on both streams: start, the command's output, end, the status.
// The shell outlasts the signals that a command may send to its whole group, and
// its own messages, such as "Killed", are dropped.
func (c *container) script(start, end string) string {
	program := c.spec.Argv[0]
	steps := []string{"umask 022", "skillgate_bin=", "skillgate_program=" + quote(program)}
	if !strings.Contains(program, "/") {
		steps = append(steps, fmt.Sprintf(`for skillgate_bin in %s ''; do [ -n "$skillgate_bin" ] || { printf '%s'; exit; }; `+
			`skillgate_program=$skillgate_bin/%s; [ -f "$skillgate_program" ] && [ -x "$skillgate_program" ] && break; done`,
			quote(c.image.searchPath()...), noProgram, quote(program)))
	} else if c.fromImage(program) {
		steps = append(steps, fmt.Sprintf(`[ -e "$skillgate_program" ] || { printf '%s'; exit; }`, noProgram))
	}
	if c.fromImage(program) && isInterpreter(program) {
		steps = append(steps, `"$skillgate_program" --version </dev/null 2>&1`)
	}
	var exports []string
	for _, entry := range system.Environ(c.inside.Work, nil, c.spec.Env) {
		exports = append(exports, "export "+quote(entry))
	}
	if _, given := c.spec.Env["PATH"]; !given {
		exports = append(exports, `case :$PATH: in *:"${skillgate_bin:-/bin}":*) ;; *) PATH=$skillgate_bin:$PATH;; esac`)
	}
	steps = append(steps,
		fmt.Sprintf(`[ -w %s ] || { echo the scratch folder is not writable in the container >&2; exit; }`, quote(c.inside.Work)),
		"cd "+quote(cmp.Or(c.spec.Dir, c.inside.Work))+" || exit",
		"unset OLDPWD",
		"trap : HUP INT QUIT TERM USR1 USR2 ALRM",
		"exec 3>&2 2>/dev/null",
		fmt.Sprintf("printf %s; printf %[1]s >&3", quote(start)),
		// If memory runs out, the kernel is to pick the command and not the init process.
		fmt.Sprintf(`(echo 1000 >/proc/self/oom_score_adj; exec 2>&3 3>&-; %s; exec "$skillgate_program" %s)`,
			strings.Join(exports, "; "), quote(c.spec.Argv[1:]...)),
		"skillgate_status=$?",
		fmt.Sprintf(`for fd in 1 3; do printf '%%s%%03d.' %s $skillgate_status >&$fd; done`, quote(end)),
	)
	return strings.Join(steps, "; ") + "\n"
}

// fromImage reports whether a program is the image's, and not one of the inputs.
func (c *container) fromImage(program string) bool {
	if !path.IsAbs(program) {
		return !strings.Contains(program, "/")
	}
	return !slices.ContainsFunc(append([]string{"/sandbox"}, c.spec.Read...), func(dir string) bool {
		return within(path.Clean(program), path.Clean(dir))
	})
}

func within(name, dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }

// quote makes words of a script that is one line long.
func quote(words ...string) string {
	escape := strings.NewReplacer("'", `'\''`, "\n", `'"$skillgate_nl"'`)
	quoted := each.Map(words, func(word string) string { return "'" + escape.Replace(word) + "'" })
	return strings.Join(quoted, " ")
}

func isShellName(name string) bool {
	return ascii.MadeOf(name, ascii.Alphanumeric+"_") && !ascii.MadeOf(name[:1], ascii.Digits) && !strings.HasPrefix(name, "skillgate_")
}

func isInterpreter(program string) bool {
	name := strings.TrimRight(path.Base(program), ascii.Digits+".")
	return slices.Contains([]string{"python", "node", "nodejs", "bash"}, name)
}

// interpreter reads the answer to --version. It goes into the evidence, so it is
// cut at the first unexpected byte.
func interpreter(answer string) string {
	for prefix, name := range map[string]string{"Python ": "Python ", "v": "Node.js v", "GNU bash, version ": "bash "} {
		rest, ok := strings.CutPrefix(answer, prefix)
		version := strings.TrimSuffix(rest, strings.TrimLeft(rest, ascii.Digits+".abrc+"))
		if parts := strings.Split(version, "."); ok && len(parts) >= 2 && len(version) < 30 {
			if name == "bash " {
				version = parts[0] + "." + parts[1]
			}
			return name + version
		}
	}
	return ""
}
