package resolver

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// One look-up is many queries, since a program tries a name under each search domain.
// This file finds the name that was meant, and whether any try got an answer.

// settlingTime is how long a refusal waits for the look-up's other tries.
const settlingTime = time.Second

// An outcome is how far the queries for a name have come. It only ever rises.
type outcome int

const (
	refused outcome = iota + 1
	settled         // refused, and dealt with
	admitted
	found
)

func (r *Resolver) record(name string, o outcome) {
	const mostNames = 10000
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.outcomes == nil || len(r.outcomes) > mostNames {
		r.outcomes = map[string]outcome{}
	}
	if o == refused && r.outcomes[name] == 0 {
		time.AfterFunc(settlingTime, func() { r.settle(name) })
	}
	r.outcomes[name] = max(r.outcomes[name], o)
}

// Settle reports the refusals that are still waiting.
func (r *Resolver) Settle() {
	r.lock.Lock()
	names := slices.Sorted(maps.Keys(r.outcomes))
	r.lock.Unlock()
	for _, name := range names {
		r.settle(name)
	}
}

func (r *Resolver) settle(name string) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.outcomes[name] != refused {
		return
	}
	r.outcomes[name] = settled
	if !r.isOnlyATry(name, systemSettings().search) {
		r.Refused(name)
	}
}

// extendsRefused reports whether a name is a refused one with a search domain added. A wildcard
// for that domain would let it out. A name without a dot has no meaning of its own, and passes.
func (r *Resolver) extendsRefused(name string, search []string) bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return slices.ContainsFunc(search, func(domain string) bool {
		stem, isExtended := strings.CutSuffix(name, domain)
		return isExtended && strings.Contains(stem, ".") && (r.outcomes[stem] == refused || r.outcomes[stem] == settled)
	})
}

// isOnlyATry reports whether a refused name is another with a search domain added, or was found under one.
func (r *Resolver) isOnlyATry(name string, search []string) bool {
	isFoundBySearch := func(stem string) bool {
		return slices.ContainsFunc(search, func(domain string) bool { return r.outcomes[stem+domain] == found })
	}
	for _, domain := range search {
		stem, isExtended := strings.CutSuffix(name, domain)
		if isExtended && (r.outcomes[stem] != 0 || isFoundBySearch(stem)) {
			return true
		}
	}
	return isFoundBySearch(name)
}
