package chat

import (
	"errors"
	"net/http"
	"regexp"
	"strconv"
)

// Permanent marks err as one that asking again cannot cure.
func Permanent(err error) error { return permanentError{err} }

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }
func (permanentError) Permanent() bool { return true }

// langchaingo's clients give the status only as text.
var statusInText = regexp.MustCompile(`status code: (\d{3})\b`)

// IsPermanent reports whether the same request would fail again: a bad key, an
// unknown model, too long a prompt. Anything unknown is worth retrying. An error
// can decide for itself with a Permanent() bool method.
func IsPermanent(err error) bool {
	if err == nil {
		return false
	}
	var verdict interface{ Permanent() bool }
	if errors.As(err, &verdict) {
		return verdict.Permanent()
	}
	match := statusInText.FindStringSubmatch(err.Error())
	if match == nil {
		return false
	}
	status, _ := strconv.Atoi(match[1])
	return PermanentStatus(status)
}

// PermanentStatus reports whether an HTTP status blames the request itself.
func PermanentStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests:
		return false
	}
	return status >= 300 && status < 500
}

// cleanError keeps a server's bytes from making an error that cannot be stored.
type cleanError struct{ error }

func (e cleanError) Error() string { return Clean(e.error.Error()) }
func (e cleanError) Unwrap() error { return e.error }

// isEmptyTurn recognises anthropic.ErrEmptyResponse, which that client returns
// when the model ends its turn with nothing to say.
func isEmptyTurn(err error) bool { return err != nil && err.Error() == "no response" }
