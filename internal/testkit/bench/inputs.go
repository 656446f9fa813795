//go:build linux

package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A member is a file, packed once and then put into any number of wheels.
type member struct {
	name   string
	packed []byte
	size   int
	crc    uint32
	sum    [32]byte
}

func pack(name string, data []byte) member {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid, and a buffer takes every write
	_, _ = w.Write(data)
	_ = w.Close()
	return member{name, packed.Bytes(), len(data), crc32.ChecksumIEEE(data), sha256.Sum256(data)}
}

// packTree packs an installed package, without its bytecode, as prefix/….
func packTree(dir, prefix string) (members []member, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(name, "__pycache__") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		members = append(members, pack(prefix+"/"+name, data))
		return err
	})
	return members, err
}

func writeWheel(dir, name, tag string, members []member) error {
	info := name + "-1.0.dist-info/"
	members = append(slices.Clone(members),
		pack(info+"METADATA", []byte("Metadata-Version: 2.4\nName: "+name+"\nVersion: 1.0\nRequires-Python: >=3.12\nDescription-Content-Type: text/markdown\n\nAn input of the benchmark.\n")),
		pack(info+"WHEEL", fmt.Appendf(nil, "Wheel-Version: 1.0\nRoot-Is-Purelib: %t\nTag: %s\n", tag == pure, tag)))
	var record, out bytes.Buffer
	for _, m := range members {
		fmt.Fprintf(&record, "\"%s\",sha256=%s,%d\n", m.name, base64.RawURLEncoding.EncodeToString(m.sum[:]), m.size)
	}
	fmt.Fprintf(&record, "%sRECORD,,\n", info)

	archive := zip.NewWriter(&out)
	for _, m := range append(members, pack(info+"RECORD", record.Bytes())) {
		w, err := archive.CreateRaw(&zip.FileHeader{
			Name: m.name, Method: zip.Deflate, CRC32: m.crc, CompressedSize64: uint64(len(m.packed)), UncompressedSize64: uint64(m.size),
		})
		if err == nil {
			_, err = w.Write(m.packed)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, name+"-1.0-"+tag+".whl"), out.Bytes(), 0o666))
}

const (
	pure = "py3-none-any"
	// conda-forge builds scipy with a newer libstdc++ than the usual tags promise.
	compiled = "cp312-cp312-manylinux_2_39_x86_64"
)

// inputsVersion changes when the inputs do, so that kept ones are built again.
const inputsVersion = "3"

// buildInputs makes the inputs of the chosen rows from real packages of the tools' environment.
func (b bench) buildInputs() error {
	var errs []error
	installed := func(name string) func() []member {
		return sync.OnceValue(func() []member {
			members, err := packTree(b.path("tools", "lib", "python3.12", "site-packages", name), name)
			errs = append(errs, err)
			return members
		})
	}
	twine, rich, bareScipy := installed("twine"), installed("rich"), installed("scipy")
	scipy := sync.OnceValue(func() []member {
		blas, err := os.ReadFile(b.path("tools", "lib", "libopenblas.so.0"))
		errs = append(errs, err)
		return append(bareScipy(), pack("scipy.libs/libopenblas.so.0", blas))
	})
	// Each wheel is a project of its own, so that the gate unpacks them all.
	many := func(dir string, count int, tag string, members []member) {
		for i := range count {
			errs = append(errs, writeWheel(dir, fmt.Sprint("input", i), tag, members))
		}
	}
	for input, build := range map[string]func(dir string){
		"small":         func(dir string) { many(dir, 1, pure, twine()) },
		"large":         func(dir string) { many(dir, 1, compiled, scipy()) },
		"100-wheels":    func(dir string) { many(dir, 100, pure, rich()) },
		"1000-wheels":   func(dir string) { many(dir, 1000, pure, rich()) },
		"7000-members":  func(dir string) { many(dir, 1, pure, copies(twine(), 7000)) },
		"70000-members": func(dir string) { many(dir, 1, pure, copies(twine(), 70000)) },
		"30-platforms":  func(dir string) { errs = append(errs, writePlatforms(dir, rich())) },
		"2GB": func(dir string) {
			binaries, size := slices.DeleteFunc(slices.Clone(scipy()), func(m member) bool { return !strings.Contains(m.name, ".so") }), 0
			for _, m := range binaries {
				size += len(m.packed)
			}
			many(dir, 1+2_000_000_000/max(size, 1), compiled, binaries)
		},
	} {
		dir, done := b.path("inputs", input), b.path("inputs", input+".version")
		wanted := b.only.MatchString(input) || input == "2GB" && b.only.MatchString("stage") || strings.HasSuffix(input, "-members") && b.only.MatchString("source")
		if built, _ := os.ReadFile(done); !wanted || string(built) == inputsVersion {
			continue
		}
		log.Print("building the input ", input)
		errs = append(errs, os.RemoveAll(dir))
		build(dir)
		if err := errors.Join(errs...); err != nil {
			return err
		}
		if err := os.WriteFile(done, []byte(inputsVersion), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// writePlatforms puts the same modules under 30 tags. A binary would suit only one of them.
func writePlatforms(dir string, members []member) error {
	var errs []error
	for _, python := range []string{"cp312", "cp313", "cp314"} {
		for _, system := range []string{"manylinux_2_28", "musllinux_1_2"} {
			for _, machine := range []string{"x86_64", "aarch64", "i686", "ppc64le", "s390x"} {
				errs = append(errs, writeWheel(dir, "input0", python+"-"+python+"-"+system+"_"+machine, members))
			}
		}
	}
	return errors.Join(errs...)
}

// copies repeats members as data files, each under a name of its own.
func copies(members []member, count int) []member {
	all := []member{pack("data_files/__init__.py", []byte("\"\"\"Data.\"\"\"\n"))}
	for i := range count {
		m := members[i%len(members)]
		m.name = fmt.Sprintf("data_files/%d/%d.txt", i/100, i)
		all = append(all, m)
	}
	return all
}
