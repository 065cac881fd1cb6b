package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/shellguard/shellguard/internal/sandbox/kernel"
	"github.com/shellguard/shellguard/internal/sandbox/runner"
)

// A system says what the kernel offers. Each answer is found when first needed,
// and an error is why the thing is missing.
type system struct {
	landlock   func() (kernel.Landlock, error)
	namespaces func() error
	filters    func() error
	// supervision is about handing system calls over, and inspection about reading their arguments.
	supervision, inspection func() error
}

var thisSystem = sync.OnceValue(newSystem)

func newSystem() *system {
	on := &system{
		landlock:    sync.OnceValues(kernel.ProbeLandlock),
		filters:     sync.OnceValue(kernel.Filters),
		supervision: sync.OnceValue(kernel.Supervision),
	}
	on.namespaces = sync.OnceValue(on.tryNamespaces)
	on.inspection = sync.OnceValue(func() error { return cmp.Or(on.supervision(), kernel.Inspection()) })
	return on
}

// usableLandlock leaves out a Landlock that would stop ordinary work.
func (on *system) usableLandlock() (kernel.Landlock, error) {
	found, err := on.landlock()
	if err == nil && !found.Has(kernel.Rename) {
		return kernel.Landlock{}, errors.New("under this Landlock no file could move between directories (Linux 5.19 mends that)")
	}
	return found, err
}

// lacksLandlock reports whether a namespace must hold everything by itself.
func (on *system) lacksLandlock() bool {
	_, err := on.usableLandlock()
	return err != nil
}

// needsUserNamespace is true even of root if there is no Landlock, since it also
// keeps a command from other processes' memory and files.
func (on *system) needsUserNamespace() bool { return !kernel.Privileged() || on.lacksLandlock() }

// withholdsNamespaces reports whether a user namespace would be of no use. It spends a trial
// only where something may grant the namespace and withhold its powers.
func (on *system) withholdsNamespaces() bool {
	return (isRestrictedByAppArmor() || kernel.UnderFilter()) && on.namespaces() != nil
}

func isRestrictedByAppArmor() bool {
	setting, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") // only Ubuntu has it
	return string(setting) == "1\n"
}

// tryNamespaces sets one up in a helper, as no setting tells whether that will work.
func (on *system) tryNamespaces() error {
	if runtime.GOOS != "linux" {
		return kernel.ErrNotLinux
	}
	err := try(kernel.Plan{Namespaces: true, NeedNamespaces: true, OwnRoot: on.lacksLandlock()}, on.needsUserNamespace())
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	if isRestrictedByAppArmor() {
		return fmt.Errorf("AppArmor restricts user namespaces (%w; shellguard's .deb has a profile that grants them)", err)
	}
	return fmt.Errorf("this system permits no namespaces (%w; a container's seccomp profile, or user.max_user_namespaces, grants them)", err)
}

// try finds out whether a plan can be put into force, and runs nothing.
func try(plan kernel.Plan, userNamespace bool) error {
	trial := launch{userNamespace: userNamespace, needNamespaces: plan.NeedNamespaces, plan: func() kernel.Plan { return plan }}
	trial.entered = func(e kernel.Entered) { e.Listener.Close() }
	return trial.through(func(helper runner.Process, order func()) error {
		pid, err := runner.Spawn(helper, []uintptr{0, 1, 2})
		if err == nil {
			order()
			runner.Wait(pid) // the order has told how it went
		}
		return err
	})
}
