// Package oracle holds the tests that take bash and zsh for the truth: generated
// commands are run for real, and what happened is compared with what the check
// foresaw. For a long run:
//
//	go test ./internal/shell/oracle -timeout 0 -commands 100000 -zsh-commands 30000 -seed 0
//
// Add -run /zsh or -run /bash for one shell.
package oracle
