name: checks
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  metrics:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Show how the committed metrics changed
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          pipx install dvc
          dvc metrics diff "$BASE" HEAD --md --targets reports/*/metrics.json reports/*/validation.json >> "$GITHUB_STEP_SUMMARY"
