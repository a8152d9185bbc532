//go:build unix

package main

import (
	"io/fs"
	"syscall"
)

// bytesOnDisk counts allocated blocks, since bbolt extends its file ahead of use.
func bytesOnDisk(info fs.FileInfo) int64 {
	return info.Sys().(*syscall.Stat_t).Blocks * 512
}
