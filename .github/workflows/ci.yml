name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.script }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        script:
          - .ci/run
          - tests/sanitise.sh address
          - tests/packages.sh
          - tests/cross.sh web
          - tests/cross.sh windows
          - tests/cross.sh arm
    steps:
      # Without git, the checkout would not be a repository.
      - run: apt-get update && apt-get install -y --no-install-recommends git ca-certificates bzip2
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/quell/tidy
          key: ${{ matrix.script }}-${{ github.sha }}
          restore-keys: ${{ matrix.script }}-
      - if: matrix.script == 'tests/cross.sh web'
        uses: mamba-org/setup-micromamba@v2
      - run: ${{ matrix.script }}

  image:
    name: Docker image, with CUDA
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: docker build -t quell .
      - run: docker run --rm quell info
