package settings

// Workspace is [workspace].
type Workspace struct {
	Mode string `key:"mode" oneof:"strict restricted open"`
}
