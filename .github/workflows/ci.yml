# This workflow passes actionlint, but has not run yet.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: Linux, ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    container:
      image: swift:6.3-bookworm
      # The tests make network namespaces, and need something to reap the processes that they kill.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 curl
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  traits:
    name: All traits
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: swift:6.3-bookworm
    steps:
      - uses: actions/checkout@v5
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 curl
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Build with every trait, and test the adapters
        shell: bash
        run: |
          libraries=$(scripts/setup-http3)/libraries/lib
          PKG_CONFIG_PATH=$libraries/pkgconfig scripts/test --enable-all-traits \
            -Xlinker --allow-shlib-undefined -Xlinker -rpath -Xlinker "$libraries" \
            --filter 'Ferry(HTTPTypes|Logging|OpenAPI|SwiftMetrics|Tracing)Tests'

  macos:
    name: macOS
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: maxim-lobanov/setup-xcode@v1
        with:
          xcode-version: latest-stable
      # The tests' servers are for Linux, so this builds the products that a Mac can use.
      - run: |
          for target in Ferry FerryJSON FerryXML FerryPropertyList FerryResources FerryPushPayloads \
            FerryTesting FerryURLSession FerryBackgroundURLSession ChatCaveKit; do
            swift build --target "$target" -Xswiftc -warnings-as-errors
          done
