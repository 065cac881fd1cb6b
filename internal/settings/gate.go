package settings

// Gate is [gate].
type Gate struct {
	CodeExecution string `key:"code_execution" oneof:"topic never always"`
}
