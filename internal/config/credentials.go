package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Credential is the rest of one [[credentials]], whose program is the entry's text.
type Credential struct {
	// Paths may be read, and Writable written too. Each begins with "/" or "~/".
	Paths, Writable []string
	Env             []string
}

var credentialKeys = []string{"program", "paths", "writable", "env"}

func (d decoder) readCredential(e *Entry, at address, value any) (err error) {
	table, ok := value.(map[string]any)
	if !ok {
		return d.wrongType(at, "a table", value)
	}
	e.Credential = &Credential{}
	for _, name := range sortedKeys(table) {
		switch at, value := at.at(name), table[name]; name {
		case "program":
			e.Text, err = d.readString(at, value)
		case "paths":
			e.Credential.Paths, err = d.readStrings(at, value)
		case "writable":
			e.Credential.Writable, err = d.readStrings(at, value)
		case "env":
			e.Credential.Env, err = d.readStrings(at, value)
		default:
			err = d.unknownKey(at[:len(at)-1], name, credentialKeys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) checkCredential() error {
	c := e.Credential
	switch {
	case e.Text == "" || strings.ContainsAny(e.Text, "/ \t*|"):
		return fmt.Errorf("program must be one program's name, and is %q", e.Text)
	case !e.lifts && len(c.Paths)+len(c.Writable)+len(c.Env) == 0:
		return errors.New("credentials need paths or env")
	}
	for _, name := range slices.Concat(c.Paths, c.Writable) {
		anchored := strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~/")
		if !anchored || strings.Trim(name, "~/.") == "" || strings.ContainsAny(name, "*?[{$") {
			return fmt.Errorf("%q is not a plain path that begins with / or ~/", name)
		}
	}
	for _, name := range c.Env {
		if err := checkVariable(name, name); err != nil {
			return err
		}
	}
	return nil
}

func checkVariable(name, written string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	if name == "" || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q is not a variable's name", written)
	}
	return nil
}

// addImplied denies a credential's paths to everything else, and hides its
// variables. As entries of their own, those stay where the grant is withheld.
func (d decoder) addImplied(e *Entry) error {
	if e.Credential == nil || e.lifts {
		return nil
	}
	var implied []*Entry
	for _, name := range slices.Concat(e.Credential.Paths, e.Credential.Writable) {
		implied = append(implied, &Entry{Key: DeniedPaths, Text: name, Origin: e.Origin})
	}
	for _, name := range e.Credential.Env {
		implied = append(implied, &Entry{Key: HiddenVariables, Text: name, Origin: e.Origin})
	}
	for _, restriction := range implied {
		if err := restriction.interpret(d.values); err != nil {
			return e.fault("%w", err)
		}
		if !restriction.isAmong(d.entries[restriction.Key]) {
			d.add(restriction)
		}
	}
	return nil
}
