name: Test other versions

on:
  schedule:
    - cron: '17 4 * * 1'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        name: [redis-8, valkey-9, n8n-oldest, n8n-newest]
    runs-on: ubuntu-24.04
    # Redis 8 and Valkey 9 come from Debian sid, which takes Debian's apt and keyring.
    container:
      image: node:24-bookworm
      options: --init
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: npm run test:versions -- ${{ matrix.name }} --ci
