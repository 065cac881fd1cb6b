package secrets

import (
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

const random = "d0u1m2m3y4D5U6M7M8Y9d0u1m2m3y4"

func valuesOf(found []Secret) (values []string) {
	for _, s := range found {
		values = append(values, s.Value)
	}
	return values
}

// Each case lists how the secret may be printed, by grep or by a program that has read the file.
func TestInFileFinds(t *testing.T) {
	const one, two = "plum-7-Orchard", "fig-8-Meadow"
	for content, want := range map[string][]string{
		"PASSWORD_DB=hunter2xyz\nDB_PASSWORD='Pa$$W0RD'":                                         {"hunter2xyz", "Pa$$W0RD"},
		"{\n  \"db/the login\": \"plum-7-Orchard\"\n}":                                           {one},
		"A=[a,`,plum-7-Orchard]":                                                                 {one},
		"A=Aa1Bb2Cc3Dd4Ee==,Ff5Gg6Hh7Ii8Jj==\nB=base64:" + random:                                {"Ff5Gg6Hh7Ii8Jj", random},
		"DB_PASSWORD=Wïnter 2024!x\nADMIN_PIN=48291736":                                          {"W%C3%AFnter+2024%21x", `W\u00efnter 2024!x`, "48291736"},
		"A=https://1a8b7c6d5e4f3a2b@o1.test/4\nB=https://a.test/T01/Zy7Kq2Lm9Pz4Rt":              {"1a8b7c6d5e4f3a2b", "Zy7Kq2Lm9Pz4Rt"},
		"A=sk-proj-" + random:                                                                    {"sk-proj-" + random[:12]},
		"DB=plum-7-Orchard":                                                                      {one},
		"\ufeffexport A=plum-7-Orchard # note\r\nB='fig-8-Meadow'\r\n":                           {one, two},
		"A=plum-7-Orchard\rB=fig-8-Meadow":                                                       {one, two},
		"export\tA = plum-7-Orchard\ndeclare -x B=fig-8-Meadow;":                                 {one, two},
		"export A=plum-7-Orchard B=fig-8-Meadow":                                                 {two},
		"export A='plum-7-Orchard' B='fig-8-Meadow'":                                             {one, two},
		"# OLD=plum-7-Orchard":                                                                   {one},
		"# the old password: plum-7-Orchard":                                                     {one},
		"# was " + random:                                                                        {random},
		"MNEMONIC='lunar ripple candy'\nB=lunar orbit maple":                                     {"lunar ripple candy", "lunar orbit maple"},
		`A="plum # seven" # note`:                                                                {"plum # seven"},
		"A=plum-7#Orchard":                                                                       {"plum-7#Orchard", "plum-7"},
		`A="plum\"7Orchard"`:                                                                     {`plum\"7Orchard`, `plum"7Orchard`},
		`A='plum'\''7Orchard'`:                                                                   {`plum'\''7Orchard'`, "plum'7Orchard"},
		`A='plum\'7Orchard'`:                                                                     {`plum\'7Orchard`, "plum'7Orchard"},
		`A=plum\ 7\$Orchard`:                                                                     {`plum\ 7\$Orchard`, "plum 7$Orchard"},
		"A=plum$$7Orchard":                                                                       {"plum$$7Orchard", "plum$7Orchard"},
		"A=`plum-7-Orchard`":                                                                     {one},
		"A=\"\"\"\nplum-7-Orchard\nfig-8-Meadow\n\"\"\"":                                         {one, two},
		"A=plum-7-Orchard\\\nfig-8-Meadow":                                                       {one, two, one + two},
		"A=${B:-plum-7-Orchard}\nC=${D}fig-8-Meadow":                                             {one, two},
		"A=\"plum-7-Orchard\nB=\"fig-8-Meadow\"":                                                 {one, two},
		"A=plum-7-Orchard=x":                                                                     {one},
		"A={plum-7}Orchard":                                                                      {"{plum-7}Orchard"},
		"CLÉ=plum-7-Orchard\nmy.app-key: fig-8-Meadow":                                           {one, two},
		"DB_PASSWORD=hunter2\nPIN_PASS=482913":                                                   {"hunter2", "482913"},
		"SERVICE_NAME=plum-7-Orchard":                                                            {one},
		`{"a": "plum-7-Orchard", "b":{"c":["fig-8-Meadow"]}}`:                                    {one, two},
		"{\n \"a\": \"plum\\u002d7-Orchard\",\n \"b\": [\n  \"fig-8-Meadow\"\n ]\n}":             {one, two},
		"db:\n  login: plum-7-Orchard\n  more:\n  - fig-8-Meadow":                                {one, two},
		"[env]\na = { b = \"plum-7-Orchard\" }\nc = <<EOT\nfig-8-Meadow\nEOT":                    {one, two},
		"key: |\n  a b\n  " + random + "\nb: c":                                                  {random},
		"https://me:plum-7-Orchard@example.com":                                                  {one},
		"DB=postgres://me:plum%2D7-Orchard@db.test/a":                                            {"plum%2D7-Orchard", one},
		"DB=redis://:plum-7-Orchard@db.test":                                                     {one},
		"DB=jdbc:postgresql://db.test/a?user=me&password=plum-7-Orchard&ssl=true":                {one},
		"DB=jdbc:sqlserver://db.test;user=me;password=plum-7-Orchard;a=b":                        {one},
		"DB=jdbc:oracle:thin:me/plum-7-Orchard@db.test:1521/a":                                   {one},
		"DB=Server=db.test;Password=plum-7-Orchard":                                              {one},
		"DSN=https://" + random + "@example.com/1":                                               {random},
		"RPC=https://example.com/v2/" + random:                                                   {random},
		"NEXT_PUBLIC_A=" + random:                                                                {random},
		"KEY=/" + random:                                                                         {"/" + random},
		`KEY="-----BEGIN PRIVATE KEY-----\nAAAAplumAAAA\nAAAAfigs==\n-----END PRIVATE KEY-----"`: {"AAAAplumAAAA", "AAAAfigs=="},
	} {
		got := valuesOf(InFile(".env", []byte(content)))
		for _, value := range want {
			if !slices.Contains(got, value) {
				t.Errorf("%q: no %q in %q", content, value, got)
			}
		}
	}
}

func TestKeyFiles(t *testing.T) {
	const certificate = "-----BEGIN CERTIFICATE-----\n" + random + "\n-----END CERTIFICATE-----\n"
	const key = "-----BEGIN EC PRIVATE KEY-----\nAAAAAAAAplumAAAAAAAA\nAAAAfigs==\n-----END EC PRIVATE KEY-----\n"
	for content, want := range map[string]string{
		"3f9a1c77d04be2658a0c91de7742bb10\n": "3f9a1c77d04be2658a0c91de7742bb10",
		"lunar ripple candy\n":               "lunar ripple candy",
		random + "==\n":                      random + "==",
		certificate + key:                    "AAAAAAAAplumAAAAAAAA",
		key:                                  "AAAAfigs==",
	} {
		if got := valuesOf(InFile("a.key", []byte(content))); !slices.Contains(got, want) || slices.Contains(got, "-----BEGIN EC PRIVATE KEY-----") {
			t.Errorf("%q: got %q", content, got)
		}
	}
	if got := InFile("a.pem", []byte(certificate)); got != nil {
		t.Errorf("a certificate has %v", got)
	}
}

func TestInFileAsPeopleSaveIt(t *testing.T) {
	const clean = "API_KEY=dummy-café\nDB_PASS='dummy-two'\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	inUTF16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		fixture.Must(t, err)
		return encoded
	}
	for form, content := range map[string]string{
		"BOM":                "\uFEFF" + clean,
		"CRLF":               windows,
		"no last newline":    strings.TrimSpace(clean),
		"UTF-16LE":           inUTF16(unicode.LittleEndian, windows),
		"UTF-16BE":           inUTF16(unicode.BigEndian, clean),
		"UTF-16, then UTF-8": inUTF16(unicode.LittleEndian, "PORT=80\r\n") + "\n" + clean,
	} {
		got := InFile(".env", []byte(content))
		if !slices.Contains(got, Secret{"API_KEY", "dummy-café", Certain}) || !slices.Contains(valuesOf(got), "dummy-two") {
			t.Errorf("%s: got %v", form, got)
		}
	}
	// Bytes that are not UTF-8 are printed as they are, so they must be masked as they are.
	if got := valuesOf(InFile(".env", []byte("\uFEFFAPI_KEY=dummy-caf\xe9"))); !slices.Contains(got, "dummy-caf\xe9") {
		t.Errorf("Latin-1: got %q", got)
	}
}

