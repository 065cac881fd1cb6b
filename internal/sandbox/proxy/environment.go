package proxy

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shellguard/shellguard/internal/base/dirs"
	"github.com/shellguard/shellguard/internal/base/toolchains"
)

// commonEnv is for all programs, and is spelled as a toolchain's ProxyEnv.
var commonEnv = []string{
	"http_proxy=$PROXY", "https_proxy=$PROXY", "all_proxy=$PROXY", // wget reads lower case only
	"HTTP_PROXY=$PROXY", "HTTPS_PROXY=$PROXY", "ALL_PROXY=$PROXY", "grpc_proxy=$PROXY",
	"no_proxy=$DIRECT", "NO_PROXY=$DIRECT",
	// These would send some client to the user's own proxy, or past ours.
	"ftp_proxy", "ws_proxy", "wss_proxy", "socks_proxy", "no_grpc_proxy",
}

const loopbackNames = "localhost,.localhost,127.0.0.1,::1"

// Environment returns a copy of env in which the common clients use the proxy at 127.0.0.1:proxyPort.
// The variables only make clients work. It is the kernel that closes the other routes.
func Environment(env []string, proxyPort int) []string {
	lookUp := func(name string) string {
		switch name {
		case "PROXY":
			return "http://127.0.0.1:" + strconv.Itoa(proxyPort)
		case "PORT":
			return strconv.Itoa(proxyPort)
		case "DIRECT":
			return loopbackNames
		}
		return dirs.Place{Env: env}.Getenv(name)
	}
	// A tool's own variable beats a proxy in its configuration file.
	ofToolchains := toolchains.Gather(func(e toolchains.Ecosystem) []string { return e.ProxyEnv })
	kept := slices.Clone(env)
	var added []string
	for _, setting := range slices.Concat(commonEnv, ofToolchains) {
		name, value, isSet := strings.Cut(setting, "=")
		kept = slices.DeleteFunc(kept, func(entry string) bool {
			inherited, _, _ := strings.Cut(entry, "=")
			return strings.EqualFold(inherited, name)
		})
		if isSet {
			added = append(added, name+"="+strings.TrimSpace(os.Expand(value, lookUp)))
		}
	}
	return append(kept, added...)
}
