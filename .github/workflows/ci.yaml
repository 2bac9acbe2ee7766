name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    name: Kubernetes ${{ matrix.kubernetes }}, Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - { kubernetes: '1.34', node: 20 }
          - { kubernetes: '1.29', node: 20 }
          - { kubernetes: '1.34', node: 24 }
    env:
      SAFE_DELETE_K8S: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/cache@v4
        with:
          path: ~/.cache/kubectl-safe-delete
          key: tools-${{ matrix.kubernetes }}-${{ hashFiles('test/support/binaries.js', 'test/support/tools.js') }}
      # The tests run Argo CD in a network namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