func TestInFileSpares(t *testing.T) {
	for _, line := range []string{
		"PORT=5432", "TIMEOUT=86400000", "BIND=127.0.0.1:8080", "NODE_ENV=development", "API_KEY=", "A_LONG_VARIABLE_NAME=", "DB_PASSWORD=postgres",
		"GIT_AUTHOR_NAME=Some Body", "DB_HOST=db-1.c9a2k7x1y2z3.eu-1.example.com", "DB_URL=postgres://me@db.test:5432/a",
		"TOKEN_URL=https://example.com/oauth/token", "REGISTRY=https://example.com:8443/@scope/name",
		"TLS_KEY=/etc/ssl/private/site.key", "TLS_KEY=./certs/site.key", "AUTH_PROVIDER=some-provider", "AWS_REGION=us-east-1",
		"API_KEY=${OTHER_KEY}", "API_KEY=$OTHER_KEY", "DB_URL=postgres://me:${DB_PASSWORD}@db.test", "export PATH=$PWD/bin:$PATH",
		`export API_KEY="$(pass show api)"`, "use flake", "API_KEY=your-api-key-here", "FROM=hello@example.com", "GIT_SHA=" + random, "# This file is not committed.", "[production]",
		`{"permissions": {"allow": ["Bash(npm test)"]}}`,
	} {
		if got := InFile(".envrc", []byte(line)); len(got) > 0 {
			t.Errorf("%q has %v", line, got)
		}
	}
}

