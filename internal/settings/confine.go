package settings

// Confine is [confine].
type Confine struct {
	Mode                string `key:"mode" oneof:"off auto required"`
	Namespaces          bool   `key:"namespaces"`
	Network             bool   `key:"network"`
	OnlyAllowedCommands bool   `key:"only_allowed_commands"`
	Readable            []Path `key:"readable"`
	Writable            []Path `key:"writable"`
}

func defaultConfine() Confine { return Confine{Mode: "off", Namespaces: true, Network: true} }
