package gate

// Each list here is one string with spaces between its members, so that the
// tables cost nothing at start-up.

// A category is a set of tools and the keywords that earn it. In a keyword, a
// hyphen joins the words of a phrase.
type category struct{ name, keywords, tools string }

const (
	always        = "always"
	codeExecution = "code_execution"
	codeTools     = "execute_command execute_code analyze_code format_code"
)

var categories = []category{
	{"web_search", "search research find look-up google internet online web",
		"internet_search duckduckgo tavily_search exa_search search_web ydc_search searxng_search"},
	{"web_scraping", "scrape crawl extract-from-website get-from-url fetch-page",
		"scrape_page extract_links crawl extract_text crawl4ai crawl4ai_extract get_article"},
	{"file_operations", "read-file write-file save load open-file create-file",
		"read_file write_file list_files get_file_info copy_file move_file delete_file"},
	{codeExecution, "execute run-code python script command shell", codeTools},
	{"data_processing", "csv excel json yaml xml data spreadsheet",
		"read_csv write_csv analyze_csv read_json write_json read_excel write_excel read_yaml write_yaml read_xml"},
	{"research", "research paper arxiv wikipedia academic news",
		"search_arxiv get_arxiv_paper wiki_search wiki_summary get_news_sources get_trending_topics"},
	{"finance", "stock price market financial trading", "get_stock_price get_stock_info get_historical_data"},
	{"math", "calculate math equation compute statistics", "evaluate solve_equation convert_units calculate_statistics"},
	{"database", "database sql query mongodb vector", "query create_table load_data find_documents vector_search"},
	{always, "", "read_file write_file"},
}

// A tool runs code if one of these words comes before, or after, an underscore in its name.
const (
	codeWordsBefore = "execute exec shell sandbox"
	codeWordsAfter  = "shell repl exec"
)

// toolsets are PraisonAI's named bundles, by the category that earns them.
var toolsets = []struct{ category, names string }{
	{always, "safe"},
	{"web_search", "web"},
	{"web_scraping", "scraping"},
	{"file_operations", "files"},
	{"research", "research"},
	{codeExecution, "code system development coding"},
}

// irregularForms are the inflections that no suffix gives.
var irregularForms = []struct{ word, forms string }{
	{"run", "ran"}, {"find", "found"}, {"get", "got gotten"}, {"write", "wrote written"},
}

// The keys of an agent file, by what a loader does with them.
const (
	toolKeys   = "tools planning_tools"
	serverKeys = "mcp mcp_servers mcpservers"
	// These hand an agent a shell without naming a tool.
	grantKeys = "tools_run_on run_on cli_backend acp allow_code_execution code_execution"
	// These bring in a file that the gate does not see.
	includeKeys = "include includes"
	// These run no code themselves, but a reviewer should know of them.
	noticeKeys = "auto_approve approval autonomy skills callbacks"
	// What lies beneath these is the author's data, whatever its keys are called.
	dataKeys = "variables vars flags env output_json output_schema"

	// A step with one of these runs code.
	codeKeys = "run python script"
	// A step with one of these has something to do.
	workKeys = codeKeys + " action agent judge approve workflow include"
	// Beneath these, `action` is text for a model even in a job.
	promptKeys = "workflow agent judge approve"
	// These hold steps, each of which can be dropped alone.
	stepKeys = "steps step parallel then else"
	// These hold steps under labels of the author's choosing.
	branchKeys = "route branches"
	// These are parts of one step, and may hold others.
	controlKeys = "loop repeat if"

	agentKeys = "roles agents"
	// These name an agent, and those a task or a step.
	agentReferenceKeys = "agent agents feedback_to handoff handoffs manager_agent"
	taskReferenceKeys  = "context depends_on dependencies next_tasks"

	pathKeys = "output_file input_file from_csv from_file"
	// These are ordinary words, and paths only in a step.
	stepPathKeys    = "file cwd"
	writtenPathKeys = "output_file file"
)
