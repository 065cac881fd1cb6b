// Package e2e tests shellguard inside the real harnesses, each driven by a
// scripted model. scripts/e2e installs them and runs it; "go test" skips it.
package e2e
