// shellguard plugin, format 1
// `shellguard install opencode` writes this file, and `shellguard uninstall opencode` removes it.
// @ts-check
import { spawn } from "node:child_process";

/** @type {string[]} */
const COMMAND = [];
const TIMEOUT_MS = 30000;

/**
 * Runs the hook and returns what it printed. Any failure rejects, which blocks the call.
 * @param {string} payload
 * @returns {Promise<string>}
 */
function runHook(payload) {
  return new Promise((resolve, reject) => {
    const child = spawn(COMMAND[0], COMMAND.slice(1));
    const printed = { stdout: "", stderr: "" };
    /** @param {string} why */
    const fail = (why) => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      reject(new Error(`shellguard: the hook failed, so the call is refused: ${why}`));
    };
    const timer = setTimeout(() => fail("it timed out"), TIMEOUT_MS);
    child.on("error", (error) => fail(error.message));
    child.on("close", (status, signal) => {
      if (status !== 0) return fail(printed.stderr.trim() || `it ended with ${signal ?? status}`);
      clearTimeout(timer);
      resolve(printed.stdout);
    });
    child.stdout.setEncoding("utf8").on("data", (text) => (printed.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (printed.stderr += text));
    child.stdin.on("error", () => {}); // the hook stops reading a payload that is too large, and says so
    child.stdin.end(payload);
  });
}

/** @param {{directory: string, worktree: string, client: any}} context */
export const Shellguard = async ({ directory, worktree, client }) => ({
  /**
   * @param {{tool: string, sessionID: string, callID: string}} input
   * @param {{args: Record<string, unknown>}} output
   */
  "tool.execute.before": async (input, output) => {
    const text = await runHook(JSON.stringify({ ctx: { directory, worktree }, input, output }));
    if (text === "") return;
    /** @type {{reason?: string, args?: Record<string, unknown>}} */
    const answer = JSON.parse(text);
    if (!answer.args) throw new Error(answer.reason ?? text);
    Object.assign(output.args, answer.args); // OpenCode holds on to this very object
  },
  /**
   * @param {{tool: string, sessionID: string, callID: string, args?: {command?: unknown}}} input
   * @param {{output: string}} result
   */
  "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
    const input = { tool, sessionID, callID };
    const output = args?.command ? { args: { command: args.command } } : {};
    const payload = { event: "tool.execute.after", ctx: { directory, worktree }, input, output };
    try {
      const { notice } = JSON.parse((await runHook(JSON.stringify(payload))) || "{}");
      if (!notice) return;
      result.output += `\n${notice}`;
      await client.tui.showToast({ body: { message: notice, variant: "warning" } });
    } catch {} // there is nothing left to block
  },
});
