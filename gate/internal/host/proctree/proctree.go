// Package proctree finds a process's descendants in Linux's /proc.
package proctree

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

// A Process is one line of /proc/PID/stat.
type Process struct {
	PID, Parent, Group int
	Threads            int
	Resident           int64 // bytes, shared pages included
	Zombie             bool
}

// Read describes a process or a thread. It fails if there is none.
func Read(pid int) (Process, error) {
	line, err := readLine("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Process{}, err
	}
	return parse(pid, line)
}

func parse(pid int, line []byte) (Process, error) {
	// The process chooses its name, which may hold spaces and brackets.
	fields := bytes.Fields(line[bytes.LastIndexByte(line, ')')+1:])
	var numbers [4]int
	for i, field := range [...]int{1, 2, 17, 21} {
		if field >= len(fields) {
			return Process{}, fmt.Errorf("/proc/%d/stat is too short", pid)
		}
		var err error
		if numbers[i], err = strconv.Atoi(string(fields[field])); err != nil {
			return Process{}, fmt.Errorf("/proc/%d/stat: %w", pid, err)
		}
	}
	return Process{
		PID: pid, Parent: numbers[0], Group: numbers[1], Threads: numbers[2],
		Resident: int64(numbers[3]) * int64(os.Getpagesize()),
		Zombie:   fields[0][0] == 'Z' && numbers[2] <= 1,
	}, nil
}

// Descendants lists the processes below root, parents first.
func Descendants(root int) ([]Process, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	children, outside := map[int][]Process{}, outsideOf(root)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid != root && !outside(pid) {
			if p, err := Read(pid); err == nil {
				children[p.Parent] = append(children[p.Parent], p)
			}
		}
	}
	found := children[root]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found, nil
}

// Below reports whether a process or thread descends from root. The error says
// that it does not exist.
func Below(root, pid int) (bool, error) {
	// An ancestor that ends during the walk breaks the chain. The process has
	// a new parent by then, so the walk starts again.
	for range 16 {
		p, err := Read(pid)
		if err != nil {
			return false, err
		}
		for err == nil && p.Parent != root && p.Parent > 1 {
			p, err = Read(p.Parent)
		}
		if err == nil {
			return p.Parent == root, nil
		}
	}
	return false, nil
}

// Newest returns the process id that the kernel gave out last, and the number
// of threads on the machine. Both are 0 if /proc does not say.
func Newest() (pid, threads int) {
	line, _ := readLine("/proc/loadavg")
	var load string
	var running int
	if _, err := fmt.Sscanf(string(line), "%s %s %s %d/%d %d", &load, &load, &load, &running, &threads, &pid); err != nil {
		return 0, 0
	}
	return pid, threads
}
