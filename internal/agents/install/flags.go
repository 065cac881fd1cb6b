package install

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shellguard/shellguard/policy"
)

// HookFlags are the flags of "shellguard hook".
type HookFlags struct {
	Policy, Flow, Preset, Shell, TrustHook, Sandbox string
	Approve, ApproveContained, Wrap                 bool
}

// A namedFlag ties a flag's name to its field, which is text or a switch.
type namedFlag struct {
	name string
	text *string
	on   *bool
}

func (f *HookFlags) named() []namedFlag {
	return []namedFlag{
		{name: "policy", text: &f.Policy},
		{name: "flow", text: &f.Flow},
		{name: "preset", text: &f.Preset},
		{name: "shell", text: &f.Shell},
		{name: "trust-hook", text: &f.TrustHook},
		{name: "approve", on: &f.Approve},
		{name: "approve-contained", on: &f.ApproveContained},
		{name: "wrap", on: &f.Wrap},
		{name: "sandbox", text: &f.Sandbox},
	}
}

// Args returns the flags as a command line has them.
func (f HookFlags) Args() (args []string) {
	for _, one := range f.named() {
		switch {
		case one.text != nil && *one.text != "":
			args = append(args, "--"+one.name, *one.text)
		case one.on != nil && *one.on:
			args = append(args, "--"+one.name)
		}
	}
	return args
}

// TrustedHooks returns the words of --trust-hook.
func (f HookFlags) TrustedHooks() []string { return strings.Split(f.TrustHook, ",") }

// PolicyOptions say which policy the hook loads.
func (f HookFlags) PolicyOptions() policy.Options {
	return policy.Options{File: f.Policy, Preset: f.Preset, Flow: f.Flow}
}

// parseHookFlags returns, with an error, the flags that are still of use.
func parseHookFlags(args []string) (f HookFlags, err error) {
	set := flag.NewFlagSet("hook", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, one := range f.named() {
		if one.text != nil {
			set.StringVar(one.text, one.name, "", "")
		} else {
			set.BoolVar(one.on, one.name, false, "")
		}
	}
	err = set.Parse(args)
	switch {
	case !slices.Contains([]string{"", "bash", "zsh"}, f.Shell):
		f.Shell, err = "", fmt.Errorf("--shell %q is not one of bash, zsh", f.Shell)
	case f.Approve && f.ApproveContained:
		f.Approve, err = false, errors.New("it has both --approve and --approve-contained")
	}
	return f, err
}
