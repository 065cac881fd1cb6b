package confine

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/shellguard/shellguard/internal/confine/kernel"
	"github.com/shellguard/shellguard/internal/runner"
)

// A system says what the kernel offers. Each answer is found when first needed,
// and an error is why the thing is missing.
type system struct {
	landlock   func() (abi int, err error)
	namespaces func() error
	filters    func() error
}

var thisSystem = sync.OnceValue(newSystem)

func newSystem() *system {
	return &system{
		landlock:   sync.OnceValues(func() (int, error) { return usableLandlock(kernel.Landlock()) }),
		namespaces: sync.OnceValue(tryNamespaces),
		filters:    sync.OnceValue(kernel.Filters),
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
	trial := launch{namespaces: true, needNamespaces: true, plan: func() kernel.Plan { return kernel.Plan{Namespaces: true, NeedNamespaces: true} }}
	var status syscall.WaitStatus
	err := trial.through(func(helper runner.Process, started func()) (err error) {
		status, err = runner.Await(helper, func(int) { started() })
		return err
	})
	if err == nil && status != 0 {
		err = errors.New("the attempt was killed")
	}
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
