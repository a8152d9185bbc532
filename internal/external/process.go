// Package external runs programs and makes HTTP calls with a model's values,
// which stay values: they never become a flag, a host or another path.
package external

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// maxCapture is how much of a program's output, or of a response, is read into memory.
const maxCapture = 1 << 20

// inherited is what programs need to work at all. Keys are not among it.
var inherited = strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TMPDIR SSL_CERT_FILE SSL_CERT_DIR
	SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES`)

// Process returns a command that sees env and little of this process's
// environment. When ctx ends it is killed, on Unix with all that it started.
func Process(ctx context.Context, args []string, dir string, env map[string]string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, []string{}
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		if slices.Contains(inherited, name) || strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		cmd.Env = append(cmd.Env, name+"="+env[name])
	}
	cmd.WaitDelay = 2 * time.Second // Something that it left behind may hold its output open.
	killAsGroup(cmd)
	return cmd
}
