name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  STARFOLD_WERROR: "ON"

jobs:
  suite:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: .ci/run

  check:
    name: ${{ matrix.name }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Wheel, oldest dependencies and a CPU without AVX
            packages: qemu-user
            run: ./dev wheel && ./dev check oldest && ./dev check old_cpu
          - name: Source archive, with Clang and Eigen 5, at every level
            packages: clang
            run: |
              conda create --yes --prefix "$RUNNER_TEMP/eigen" --override-channels -c conda-forge 'eigen>=5'
              CXX=clang++ Eigen3_ROOT="$RUNNER_TEMP/eigen" STARFOLD_SIMD=all ./dev check sdist
          - name: Install from git
            run: ./dev check git
          - name: Cross-compiled for Arm
            packages: qemu-user g++-aarch64-linux-gnu
            run: ./dev check arm
          - name: add_subdirectory
            run: ./dev check subdirectory
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # pip clones this clone.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: matrix.packages
        run: sudo apt-get update && sudo apt-get install --yes ${{ matrix.packages }}
      - run: ${{ matrix.run }}
