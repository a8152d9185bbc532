package state

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"
)

// keyName returns the JSON name of a map key.
func (n *node) keyName(p unsafe.Pointer) (string, error) {
	switch n.kind {
	case kindInt:
		return strconv.FormatInt(n.loadInt(p), 10), nil
	case kindUint:
		return strconv.FormatUint(n.loadUint(p), 10), nil
	case kindTime, kindLeaf:
		return n.marshalText(p)
	}
	return *(*string)(p), nil
}

// parseKey sets the map key at p from its JSON name.
func (n *node) parseKey(p unsafe.Pointer, name string) (err error) {
	switch n.kind {
	case kindInt, kindUint:
		return n.parseNumber(p, name)
	case kindTime:
		*(*time.Time)(p), err = parseTime(name)
		return err
	case kindLeaf:
		if err := n.unmarshalText(p, name); err != nil {
			return err
		}
		return n.checkKey(p)
	}
	if !utf8.ValidString(name) {
		return errUTF8
	}
	*(*string)(p) = name
	return nil
}

// checkKey makes sure that a key with text methods is == to itself after a round trip. Else no lookup would find it.
func (n *node) checkKey(p unsafe.Pointer) error {
	again := n.alloc()
	name, err := n.marshalText(p)
	if err == nil {
		err = n.unmarshalText(again, name)
	}
	if err == nil && (!n.at(p).Comparable() || !n.at(p).Equal(n.at(again))) {
		err = fmt.Errorf("a %s is not == to itself once it is stored, so it cannot be a map key; use its text", n.typ)
	}
	return err
}

func (n *node) acceptKey(dst, src unsafe.Pointer) error {
	if n.kind != kindLeaf {
		return new(acceptor).value(n, dst, src, false)
	}
	name, err := n.marshalText(src)
	if err != nil {
		return err
	}
	return n.parseKey(dst, name)
}

// inEntry records that err happened in the map entry with the given key.
func (n *node) inEntry(key unsafe.Pointer, err error) error {
	name, _ := n.key.keyName(key)
	return within(named(name), err)
}
