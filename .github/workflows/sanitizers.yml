name: Sanitizers

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  sanitize:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        kind: [address, thread]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The sanitizers' fixed memory layout does not fit in the runner's wider random addresses.
      - run: sudo sysctl vm.mmap_rnd_bits=28
      - run: ./dev sanitize ${{ matrix.kind }}
