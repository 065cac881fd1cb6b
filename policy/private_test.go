package policy_test

import (
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
	"github.com/shellguard/shellguard/policy"
)

func TestPresetsTellSecretsByContent(t *testing.T) {
	const certificate, key = "-----BEGIN CERTIFICATE-----\n", "-----BEGIN EC PRIVATE KEY-----\n"
	const denied = "deny:path-denied"
	for _, preset := range []string{"coding", "sandboxed"} {
		root := fixture.Tree(t)
		p, err := policy.Load(policy.Options{Preset: preset, Dir: root + "/ws", Env: fixture.Env(root)})
		fixture.Must(t, err)
		for _, c := range []struct{ file, content, want string }{
			{"a.pem", certificate, "allow"},
			{"a.pem", certificate + key, denied},
			{"a.key", "0123456789abcdef", denied},
			{"node_modules/a/key.pem", key, "allow"},
			{"node_modules/a/.env", "A=1", denied},
			{"testdata/.env", "A=1", denied},
			{".npmrc", "save-exact=true\n//r.test/:_authToken=${NPM_TOKEN}\n", "allow"},
			{".npmrc", "//r.test/:_authToken=dummy\n", denied},
			{".npmrc", "registry=https://me:dummy@r.test/\n", denied},
			{".yarnrc.yml", "npmAuthToken: \"${NPM_TOKEN}\"\n", "allow"},
			{".yarnrc.yml", "npmAuthToken: \"dummy\"\n", denied},
			{"prod.env", "A=1", denied},
		} {
			fixture.Write(t, root+"/ws/"+c.file, c.content)
			expect(t, p, c.want, "cat "+c.file)
		}
		expect(t, p, denied, "python upload.py prod.env")
	}
}

// What the user lists is private whatever it holds.
func TestOwnPrivatePathsIgnoreContent(t *testing.T) {
	root := fixture.Tree(t)
	fixture.Write(t, root+"/ws/.npmrc", "save-exact=true\n")
	const content = "policy_version = 2\n[tools.shell]\npreset = 'coding'\nprivate_paths = ['**/.npmrc']\n"
	p, err := policy.LoadBytes([]byte(content), policy.Options{File: root + "/ws/p.toml", Dir: root + "/ws", Env: fixture.Env(root)})
	fixture.Must(t, err)
	expect(t, p, "deny:path-denied", "cat .npmrc")
}
