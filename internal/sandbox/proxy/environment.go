package proxy

import (
	"slices"
	"strconv"
	"strings"
)

// proxyVariables get the proxy's URL. A tool's own variable beats a proxy in its configuration file.
var proxyVariables = []string{
	"http_proxy", "https_proxy", "all_proxy", // wget reads lower case only
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
	"npm_config_proxy", "npm_config_https_proxy", // npm, pnpm and yarn 1
	"YARN_HTTP_PROXY", "YARN_HTTPS_PROXY", // yarn 2 and later
	"PIP_PROXY",
	"CARGO_HTTP_PROXY",
	"grpc_proxy",
}

// exemptionVariables get the loopback names, which commands reach directly.
var exemptionVariables = []string{"no_proxy", "NO_PROXY", "npm_config_noproxy"}

// droppedVariables would send some client to the user's own proxy, or past ours.
var droppedVariables = []string{
	"ftp_proxy", "ws_proxy", "wss_proxy", "socks_proxy", "no_grpc_proxy",
	"npm_config_http_proxy", "npm_config_no_proxy", "yarn_proxy",
}

const (
	loopbackNames = "localhost,.localhost,127.0.0.1,::1"
	nodeSwitch    = "NODE_USE_ENV_PROXY" // for fetch, from Node 24
	javaVariable  = "JAVA_TOOL_OPTIONS"  // Java reads no proxy variable
)

// Environment returns a copy of env in which the common clients use the proxy at 127.0.0.1:proxyPort.
// The variables only make clients work. It is the kernel that closes the other routes.
func Environment(env []string, proxyPort int) []string {
	replaced := slices.Concat(proxyVariables, exemptionVariables, droppedVariables, []string{nodeSwitch})
	var result []string
	var usersJavaOptions string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		isName := func(other string) bool { return strings.EqualFold(name, other) }
		switch {
		case name == javaVariable:
			usersJavaOptions = value
		case !slices.ContainsFunc(replaced, isName):
			result = append(result, entry)
		}
	}
	port := strconv.Itoa(proxyPort)
	for _, name := range proxyVariables {
		result = append(result, name+"=http://127.0.0.1:"+port)
	}
	for _, name := range exemptionVariables {
		result = append(result, name+"="+loopbackNames)
	}
	// Of two values for one property, Java takes the later.
	options := strings.TrimSpace(usersJavaOptions + " " + javaOptions(port))
	return append(result, nodeSwitch+"=1", javaVariable+"="+options)
}

func javaOptions(port string) string {
	return strings.Join([]string{
		"-Dhttp.proxyHost=127.0.0.1",
		"-Dhttp.proxyPort=" + port,
		"-Dhttps.proxyHost=127.0.0.1",
		"-Dhttps.proxyPort=" + port,
		"-Dhttp.nonProxyHosts=localhost|*.localhost|127.0.0.1|[::1]",
		"-Daether.connector.http.useSystemProperties=true", // Maven 3.9
	}, " ")
}
