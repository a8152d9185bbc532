package testenv

import (
	"context"
	"errors"
	"net"
)

// FreePort returns a loopback port that was free just now, for a program that cannot be handed a listener.
func FreePort() (string, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}
