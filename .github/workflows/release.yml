# Builds, tests and uploads the binaries. A tag such as v0.1.0 also gets a draft release that holds them.
#
# This workflow has not been run yet: it has only been checked with actionlint.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the glibc that it was built with, so this is an old one.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          # Without this flag, the binary would need the Visual C++ runtime installed.
          - { os: windows-latest, target: x86_64-pc-windows-msvc, flags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      RUSTFLAGS: ${{ matrix.flags }}
      NAME: xmlstep-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked
      - run: cargo build --locked --release
      - name: Pack
        run: |
          mkdir "$NAME" dist
          cp -r LICENSE README.md docs assets/fonts/*-LICENSE.txt "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/xmlstep.exe "$NAME"
            7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/xmlstep "$NAME"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist/*

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum xmlstep-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes xmlstep-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
