package pgtest

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// serverProcess makes the server die with the tests, even if they are killed.
// PostgreSQL refuses to run as root, so root hands it and its files to nobody.
func serverProcess(files ...string) (*syscall.SysProcAttr, error) {
	process := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return process, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 31)
	gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 31)
	err = errors.Join(uidErr, gidErr)
	for _, file := range files {
		err = errors.Join(err, os.Chown(file, int(uid), int(gid)))
	}
	process.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return process, err
}
