package config

// LoadWithAdmin is Load with the administrator's file elsewhere, which only a test can ask for.
var LoadWithAdmin = load
