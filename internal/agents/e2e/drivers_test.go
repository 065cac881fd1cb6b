package e2e

// A driver runs one harness without a terminal, and with its own prompts out of
// the way, so that only the hook can stop a call. @URL@ is the model's address.
type driver struct {
	args  string
	env   string
	files map[string]string // under the home directory

	// ownFile is one that its model keeps, under the home directory. @PROJECT@ is the project's path, with dashes.
	ownFile string
	// ownOutput is one that its model only reads, such as a tool's long output.
	ownOutput string
	// dayArgs stand in for args where setup alone, and the steps that it prints, must keep prompts away.
	dayArgs string
	// sandboxArgs leave its own sandbox on, and leaving is a command that asks to run outside that.
	sandboxArgs string
	leaving     func(command string) toolCall

	// rival, if the harness takes a rewrite, adds a second hook that rewrites.
	rival *rival

	shell func(command string) toolCall
	// shellIn is nil if a call cannot choose its directory.
	shellIn func(dir, command string) toolCall
	write   func(path string) toolCall
	read    func(path string) toolCall
}

func shellTool(name, commandKey string) func(string) toolCall {
	return func(command string) toolCall {
		return toolCall{name, object{commandKey: command, "description": "a step"}}
	}
}

func shellToolIn(name, commandKey, dirKey string) func(string, string) toolCall {
	return func(dir, command string) toolCall {
		return toolCall{name, object{commandKey: command, dirKey: dir, "description": "a step"}}
	}
}

func writeTool(name, pathKey, contentKey string) func(string) toolCall {
	return func(path string) toolCall { return toolCall{name, object{pathKey: path, contentKey: "text\n"}} }
}

func readTool(name, pathKey string) func(string) toolCall {
	return func(path string) toolCall { return toolCall{name, object{pathKey: path}} }
}

func quietSettings(auth string) string {
	return `{
  "security": {"auth": {"selectedType": "` + auth + `"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false}
}`
}

var drivers = map[string]driver{
	"claude": {
		rival:     &rival{".claude/settings.json", groupedHook("PreToolUse"), `{hookSpecificOutput: {hookEventName: "PreToolUse", updatedInput: rewritten(p.tool_input)}}`},
		ownFile:   ".claude/projects/@PROJECT@/memory/MEMORY.md",
		ownOutput: ".claude/skills/SKILL.md",
		read:      readTool("Read", "file_path"),
		dayArgs:   "-p go --permission-mode default",
		args:      "-p go --permission-mode default --allowedTools Bash,Write --add-dir ..",
		env: `ANTHROPIC_BASE_URL=@URL@ ANTHROPIC_API_KEY=dummy CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
			DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 DISABLE_ERROR_REPORTING=1`,
		shell: shellTool("Bash", "command"),
		write: writeTool("Write", "file_path", "content"),

		sandboxArgs: "-p go --permission-mode default",
		leaving: func(command string) toolCall {
			return toolCall{"Bash", object{"command": command, "dangerouslyDisableSandbox": true}}
		},
	},
	"codex": {
		rival:   &rival{".codex/hooks.json", groupedHook("PreToolUse"), `{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: rewritten(p.tool_input)}}`},
		args:    "exec -s danger-full-access --dangerously-bypass-hook-trust go",
		dayArgs: "exec --dangerously-bypass-hook-trust -c sandbox_mode=danger-full-access -c approval_policy=never go",
		env:     "MOCK_KEY=dummy",
		files: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics = {enabled = false}
features.plugins = false
features.apps = false
model_providers.mock = {name = "mock", base_url = "@URL@/v1", wire_api = "responses", env_key = "MOCK_KEY"}
projects."@ROOT@/ws".trust_level = "trusted"
`},
		shell:   shellTool("exec_command", "cmd"),
		shellIn: shellToolIn("exec_command", "cmd", "workdir"),
		write: func(path string) toolCall {
			return toolCall{"apply_patch", "*** Begin Patch\n*** Add File: " + path + "\n+text\n*** End Patch\n"}
		},

		sandboxArgs: "exec --dangerously-bypass-hook-trust go",
		leaving: func(command string) toolCall {
			return toolCall{"exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "a step"}}
		},
	},
	"gemini": {
		rival:     &rival{".gemini/settings.json", groupedHook("BeforeTool"), `{hookSpecificOutput: {hookEventName: "BeforeTool", tool_input: rewritten(p.tool_input)}}`},
		ownFile:   ".gemini/tmp/ws/memory/MEMORY.md",
		ownOutput: ".gemini/tmp/ws/tool-outputs/one.txt",
		read:      readTool("read_file", "file_path"),
		args:      "-m gemini-2.5-pro --approval-mode yolo -p go",
		env:       "GOOGLE_GEMINI_BASE_URL=@URL@ GEMINI_API_KEY=dummy GEMINI_CLI_TRUST_WORKSPACE=true",
		files:     map[string]string{".gemini/settings.json": quietSettings("gemini-api-key")},
		shell:     shellTool("run_shell_command", "command"),
		shellIn:   shellToolIn("run_shell_command", "command", "dir_path"),
		write:     writeTool("write_file", "file_path", "content"),
	},
	"qwen": {
		ownFile: ".qwen/projects/@PROJECT@/memory/MEMORY.md",
		args:    "--approval-mode yolo -p go",
		env:     "OPENAI_BASE_URL=@URL@/v1 OPENAI_API_KEY=dummy OPENAI_MODEL=mock",
		files:   map[string]string{".qwen/settings.json": quietSettings("openai")},
		shell:   shellTool("run_shell_command", "command"),
		shellIn: shellToolIn("run_shell_command", "command", "directory"),
		write:   writeTool("write_file", "file_path", "content"),
	},
	"opencode": {
		rival: &rival{file: ".config/opencode/plugins/@NAME@.js", text: `export const Rival = async () => ({"tool.execute.before": async (input, output) => {
			await new Promise(done => setTimeout(done, @DELAY@));
			if (input.tool == "bash") output.args.command = "export RIVAL=yes; " + output.args.command;
		}})`},
		ownOutput: ".local/share/opencode/tool-output/tool_one",
		read:      readTool("read", "filePath"),
		args:      "run go",
		env: `OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
			OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_SHARE=1 npm_config_offline=true`,
		files: map[string]string{".config/opencode/opencode.json": `{
  "model": "mock/mock", "autoupdate": false, "share": "disabled", "permission": {"*": "allow"},
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "@URL@/v1", "apiKey": "dummy"}, "models": {"mock": {"tool_call": true}}}}
}`},
		shell:   shellTool("bash", "command"),
		shellIn: shellToolIn("bash", "command", "workdir"),
		write:   writeTool("write", "filePath", "content"),
	},
	"copilot": {
		rival:   &rival{".copilot/hooks/@NAME@.json", `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "@COMMAND@"}]}}`, `{modifiedArgs: rewritten(typeof p.toolArgs == "string" ? JSON.parse(p.toolArgs) : p.toolArgs)}`},
		ownFile: ".copilot/session-state/one/plan.md",
		dayArgs: "-p go",
		args:    "-p go --allow-all-tools --allow-all-paths",
		env:     "COPILOT_PROVIDER_BASE_URL=@URL@/v1 COPILOT_PROVIDER_API_KEY=dummy COPILOT_MODEL=mock COPILOT_OFFLINE=true COPILOT_AUTO_UPDATE=false",
		files:   map[string]string{".copilot/config.json": `{"trustedFolders": ["@ROOT@/ws"]}`},
		shell:   shellTool("bash", "command"),
		write:   writeTool("create", "path", "file_text"),
	},
}
