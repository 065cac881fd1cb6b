package call

import "github.com/shellguard/shellguard/internal/runner"

// confine runs the process in the call's sandbox, in place if there is nothing to supervise.
func (c Call) confine(process runner.Process, options runner.Options, result *Result) error {
	if options.Timeout == 0 && !options.Capture && !options.StopLeftovers {
		return c.sandbox.Exec(process)
	}
	options.Overhear = c.sandbox.Confined() // for the advice
	ended, err := c.sandbox.Run(process, options)
	result.Confined = err == nil && c.sandbox.Confined()
	result.ExitCode, result.TimedOut, result.DurationMS = ended.Status, ended.TimedOut, ended.Duration.Milliseconds()
	if options.Capture {
		result.Stdout, result.Stderr = ended.Stdout.Text, ended.Stderr.Text
	}
	result.Truncated = ended.Stdout.Truncated || ended.Stderr.Truncated
	result.InvalidUTF8 = ended.Stdout.InvalidUTF8 || ended.Stderr.InvalidUTF8
	if ended.TimedOut && !options.Capture {
		result.Notes = append(result.Notes, "timed out after "+options.Timeout.String())
	}
	if advice := c.sandbox.Advice(ended); advice != "" && err == nil {
		result.Notes = append(result.Notes, advice)
	}
	return err
}
