package policy

import "github.com/shellguard/shellguard/parser"

// A Request is a command to be judged, or the files of a tool that takes none.
type Request struct {
	Command string
	Files   []File
	// Dir is where it starts: absolute, or relative to the runtime directory.
	Dir string
	// Env is added to the policy's environment.
	Env map[string]string
	// Dialect is that of the shell that will run the command.
	Dialect parser.Dialect
	// HiddenEnv says that the shell's environment cannot be seen, as in a hook.
	// A variable that is not set is then unresolved, not empty.
	HiddenEnv bool
	// Confined says that the kernel will hold the command to the policy's paths.
	Confined bool
	// Explain asks for [Verdict.Segments].
	Explain bool
	// Sandbox stands in for Confined where finding that out is costly. Check asks
	// it at most once, and only if the verdict turns on the answer.
	Sandbox Sandbox
	// Harness names the agent harness that makes the call, as "shellguard hook"
	// does. Its file tools may then reach its own working files.
	Harness string
	// HarnessRules, if set, can stop a command that the policy would allow.
	HarnessRules HarnessRules
	// URLs are what a tool fetches by itself.
	URLs []string
	// HarnessAsks says that the person will be asked about URLs anyway, so that one that is merely unlisted is left to the harness.
	HarnessAsks bool
	// Checkpoint, if set, is asked when a rule has unless = "checkpoint".
	Checkpoint Checkpoint
	// ReachesAnyHost says that the sandbox may let the command past allowed_domains
	// with no question. Code that the check cannot read is then asked about.
	ReachesAnyHost bool
	// MayBeZsh says that the shell may be zsh. What zsh and bash read
	// differently is then unresolved.
	MayBeZsh bool
	// Masked says that the call's output will be masked, so that it may show and change private files.
	Masked bool
	// Content is what a tool would write to its Files.
	Content string
	// PrivateFiles, if set, finds the files of the project that may be private.
	PrivateFiles func() []string
	// IsMarked, if set, reports whether masking shows a secret under that name.
	IsMarked func(name string) bool
	// WantsContained asks for [Verdict.Contained].
	WantsContained bool
}

// A File is a path that a tool opens by itself, with no shell to expand it.
type File struct {
	Path   string
	Write  bool
	Remove bool // deletes or moves the name itself
}

// A Sandbox is the confinement that a command will run in.
type Sandbox interface {
	// Holds returns nil if the kernel will hold a command that starts in dir to
	// the policy's roots, denied paths and domains, and otherwise why it will not.
	Holds(dir string) error
}

func (r Request) isToolCall() bool { return r.Command == "" && len(r.Files)+len(r.URLs) > 0 }