func TestDoubt(t *testing.T) {
	for line, want := range map[string]Doubt{
		"SORT_KEY=created_at": UnlessUsed, "THEME=solarized": UnlessUsed,
		"DB_PASSWORD=minio123": UnlessTracked, "THING=plum-7-Orchard": UnlessTracked, "API_KEY=created_at": UnlessTracked,
		"DB_PW=plum-7-Orchard": Certain, "THING=" + random: Certain,
	} {
		if got := InFile(".env", []byte(line)); len(got) == 0 || got[0].Doubt != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestInVariable(t *testing.T) {
	const password = "plum-7-Orchard"
	for entry, want := range map[string][]string{
		"DATABASE_URL=postgres://app:" + password + "@db.test/app":  {password},
		"GOPROXY=https://a.test,https://me:" + password + "@b.test": {password},
		"JAVA_OPTS=-Xmx1g -Ddb.password=" + password:                {password},
		"NPM_TOKEN=" + password + "\n":                              {password},
		"THING=ghp" + "_" + random:                                  {"ghp" + "_" + random},
		"HEADERS=Authorization=Bearer " + password:                  {password},
		"THING=" + password:                                         nil,
		"SESSION=123e4567-e89b-12d3-a456-426614174000":              nil,
		"GOOGLE_CREDENTIALS=/home/me/key.json":                      nil,
		"LS_COLORS=*.key=01;31:*.pem=00":                            nil,
	} {
		name, value, _ := strings.Cut(entry, "=")
		if got := valuesOf(InVariable(name, value, false)); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", entry, got)
		}
	}
}

func matchesPatterns(name string) bool {
	matches, exceptions := NamePatterns()
	fits := func(pattern string) bool {
		ok, _ := path.Match(pattern, strings.ToUpper(name))
		return ok
	}
	return slices.ContainsFunc(matches, fits) && !slices.ContainsFunc(exceptions, fits)
}

func TestIsName(t *testing.T) {
	for name := range strings.FieldsSeq(`TOKEN TOKEN_2 GH_TOKEN_CI PGPASSWORD DB_PW MYSQL_PWD KEY API_KEY AWS_ACCESS_KEY_ID VAULT_SECRET_ID
		MNEMONIC apiKey --api-key X-Amz-Signature SLACK_WEBHOOK_URL NPM_AUTH AZURE_CREDS SECRET_KEY_BASE`) {
		if !IsName(name) || name == strings.ToUpper(name) && !matchesPatterns(name) {
			t.Error(name, "is not a secret's")
		}
	}
	for name := range strings.FieldsSeq(`PWD OLDPWD key MONKEY BYPASS MAX_TOKENS TOKEN_FILE TOKEN_LIMIT STRIPE_PUBLIC_KEY GIT_AUTHOR_NAME
		SSL_CERT_FILE TOKENIZERS_PARALLELISM XAUTHORITY AUTH_DRIVER --password-stdin`) {
		if IsName(name) || name == strings.ToUpper(name) && matchesPatterns(name) {
			t.Error(name, "is a secret's")
		}
	}
}

func FuzzInFile(f *testing.F) {
	f.Add("export A_KEY=\"dummy\\\"\none\", \"pwd\": 'x'\nkey: |\n  dummy-two\nU=a://b:dummy-three@c?pass=d\n- [a, {b: 'c'}]\n-----BEGIN\nx\\")
	f.Fuzz(func(t *testing.T, content string) {
		for _, s := range InFile(".env", []byte(content)) {
			if len(s.Value) < ShortestValue || !slices.Equal(MarkedNames(Marker(s.Name)), []string{s.Name}) {
				t.Errorf("got %v", s)
			}
		}
	})
}
