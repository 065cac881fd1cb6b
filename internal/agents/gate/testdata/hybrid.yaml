type: hybrid
name: digest
flags:
  quick: {description: Skip the review}
actions:
  tidy:
    script: import shutil
  draft:
    agent:
      role: Writer
      tools: [write_file, shell_tool]
mcp:
  servers:
    files: {command: serve-files, args: [.]}
steps:
  # Not earned.
  - name: fetch
    run: curl example.com

  # Earned.
  - name: gather
    parallel:
      - action: tidy
      - action: draft # an agent, so it stays

  - name: review
    workflow:
      agent: editor
      action: >
        Check the draft
        for mistakes.
    context: [fetch, gather]
    if: "{{ not flags.quick }}"
