package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// A client is a real program, and how it fetches a package from $HOST.
// It is told whom to trust and where the registry is, and nothing of a proxy.
type client struct {
	program string
	// optional clients are tried only if they are on PATH.
	optional bool
	// publish runs in served/, as the user.
	publish string
	fetch   string
}

const (
	publishForNode = `mkdir package; echo '{"name": "demo", "version": "1.0.0"}' >package/package.json; tar czf demo.tgz package
		printf '{"name": "demo", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "demo", "version": "1.0.0",
			"dist": {"tarball": "https://listed.test/demo.tgz", "shasum": "%.40s"}}}}' "$(sha1sum demo.tgz)" >demo`
	nodeProject = `echo '{}' >package.json; export npm_config_registry=https://$HOST npm_config_cafile=$SSL_CERT_FILE
		export npm_config_fetch_retries=0 npm_config_update_notifier=false; `

	publishForPython = `mkdir demo demo-1.dist-info; printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1\n' >demo-1.dist-info/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >demo-1.dist-info/WHEEL; touch demo-1.dist-info/RECORD
		python3 -m zipfile -c demo/demo-1-py3-none-any.whl demo-1.dist-info`

	coordinates    = "<groupId>org</groupId><artifactId>demo</artifactId><version>1</version>"
	publishForJava = `mkdir -p org/demo/1
		echo '<project><modelVersion>4.0.0</modelVersion>` + coordinates + `<packaging>pom</packaging></project>' >org/demo/1/demo-1.pom
		keytool -importcert -noprompt -file ../ws/ca.pem -keystore ../ws/trust -storepass dummy-password`
)

var clients = []client{
	{program: "curl", fetch: "curl -fsS https://$HOST/hello"},
	{program: "wget", fetch: "wget --ca-certificate ../ca.pem https://$HOST/hello http://$HOST/hello"},
	{
		program: "git",
		publish: "git clone -q --bare ../ws demo.git",
		fetch:   "git clone https://$HOST/demo.git && test -f demo/README.md",
	},
	{program: "npm", publish: publishForNode, fetch: nodeProject + "npm install --no-audit demo && test -d node_modules/demo"},
	{program: "pnpm", optional: true, publish: publishForNode, fetch: nodeProject + "pnpm add demo && test -d node_modules/demo"},
	{
		program: "yarn", optional: true, publish: publishForNode,
		fetch: nodeProject + "yarn add --registry https://$HOST demo && test -d node_modules/demo",
	},
	{program: "node", optional: true, fetch: `node -e "fetch('https://$HOST/hello').then(r => process.exit(r.ok ? 0 : 1))"`},
	{
		program: "pip", publish: publishForPython,
		fetch: "pip download --retries 0 --disable-pip-version-check --index-url https://$HOST demo && test -f demo-1-*.whl",
	},
	{
		program: "uv", optional: true, publish: publishForPython,
		fetch: "UV_HTTP_RETRIES=0 uv pip install --python /usr/bin/python3 --target . --index-url https://$HOST demo && test -d demo-1.dist-info",
	},
	{
		program: "go",
		publish: `at=demo.test/m/@v; mkdir -p $at; echo '{"Version": "v1.0.0"}' >$at/v1.0.0.info; echo module demo.test/m >$at/v1.0.0.mod
			python3 -c "import zipfile; zipfile.ZipFile('$at/v1.0.0.zip', 'w').write('$at/v1.0.0.mod', 'demo.test/m@v1.0.0/go.mod')"`,
		fetch: "GOPROXY=https://$HOST GOSUMDB=off go mod download demo.test/m@v1.0.0",
	},
	{
		program: "cargo",
		publish: `mkdir -p de/mo; echo '{"dl": "https://listed.test"}' >config.json
			printf '{"name": "demo", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%064d"}\n' 0 >de/mo/demo`,
		fetch: `printf '[package]\nname = "app"\n[lib]\npath = "lib.rs"\n[dependencies]\ndemo = {version = "1", registry = "own"}\n' >Cargo.toml
			CARGO_NET_RETRY=0 CARGO_REGISTRIES_OWN_INDEX=sparse+https://$HOST/ cargo generate-lockfile && grep demo Cargo.lock`,
	},
	{
		program: "mvn", optional: true, publish: publishForJava,
		fetch: `echo "<project><modelVersion>4.0.0</modelVersion><parent>` + coordinates + `</parent><artifactId>app</artifactId>
				<repositories><repository><id>central</id><url>https://$HOST</url></repository></repositories></project>" >pom.xml
			mvn -B validate`,
	},
	{
		program: "gradle", optional: true, publish: publishForJava,
		fetch: `touch settings.gradle; echo "repositories { maven { url = 'https://$HOST' } }; configurations { wanted }
				dependencies { wanted 'org:demo:1' }; configurations.wanted.resolve()" >build.gradle
			gradle --no-daemon -q help`,
	},
}

func TestNetworkClients(t *testing.T) {
	t.Parallel()
	for _, c := range clients {
		t.Run(c.program, func(t *testing.T) {
			if _, err := exec.LookPath(c.program); err != nil && c.optional {
				t.Skip(err)
			}
			if c.program == "node" && exec.Command("node", "--use-env-proxy", "-e", "").Run() != nil {
				t.Skip("the fetch of this Node reads no proxy variable")
			}
			t.Parallel()
			// A client meets the same proxy without namespaces, which the other tests show with curl.
			c.try(newWorld(t, true))
		})
	}
}

func (c client) try(w *world) {
	w.provide(c)
	w.user("cd ../served\n" + c.publish)
	from := func(host string) string { return "HOST=" + host + "; mkdir $HOST; cd $HOST\n" + c.fetch }
	// First, while no cache has the package.
	w.misses(from("unlisted.test"), "unlisted.test:443 is not in allowed_domains")
	w.neverHeard("tcp", "udp")
	w.reaches(from("listed.test"))
	if !w.hasHeard("tcp 198.51.100.1:443") {
		w.Error("the listed host was not reached")
	}
}

// provide puts a client on the user's PATH, from wherever the test's own PATH has it.
func (w *world) provide(c client) {
	path := systemPath
	switch c.program {
	case "go":
		root, err := exec.Command("go", "env", "GOROOT").Output()
		fixture.Must(w, err)
		path = w.install(strings.TrimSpace(string(root)), "sdk/go") + "/bin:" + path
	case "cargo":
		cargo := installation(w.T, "cargo")
		path = w.install(cargo+"/bin", ".cargo/bin") + ":" + path
		if _, err := os.Stat(cargo + "/bin/rustup"); err == nil {
			w.install(cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup"), ".rustup")
		} else {
			w.install(cargo+"/lib", ".cargo/lib")
		}
	case "npm", "node":
		path = w.install(installation(w.T, "node"), ".nvm/versions/node/v1") + "/bin:" + path
		w.env = append(w.env, "OPENSSL_CONF=/dev/null") // some builds look where they were installed
	case "pnpm", "yarn", "uv", "mvn", "gradle":
		file, _ := exec.LookPath(c.program)
		path = filepath.Dir(file) + ":" + path
	default:
		fixture.Need(w, "/usr/bin/"+c.program)
	}
	w.env = append(w.env, "PATH="+path,
		"JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStorePassword=dummy-password -Djavax.net.ssl.trustStore="+w.ws+"/trust")
	w.own()
}
