//go:build !unix

package external

import "os/exec"

func killAsGroup(*exec.Cmd) {}
