package audit

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shellguard/shellguard/internal/base/fixture"
)

// Token-shaped strings are put together here, so that no scanner takes this file for a leak.
var (
	githubToken = "ghp" + "_" + strings.Repeat("a1B2", 9)
	awsKeyID    = "AKIA" + strings.Repeat("Q7", 8)
	webToken    = "eyJ" + "hbGciOiJub25lIn0.e30.c2lnbmVk"
	randomToken = strings.Repeat("x7Kq9Zm2Pw", 4)
	pemLabel    = "RSA PRIVATE" + " KEY-----"
)

// In each case the secrets are between « and ».
var redactions = []string{
	`API_KEY=«hunter2» make deploy`,
	`export DB_PASSWORD='«two words»'; ls`,
	`PGPASSWORD="«p&ss;w\"d»" psql`,
	`MYSQL_PWD=«abc» KEY=«def» TOKEN_2=«ghi» ./run`,
	`TOKEN=$'«abc»' PASS=«true1» curl 'localhost/?X-Amz-Signature=«abc»'`,
	`TOKEN="«never closed»`,
	`tool --password «hunter2» --api-key=«abc» --token '«a b»' file`,
	`curl -H "Authorization: Bearer «abc.def»" -H 'X-Api-Key: «k»' localhost`,
	`curl -H 'Authorization: Basic «dTpw==»' localhost`,
	`curl -H 'Cookie: «a=1; b=2»' localhost; ls`,
	`curl -d '{"password": "«hunter2»", "user": "me"}' localhost`,
	`curl -d "{\"apiKey\":\"«hunter2»\"}" localhost`,
	`curl 'localhost/?access_token=«abc»&page=2'`,
	`curl -u me:«hunter2» localhost; curl --user='me:«a b»' localhost`,
	`git clone https://me:«p@ss»@example.com/repo`,
	`DATABASE_URL=postgres://app:«hunter2»@db:5432/app ./serve`,
	`mysql -u root -p«hunter2» db; mkdir -p dir`,
	`sshpass -p «hunter2» ssh -p 22 host`,
	`aws configure set aws_secret_access_key «abc/def»`,
	`python -c 'os.environ["SECRET"] = "«abc»"'`,
	"cat > c.yaml <<'E'\npassword: «hunter2»\nport: 1\nE",
	"echo «" + githubToken + "» «" + awsKeyID + "» «" + webToken + "» «" + randomToken + "»",
	"git clone https://«" + githubToken + "»@example.com/repo",
	"echo '-----BEGIN " + pemLabel + "«\nMIIB\nabc=\n»-----END " + pemLabel + "' > k",
	`PASSWORD="«hunter two & three»" TOKEN='«a; b | c»' make && ls`,
	`curl -d '{"password": "«a & b»"}' -d "{\"token\":\"«c; d»\"}" localhost`,
	"git clone https://«" + strings.Repeat("3f78", 10) + "»@example.com/a https://«" + strings.Repeat("3f78", 10) + ":x-oauth-basic»@example.com/b",
	`sort --key=2 f | tool --key=«x» --key «y» --key-file=z`,

	// Near misses.
	`git clone https://a-rather-long-user-name@example.com/a https://me2@example.com/b`,
	`grep -r password src; grep API_KEY .env; echo token`,
	`TOKEN= make; TOKEN=$OTHER make; TOKEN="${OTHER}" make`,
	`curl -H "Authorization: Bearer $TOKEN" -u "me:$PASS" https://me:$PASS@example.com`,
	`llm --max-tokens 100 --tokenizer=bpe; sort --key=2 f; MONKEY=1 BYPASS=1 PWD=/ x`,
	`docker login --password-stdin host; mysql -p -h db; tool --token --verbose`,
	`docker run -u 1000:1000 -p 80:80 image; date -u +%H:%M; git push -u origin main`,
	`git show 3f786850e387550fdab836ed7e6dc881de23001b 123e4567-e89b-12d3-a456-426614174000`,
	`go test -run TestParseHTTP2RequestWithManyHeadersAndBody npm_config_registry_of_mine`,
	`curl http://localhost:8080/a@b ssh://git@example.com:22/x`,
	`python -c 'Field(primary_key=True, null=False); print("PASS: signature: ok")'`,
	`[[ $token == x ]]; rg 'Token::new'`,
	"echo '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----'",

	// What may run stays in sight.
	`TOKEN=$(rm -rf a) SECRET="x$(rm -rf b)" PASSWORD=` + "`rm -rf c`",
	`grep "TOKEN=" a; rm -rf b; echo "c"`,
	`echo "TOKEN="«x»; rm -rf b; echo "c"`,
	`echo TOKEN=«\"x»; rm -rf b; echo \"`,
	`sh -c 'echo "TOKEN="«x»; rm -rf b; echo "c"'`,
	`TOKEN=«x»;rm -rf a`,
	`echo 'TOKEN="'; rm -rf a; echo '"'`,
	"echo '-----BEGIN " + pemLabel + "'; rm -rf a",
}

// markedForms returns the cases above, and those of testdata/forms.txt.
func markedForms(t testing.TB) []string {
	content, err := os.ReadFile("testdata/forms.txt")
	fixture.Must(t, err)
	forms := slices.Clone(redactions)
	for line := range strings.SplitSeq(string(content), "\n") {
		if line != "" && line[0] != '#' {
			forms = append(forms, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return forms
}

func TestRedact(t *testing.T) {
	for _, marked := range markedForms(t) {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), ""
		for part := range strings.SplitSeq(marked, "«") {
			if _, after, ok := strings.Cut(part, "»"); ok {
				part = redacted + after
			}
			want += part
		}
		if got := Redact(text); got != want {
			t.Errorf("Redact(%q)\n got %q\nwant %q", text, got, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	for _, text := range markedForms(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if args := strings.Split(text, " "); len(RedactArguments(args)) != len(args) {
			t.Errorf("%q lost an argument", text)
		}
		if got := Redact(text + "\n; " + githubToken); strings.HasSuffix(got, githubToken) {
			t.Errorf("after %q, a token was missed: %q", text, got)
		}
	})
}
