package supervisor

// A Job is something that a call has started, and that still runs.
type Job struct {
	// Args are those of its first process that is not a mere shell. They are the agent's text, and may hold secrets.
	Args []string
	// Pids are all its processes, parents first.
	Pids []int
	// Ports are the TCP ports on which they listen.
	Ports []int
}
