package survey

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/toolchains"
)

// Registries returns the hosts that the user's installed tools fetch packages from.
// The error lists the tools that did not answer; the others' hosts come with it.
func Registries(ctx context.Context, place dirs.Place) ([]Need, error) {
	a := newAsker(place)
	ask := func(program string, args ...string) (string, error) { return a.ask(ctx, program, args...) }
	user := toolchains.User{Place: a.Place, Project: a.project, Find: a.find, Ask: ask, Read: read}
	registries := toolchains.Gather(func(e toolchains.Ecosystem) []toolchains.Registry { return e.Registries })
	needs, failures := make([][]Need, len(registries)), make([]error, len(registries))
	var asking sync.WaitGroup
	for i, registry := range registries {
		asking.Go(func() {
			urls, err := registry.URLs(user)
			for _, url := range urls {
				needs[i] = append(needs[i], hostNeed(url, registry.Description)...)
			}
			failures[i] = err
		})
	}
	asking.Wait()
	return slices.Concat(needs...), errors.Join(failures...)
}
