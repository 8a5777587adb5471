# Builds the downloads that docs/install.md lists. Pushing the tag vVERSION puts them in a draft release.
# Started by hand, it only keeps them as the run's artifacts.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  version:
    runs-on: ubuntu-24.04
    outputs:
      version: ${{ steps.read.outputs.version }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: read
        name: Read the version
        run: |
          version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml)
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says $version. Make them agree."
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"

  command:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own kind of machine, so that it can be run there.
        include:
          # Debian 12's C library is older than the runner's, so the binary starts on more systems.
          - { platform: linux-x86_64, runner: ubuntu-24.04, container: "rust:1.95.0-bookworm" }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm, container: "rust:1.95.0-bookworm" }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          - platform: windows-x86_64
            runner: windows-2025
            # So that it needs no Visual C++ runtime.
            rustflags: -C target-feature=+crt-static
    name: command (${{ matrix.platform }})
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      NAME: indexwatch-${{ needs.version.outputs.version }}-${{ matrix.platform }}
    steps:
      # The dashboard's files are compiled in, and should be the same on every platform.
      - name: Keep line endings
        if: runner.os == 'Windows'
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Build
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          cargo build --release --locked --package indexwatch --bin indexwatch
        env:
          RUSTFLAGS: ${{ matrix.rustflags }}
          # The Windows runner has no assembler for the cryptography library.
          AWS_LC_SYS_PREBUILT_NASM: "1"

      - name: Play the demo
        run: target/release/indexwatch demo --no-serve

      - name: Pack
        run: |
          mkdir dist "$NAME"
          cp LICENSE shared/web/assets/htmx.LICENSE "$NAME"
          if [[ $RUNNER_OS == Windows ]]; then
            cp target/release/indexwatch.exe "$NAME"
            7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/indexwatch "$NAME"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi

      - uses: actions/upload-artifact@v6
        with:
          name: command-${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  functions:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        include:
          - { architecture: x86_64, runner: ubuntu-24.04 }
          - { architecture: arm64, runner: ubuntu-24.04-arm, option: --arm64 }
    name: functions (${{ matrix.architecture }})
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      OPTION: ${{ matrix.option }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # Zig 0.16's archiver is reported to break the build of the cryptography library.
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          python3 -m venv "$RUNNER_TEMP/tools"
          "$RUNNER_TEMP/tools/bin/pip" install cargo-lambda==1.9.2 ziglang==0.15.2
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"

      - name: Build and pack
        run: infra/deploy --pack dist ${OPTION:+"$OPTION"}

      - name: See that the archive is accepted
        run: infra/deploy --build-only --archive dist/*.tar.gz ${OPTION:+"$OPTION"}

      - uses: actions/upload-artifact@v6
        with:
          name: functions-${{ matrix.architecture }}
          path: dist
          if-no-files-found: error

  image:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Start the container, and use its token
        run: |
          docker compose up --build --wait
          test "$(docker compose exec -T indexwatch id -u)" = 10001
          token=$(docker compose exec -T indexwatch cat /data/admin-token)
          curl --fail --silent --show-error --header "Authorization: Bearer $token" http://127.0.0.1:8080/v1/sites

      - if: failure()
        run: docker compose logs

  release:
    if: github.event_name == 'push'
    needs: [command, functions, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: "{command,functions}-*"
          path: dist
          merge-multiple: true

      - name: Make a draft release
        working-directory: dist
        run: |
          sha256sum indexwatch-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes indexwatch-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
