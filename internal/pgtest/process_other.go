//go:build !linux

package pgtest

import "syscall"

// serverProcess has nothing to arrange outside Linux, where tests do not run as root.
func serverProcess(...string) (*syscall.SysProcAttr, error) { return &syscall.SysProcAttr{}, nil }
