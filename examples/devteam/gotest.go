package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// goVariables is all that go test gets of the environment, so the models' keys stay behind.
var goVariables = strings.Fields(`PATH HOME TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME CC CGO_ENABLED
	GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOPROXY GOPRIVATE GOSUMDB GONOSUMDB
	SYSTEMROOT USERPROFILE APPDATA LOCALAPPDATA TEMP TMP PATHEXT`)

// test runs the module's tests, and returns their output if they fail.
func (f folder) test(ctx context.Context) (string, error) {
	// The go command itself ends a test that hangs. This later limit is for the build.
	limited, cancel := context.WithTimeout(ctx, f.timeout+5*time.Minute)
	defer cancel()
	var output head
	cmd := exec.CommandContext(limited, "go", "test", "-count=1", "-timeout="+f.timeout.String(), "./...")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = f.dir, &output, &output, time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(goVariables, strings.ToUpper(name))
	})
	err := cmd.Run()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return fmt.Sprint(strings.ToValidUTF8(string(output), "\uFFFD"), err), ctx.Err()
	}
	return "", err
}

// head keeps the first 16 KiB written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 16<<10-len(*h))]...)
	return len(p), nil
}
