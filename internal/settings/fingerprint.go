package settings

// Fingerprint identifies the files and presets that the policy came from, so
// that one process can tell whether it has found the same ones as another.
func (s *Settings) Fingerprint() string {
	var names []byte
	for _, source := range s.Sources {
		names = append(names, source.File+"\x00"+source.Preset+"\x00"...)
	}
	return digest(names)[:12]
}
