package settings

// Audit is [audit].
type Audit struct {
	Enabled bool `key:"enabled"`
	Path    Path `key:"path"` // the log file, if it is not in the state directory
}

func defaultAudit() Audit { return Audit{Enabled: true} }

// RotatedSuffix is added to the name of a log that is full.
const RotatedSuffix = ".1"
