name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, os: ubuntu-24.04 }
          - { platform: linux-x64-musl, os: ubuntu-24.04 }
          - { platform: linux-arm64, os: ubuntu-24.04 }
          - { platform: linux-arm64-musl, os: ubuntu-24.04 }
          - { platform: darwin-x64, os: macos-15 }
          - { platform: darwin-arm64, os: macos-15 }
          - { platform: win32-x64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts
      - run: node scripts/build-release.mjs ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: .cache/binaries/${{ matrix.platform }}
          # The folder is below a hidden one.
          include-hidden-files: true
          if-no-files-found: error

  package:
    needs: binaries
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v8
        with:
          pattern: "*-*"
          path: .cache/binaries
      - run: node scripts/release.mjs --built
      - uses: actions/upload-artifact@v7
        with:
          name: package
          path: isomatrix-*.tgz
          if-no-files-found: error

  install:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/download-artifact@v8
        with:
          name: package
      - run: npm init --yes && npm install --ignore-scripts ./isomatrix-*.tgz
      - run: npx isomatrix run --reference --backend native,js --mode serial,threads,fork,spawn --no-skips
