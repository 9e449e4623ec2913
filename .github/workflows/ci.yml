name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/hermes-course/*.gguf
          key: model-${{ hashFiles('hermes_course/models/catalog.py', 'hermes_course/models/convert.py') }}
      - run: bash .ci/run
