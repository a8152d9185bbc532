//go:build !unix

package main

import "io/fs"

func bytesOnDisk(info fs.FileInfo) int64 { return info.Size() }

func settle(string) error { return nil }
