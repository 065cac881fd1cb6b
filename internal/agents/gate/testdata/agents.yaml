# yaml-language-server: $schema=agents.schema.json
run_on: docker
topic: Sleep and memory # from the café's form

x-common: &common
  llm: small
  tools: &kit # what everyone gets
    - wiki_search
    - execute_command

roles:
  # Reads the literature.
  reader:
    <<: *common
    goal: 'Find five studies'
    backstory: |
      Has read it all.

      Twice.

  writer:
    goal: Write it up
    tools: *kit
  fixer:
    tools: # nothing will be left
      - python_repl
dependencies: []

# The end.
