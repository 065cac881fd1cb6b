package child

import "os"

// macOS has no such flag, and no sandbox that would pass a descriptor.
const closeOnExec = 0

func executable() (string, error) { return os.Executable() }
