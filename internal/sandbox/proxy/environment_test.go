package proxy

import (
	"slices"
	"strings"
	"testing"
)

func TestEnvironment(t *testing.T) {
	inherited := []string{
		"Https_Proxy=http://up.test", "NO_PROXY=up.test", "NPM_CONFIG_PROXY=up.test", "ftp_proxy=up.test",
		"GOPROXY=https://example.com", "JAVA_TOOL_OPTIONS=-Xmx1g",
	}
	before := slices.Clone(inherited)
	env := Environment(inherited, 3128)
	for name, want := range map[string]string{
		"http_proxy":         "http://127.0.0.1:3128",
		"HTTPS_PROXY":        "http://127.0.0.1:3128",
		"YARN_HTTPS_PROXY":   "http://127.0.0.1:3128",
		"NO_PROXY":           loopbackNames,
		"NODE_USE_ENV_PROXY": "1",
		"GOPROXY":            "https://example.com",
	} {
		if got := lookup(env, name); got != want {
			t.Errorf("%s=%s, want %s", name, got, want)
		}
	}
	if got := lookup(env, "JAVA_TOOL_OPTIONS"); !strings.HasPrefix(got, "-Xmx1g -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=3128 ") {
		t.Errorf("JAVA_TOOL_OPTIONS=%s", got)
	}
	if strings.Contains(strings.Join(env, " "), "up.test") {
		t.Errorf("the user's own proxy is left in %q", env)
	}
	if !slices.Equal(inherited, before) {
		t.Error("the argument was changed")
	}
}
