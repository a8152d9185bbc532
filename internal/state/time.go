package state

import (
	"fmt"
	"sync"
	"time"
)

// zones holds one location for each offset in use, so that accepted times are == when they are the same.
var zones sync.Map

// acceptTime keeps the instant and the offset. The result does not depend on the machine's time zone.
func acceptTime(t time.Time) (time.Time, error) {
	_, offset := t.Zone()
	switch year := t.Year(); {
	case year < 0 || year > 9999:
		return t, fmt.Errorf("the year %d is outside RFC 3339's range of 0 to 9999", year)
	case offset%60 != 0 || max(offset, -offset) >= 24*60*60:
		return t, fmt.Errorf("RFC 3339 cannot hold a zone offset of %d seconds; convert the time with UTC()", offset)
	case offset == 0:
		return t.UTC(), nil
	}
	zone, ok := zones.Load(offset)
	if !ok {
		zone, _ = zones.LoadOrStore(offset, time.FixedZone("", offset))
	}
	return t.In(zone.(*time.Location)), nil
}

func parseTime(text string) (t time.Time, err error) {
	if t.UnmarshalText([]byte(text)) != nil {
		return t, fmt.Errorf("%.40q is not an RFC 3339 date-time, such as 2026-01-02T15:04:05Z", text)
	}
	return acceptTime(t)
}

func sameTime(a, b time.Time) bool {
	_, x := a.Zone()
	_, y := b.Zone()
	return x == y && a.Equal(b)
}
