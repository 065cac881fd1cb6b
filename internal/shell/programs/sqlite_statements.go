package programs

import "strings"

const whyComputedSQLFile = "is SQL that computes a file name"

// sqlStatements finds the statements and functions that open a file or run code.
func (c *cursor) sqlStatements() {
	inVacuum := false
	name := ""
	for token := c.sqlToken(); token != ""; token = c.sqlToken() {
		previous := name
		name = strings.ToLower(strings.Trim(token, "\"`[]"))
		switch {
		case name == "csv" && previous != "using": // INSERT INTO csv(a) names a table
		case name == "attach": // ATTACH 'file' AS other
			c.sqlFile(Write)
		case inVacuum && name == "into": // VACUUM main INTO 'file'
			c.sqlFile(Write)
		case inVacuum:
			inVacuum = name != ";"
		case name == "vacuum":
			inVacuum = true
		case HasField("readfile fsdir zipfile csv", name) && c.sqlCallFollows():
			c.sqlFile(Read)
		case name == "writefile" && c.sqlCallFollows():
			c.sqlFile(Write)
		case HasField("load_extension edit", name) && c.sqlCallFollows():
			c.giveUp(UnknownCode, "is SQL that loads or starts other code")
		case HasField("fsdir zipfile temp_store_directory", name): // FROM fsdir WHERE path = '/'
			c.giveUp(UnknownPath, whyComputedSQLFile)
		}
	}
}

// sqlCallFollows reports whether the next token is an opening parenthesis.
func (c *cursor) sqlCallFollows() bool {
	ahead := *c
	return ahead.sqlToken() == "("
}

// sqlToken consumes one token, and any white space and comments before it. It
// returns "" at the end.
func (c *cursor) sqlToken() string {
	for c.rest != "" {
		switch {
		case c.take("--"):
			c.until("\n")
		case c.take("/*"):
			c.skipPast("*/")
		case c.rest[0] <= ' ':
			c.advance(1)
		default:
			start := c.rest
			c.skipSQLToken()
			return c.since(start)
		}
	}
	return ""
}

func (c *cursor) skipSQLToken() {
	switch char := c.nextByte(); {
	case char == '[':
		c.skipPast("]")
	case isOneOf(char, "'\"`"):
		c.skipPast(string(char))
	case isWordByte(char):
		for c.rest != "" && isWordByte(c.rest[0]) {
			c.advance(1)
		}
	}
}

// skipPast consumes up to and including closer, or everything if it is missing.
func (c *cursor) skipPast(closer string) { _, c.rest, _ = strings.Cut(c.rest, closer) }

// sqlFile takes the string literal that comes next as a file name.
func (c *cursor) sqlFile(role Role) {
	literal := c.sqlToken()
	for literal == "(" || strings.EqualFold(literal, "database") { // readfile('f'), ATTACH DATABASE 'f'
		literal = c.sqlToken()
	}
	next := c.sqlToken()
	isString := literal != "" && isOneOf(literal[0], `'"`)
	standsAlone := next == "" || HasField("as ; , )", strings.ToLower(next)) // not 'a' || 'b'
	name := trimSQLQuotes(literal)
	switch {
	case !isString || !standsAlone:
		c.giveUp(UnknownPath, whyComputedSQLFile)
	case role == Write:
		c.uses = append(c.uses, database(c.word.With(name))...)
	default:
		c.emit(role, name)
	}
}
