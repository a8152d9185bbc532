package main

import (
	"os"
	"os/exec"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("REFUND_AS_PROGRAM") != "" {
		main()
		return
	}
	m.Run()
}

func TestPausesInOneProcessAndPaysOnceInAnother(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	t.Setenv("REFUND_AS_PROGRAM", "1")
	for _, step := range []struct{ action, id, want string }{
		{"request", "a", "a is paused\n"},
		{"approve", "a", "paying 3490 cents\na is done\n"},
		{"approve", "a", "a is done\n"},
		{"request", "b", "b is paused\n"},
		{"reject", "b", "b is done\n"},
	} {
		out, err := exec.Command(self, step.action, step.id).CombinedOutput()
		if err != nil || string(out) != step.want {
			t.Fatalf("%s %s: got %q, %v; want %q", step.action, step.id, out, err, step.want)
		}
	}
}
