name: Package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, since the app runs only on a glibc at least as new as the one that it was built with.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Install what Qt loads
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          xargs sudo apt-get install --yes --no-install-recommends < packaging/linux/build-packages.txt
      - run: python -m pip install -e ".[package]"
      - name: Build and self-test
        run: python packaging/build.py
      - name: Self-test on the real screen
        if: runner.os != 'Linux'
        shell: bash
        env:
          QT_QPA_PLATFORM: ${{ runner.os == 'Windows' && 'windows' || 'cocoa' }}
          PROGRAM: ${{ runner.os == 'Windows' && 'dist/gpstudio/gpstudio.exe' || 'dist/GP Studio.app/Contents/MacOS/gpstudio' }}
        run: |
          "$PROGRAM" self-test
      - uses: actions/upload-artifact@v4
        with:
          name: gpstudio-${{ runner.os }}
          path: |
            dist/*.deb
            dist/*.tar.xz
            dist/*.zip
            dist/*.dmg
          compression-level: 0
          if-no-files-found: error
