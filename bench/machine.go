package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/disk"
)

// describeMachine names what the figures depend on, with the programs that the rows used.
func describeMachine(dir string, rows []row) string {
	model := "unknown CPU"
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
		model = cpus[0].ModelName
	}
	parts := []string{
		model, fmt.Sprint(runtime.GOMAXPROCS(0), " cores"), runtime.GOOS + "/" + runtime.GOARCH,
		"stores on " + fileSystem(dir), runtime.Version(),
	}
	for _, r := range rows {
		for _, e := range r.entries {
			if e.software != "" && !slices.Contains(parts, e.software) {
				parts = append(parts, e.software)
			}
		}
	}
	return strings.Join(parts, ", ")
}

// fileSystem is the type of the innermost mount that holds dir.
func fileSystem(dir string) string {
	kind, longest := "an unknown file system", 0
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return kind
	}
	const separator = string(filepath.Separator)
	mounts, _ := disk.Partitions(true) // those that could be read are enough
	for _, m := range mounts {
		root := strings.TrimSuffix(m.Mountpoint, separator) + separator
		if strings.HasPrefix(dir+separator, root) && len(root) >= longest {
			kind, longest = m.Fstype, len(root)
		}
	}
	return kind
}
