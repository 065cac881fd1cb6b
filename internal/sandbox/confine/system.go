package confine

import (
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
	landlock   func() (abi int, err error)
	namespaces func() error
	filters    func() error
	// supervision is about making a program's connections for it.
	supervision func() error
}

var thisSystem = sync.OnceValue(newSystem)

func newSystem() *system {
	return &system{
		landlock:    sync.OnceValues(func() (int, error) { return usableLandlock(kernel.Landlock()) }),
		namespaces:  sync.OnceValue(tryNamespaces),
		filters:     sync.OnceValue(kernel.Filters),
		supervision: sync.OnceValue(trySupervision),
	}
}

func usableLandlock(abi int, err error) (int, error) {
	if err == nil && abi < kernel.ABIRename {
		return 0, fmt.Errorf("under Landlock ABI %d no file could move between directories; Linux 5.19 mends that", abi)
	}
	return abi, err
}

// tryNamespaces sets one up in a helper, as no setting tells whether that will work.
func tryNamespaces() error {
	if runtime.GOOS != "linux" {
		return kernel.ErrNotLinux
	}
	err := try(kernel.Plan{Namespaces: true, NeedNamespaces: true})
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	if restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); string(restricted) == "1\n" {
		return fmt.Errorf("AppArmor restricts user namespaces (%w)", err)
	}
	return fmt.Errorf("this system permits no namespaces (%w)", err)
}

func trySupervision() error {
	if err := kernel.Supervision(); err != nil || !kernel.UnderFilter() {
		return err
	}
	if err := try(kernel.Plan{Supervised: true, SupervisedNetwork: true}); err != nil {
		return fmt.Errorf("an outer sandbox permits no second supervisor (%w)", err)
	}
	return nil
}

// try finds out whether a plan can be put into force, and runs nothing.
func try(plan kernel.Plan) error {
	trial := launch{namespaces: plan.Namespaces, needNamespaces: plan.NeedNamespaces, plan: func() kernel.Plan { return plan }}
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
