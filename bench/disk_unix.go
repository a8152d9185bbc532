//go:build unix

package main

import (
	"io/fs"
	"os"
	"syscall"
)

// bytesOnDisk counts allocated blocks, since bbolt extends its file ahead of use.
func bytesOnDisk(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}

// settle syncs the removal of a trial's files, so that the next engine's first sync does not pay for it.
func settle(dir string) (err error) {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer closeInto(&err, f)
	return f.Sync()
}
