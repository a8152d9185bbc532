package state

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unsafe"
)

// exactLimit is where float64 stops holding every integer.
const exactLimit = 1 << 53

func (n *node) bits() int { return int(n.size) * 8 }

func (n *node) loadUint(p unsafe.Pointer) uint64 {
	switch n.size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func (n *node) loadInt(p unsafe.Pointer) int64 {
	unused := 64 - n.bits()
	return int64(n.loadUint(p)<<unused) >> unused
}

func (n *node) loadFloat(p unsafe.Pointer) float64 {
	if n.size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}

// storeBits sets a bool or a number from what loadUint gives.
func (n *node) storeBits(p unsafe.Pointer, v uint64) {
	switch n.size {
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	case 4:
		*(*uint32)(p) = uint32(v)
	default:
		*(*uint64)(p) = v
	}
}

func (n *node) storeFloat(p unsafe.Pointer, f float64) {
	if n.size == 4 {
		*(*float32)(p) = float32(f)
	} else {
		*(*float64)(p) = f
	}
}

func checkFinite(f float64) error {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Errorf("JSON cannot hold %v; use a finite number, or a nil pointer for none", f)
	}
	return nil
}

func isNumber(s string) bool {
	return s != "" && (s[0] == '-' || isDigit(s[0])) && isDigit(s[len(s)-1]) && json.Valid([]byte(s))
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// parseNumber sets an integer or a float from its text.
func (n *node) parseNumber(p unsafe.Pointer, text string) error {
	var err error
	switch n.kind {
	case kindInt:
		var v int64
		v, err = strconv.ParseInt(plainInteger(text), 10, n.bits())
		n.storeBits(p, uint64(v))
	case kindUint:
		var v uint64
		v, err = strconv.ParseUint(plainInteger(text), 10, n.bits())
		n.storeBits(p, v)
	default:
		var v float64
		v, err = strconv.ParseFloat(text, n.bits())
		n.storeFloat(p, v)
	}
	if err != nil {
		return fmt.Errorf("%.40s does not fit %s", strings.Clone(text), n.typ.Kind())
	}
	return nil
}

// plainInteger rewrites a whole number such as 3.0 or 1e3, which JSON Schema counts as an integer, as plain digits.
// It returns other text as it is.
func plainInteger(text string) string {
	if !strings.ContainsAny(text, ".eE") && text != "-0" || !isNumber(text) {
		return text
	}
	unsigned := strings.TrimPrefix(text, "-")
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	power, err := strconv.ParseInt(exponent, 10, 16)
	zeros := int(power) + len(whole) - len(digits)
	if scaled && err != nil || zeros < 0 || zeros > 20 {
		return text
	}
	return text[:len(text)-len(unsigned)] + digits + strings.Repeat("0", zeros)
}

// parseAnyNumber reads a number for an `any`, and refuses an integer that float64 would round.
func parseAnyNumber(text string) (float64, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40s does not fit float64", text)
	}
	if math.Abs(f) >= exactLimit && !strings.ContainsAny(text, ".eE") && strconv.FormatFloat(f, 'f', 0, 64) != text {
		return 0, fmt.Errorf("an `any` holds numbers as float64, which would round the integer %.40s; use a typed field or a string", text)
	}
	return f, nil
}

// appendFloat writes a large whole number in full, so that parseAnyNumber can tell it from one that would round.
func appendFloat(buf []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case size >= 1e21 || size != 0 && size < 1e-6:
		return strconv.AppendFloat(buf, f, 'e', -1, bits)
	case size >= exactLimit:
		return strconv.AppendFloat(buf, f, 'f', 0, bits)
	}
	return strconv.AppendFloat(buf, f, 'f', -1, bits)
}
