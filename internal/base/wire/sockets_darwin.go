package wire

// macOS has no such flag, and no sandbox that would pass a descriptor.
const closeOnExec = 0
