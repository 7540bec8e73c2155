site_name: scrimmage
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/

theme:
  name: material
  font: false
  features: [navigation.footer, content.code.copy]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc:
      permalink: true
  - pymdownx.highlight
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            docstring_section_style: list
            # mkdocstrings cannot see the arguments of a msgspec Struct or a NamedTuple.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            line_length: 88

nav:
  - Home: index.md
  - Starting:
      - Tutorial: start/tutorial.md
      - A whole application: examples/bookshop/README.md
      - Coming from another library: start/coming-from.md
  - Agents:
      - agents/agents.md
      - agents/tools.md
      - agents/models.md
      - agents/replies.md
      - agents/check.md
      - agents/code-agents.md
      - agents/managed-agents.md
      - agents/memory.md
      - agents/toolkit.md
      - agents/bring-your-own.md
  - Teams:
      - teams/architectures.md
      - teams/fairness.md
      - teams/switchboard.md
      - teams/hub.md
  - Comparing:
      - comparing/compare.md
      - comparing/task-files.md
      - comparing/logs.md
      - comparing/log-formats.md
      - comparing/checks.md
      - comparing/floor.md
      - comparing/verdict.md
      - comparing/search.md
      - comparing/gate.md
      - comparing/forecast.md
      - comparing/results.md
      - comparing/viewer.md
      - comparing/judges.md
  - Suites:
      - suites/suites.md
      - suites/tau-bench.md
      - suites/tau2-bench.md
      - suites/multiagentbench.md
      - suites/mab-database.md
      - suites/mab-minecraft.md
      - suites/mab-werewolf.md
      - suites/commons.md
  - Finding out why:
      - failures/why.md
      - failures/improve.md
      - failures/coordination.md
      - failures/what-if.md
      - failures/calibrate.md
  - Shipping:
      - shipping/winner.md
      - shipping/serve.md
      - shipping/context.md
      - shipping/guards.md
      - shipping/conversations.md
      - shipping/tracing.md
  - extending.md
  - Reference:
      - Terms, modules and commands: reference.md
      - scrimmage: api/scrimmage.md
      - scrimmage.events: api/events.md
      - scrimmage.teams: api/teams.md
      - scrimmage.teams.base: api/teams-base.md
      - scrimmage.toolkit: api/toolkit.md
  - The project:
      - project/measurements.md
      - project/upgrading.md
      - project/contributing.md
