// Package system says which host paths and which environment every sandbox
// gives to a command.
package system

import (
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/gate/sandbox"
)

// Paths lists the host's files and folders that programs need to read. Some
// may not exist. Of /etc it names only what holds no secret, because file modes
// hide nothing from a command that root started. Private are the real paths of
// the user's own folders, which can be under /usr too.
func Paths(network bool, private ...string) []string {
	paths := []string{
		"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
		"/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/locale.alias",
		"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/os-release", "/etc/debian_version",
		"/etc/lsb-release", "/etc/timezone", "/etc/protocols", "/etc/services", "/etc/magic",
		"/etc/mime.types", "/etc/apache2/mime.types", "/etc/httpd/conf/mime.types",
		"/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies",
		"/sys/devices/system/cpu",
	}
	paths = append(paths, installed("/usr", private)...)
	paths = append(paths, entries("/etc", func(name string) bool {
		return strings.HasPrefix(name, "python3") || strings.HasPrefix(name, "java-") || strings.HasPrefix(name, "ld-musl-")
	})...)
	if network {
		paths = append(paths,
			"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/gai.conf",
			"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ca-certificates/extracted",
			"/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust/extracted", "/var/lib/ca-certificates")
	}
	return paths
}

// installed lists what is shown of a prefix. Container images keep the project
// in such places as /usr/src, /usr/app and /usr/local/app, and some systems
// have homes in /usr/home.
func installed(prefix string, private []string) (paths []string) {
	for _, dir := range entries(prefix, func(name string) bool { return name != "src" && name != "home" && name != "tmp" }) {
		containsPrivate := slices.ContainsFunc(private, func(p string) bool { return strings.HasPrefix(p+"/", dir+"/") })
		switch name := path.Base(dir); {
		case !containsPrivate || standard(name):
			paths = append(paths, dir)
		case name == "local":
			paths = append(paths, installed(dir, private)...)
		}
	}
	return paths
}

// standard reports whether programs cannot do without this folder of a prefix.
func standard(name string) bool {
	return slices.Contains([]string{"bin", "sbin", "lib", "lib32", "lib64", "libx32", "libexec", "include", "share"}, name)
}

// AlwaysShown reports whether Paths covers a clean path whatever is private, or,
// for /usr and /usr/local, covers all of it that runs.
func AlwaysShown(name string) bool {
	for _, prefix := range []string{"/usr/local", "/usr"} {
		if rest, ok := strings.CutPrefix(name+"/", prefix+"/"); ok {
			first, _, _ := strings.Cut(rest, "/")
			return first == "" || standard(first)
		}
	}
	return slices.ContainsFunc([]string{"/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/libx32/"},
		func(dir string) bool { return strings.HasPrefix(name+"/", dir) })
}

func entries(dir string, keep func(name string) bool) []string {
	list, _ := os.ReadDir(dir) // what cannot be listed is not shown
	var paths []string
	for _, entry := range list {
		if keep(entry.Name()) {
			paths = append(paths, dir+"/"+entry.Name())
		}
	}
	return paths
}

// Devices lists the devices that a command may read and write.
func Devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

// Environ returns a command's whole environment, sorted. Work is the scratch
// folder as the command sees it, bin goes first in PATH, and the last extra wins.
func Environ(work string, bin []string, extras ...map[string]string) []string {
	env := map[string]string{
		"PATH":   strings.Join(slices.Concat(bin, StandardPath()), ":"),
		"HOME":   path.Join(work, sandbox.HomeDir),
		"TMPDIR": path.Join(work, sandbox.TempDir),
		"LANG":   "C.UTF-8",
		// /etc/gitconfig may hold credentials, and git stops if it exists but is unreadable.
		"GIT_CONFIG_NOSYSTEM": "1",
	}
	for _, extra := range extras {
		maps.Copy(env, extra)
	}
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// StandardPath lists the folders with which every command's PATH ends.
func StandardPath() []string { return []string{"/usr/local/bin", "/usr/bin", "/bin"} }

// Getenv is os.Getenv for a list of NAME=value, in which the last of a name wins.
func Getenv(environ []string, key string) string {
	for _, entry := range slices.Backward(environ) {
		if name, value, _ := strings.Cut(entry, "="); name == key || runtime.GOOS == "windows" && strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// Writable lists the folders that a command may write to.
func Writable(d sandbox.Dirs) []string {
	return slices.DeleteFunc([]string{d.Work, d.Out}, func(dir string) bool { return dir == "" })
}

// Mounted says where a back end with mounts shows the host's folders.
func Mounted(host sandbox.Dirs) sandbox.Dirs {
	inside := sandbox.Dirs{Work: "/sandbox/work"}
	if host.Out != "" {
		inside.Out = "/sandbox/out"
	}
	if host.Volumes != nil {
		inside.Volumes = make(map[string]string, len(host.Volumes))
	}
	for name := range host.Volumes {
		inside.Volumes[name] = "/sandbox/volumes/" + name
	}
	return inside
}
