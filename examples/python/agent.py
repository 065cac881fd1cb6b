#!/usr/bin/env python3
"""A guarded shell tool for an agent of your own.

Each argument stands for a command from the model. Try it in a project:

    python3 agent.py 'echo hello > greeting.txt' 'sudo ls'
"""

import json
import subprocess
import sys
import uuid
from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    """Something that the sandbox kept a running command from."""

    kind: str
    subject: str
    grant: str  # the command with which the user can allow it, or ""


@dataclass(frozen=True)
class Result:
    """What came of one command."""

    exit_code: int  # the command's own, or 126 if it was not run, or 124 after a timeout
    output: str
    reasons: list[str]  # why it was not run
    refusals: list[Refusal]
    checkpoint: int | None  # its number for `shellguard undo`, if it changed anything
    changed: list[str]
    notices: list[str]

    def for_model(self) -> str:
        """Returns the tool's answer. The output already explains each refusal."""
        return "\n".join([*self.reasons, *self.output.splitlines(), f"exit code {self.exit_code}"])

    def for_user(self) -> list[str]:
        """Returns what the person should know."""
        lines = list(self.notices)
        for refusal in self.refusals:
            cure = f"; to allow it: {refusal.grant}" if refusal.grant else ""
            lines.append(f"refused {refusal.kind} {refusal.subject}{cure}")
        if self.checkpoint is not None:
            lines.append(f"changed {', '.join(self.changed)}; to take it back: shellguard undo {self.checkpoint}")
        return lines


def shell(command: str, session: str) -> Result:
    """Runs a command under the guard. Raises RuntimeError if shellguard itself fails."""
    # The command goes on stdin, where no text can be taken for a flag.
    done = subprocess.run(
        ["shellguard", "run", "--preset", "sandboxed", "--session", session, "--timeout", "2m", "--json", "-"],
        input=command, capture_output=True, encoding="utf-8", check=False,
    )
    if not done.stdout:
        raise RuntimeError(done.stderr.strip())
    result = json.loads(done.stdout)
    checkpoint = result.get("checkpoint", {})
    stops = result["findings"] if result["exit_code"] == 126 else []
    return Result(
        exit_code=result["exit_code"],
        output=result["stdout"] + result["stderr"],
        reasons=[f"{finding['message']}. {finding['hint']}" for finding in stops],
        refusals=[Refusal(r["kind"], r["subject"], r["grant"]) for r in result["refusals"]],
        checkpoint=checkpoint.get("number"),
        changed=checkpoint.get("changed", []),
        notices=result.get("notices", []),
    )


def main(commands: list[str]) -> int:
    """Runs the commands as one conversation, and returns the last one's exit code."""
    session = str(uuid.uuid4())
    exit_code = 0
    for command in commands:
        result = shell(command, session)
        print(result.for_model(), flush=True)
        for line in result.for_user():
            # The agent chose these names, so a control character must not reach the terminal.
            print("user:", json.dumps(line, ensure_ascii=False), file=sys.stderr)
        exit_code = result.exit_code
    return exit_code


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
