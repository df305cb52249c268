name: Build the downloads

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
            smoke: xvfb-run -a -s "-screen 0 1440x900x24" python -m tests.smoke dist/pcadesk/pcadesk
          - os: windows-latest
            smoke: python -m tests.smoke dist/windows/pcadesk/pcadesk.exe "dist/windows/pcadesk/PCA Desk.exe"
          - os: macos-latest
            smoke: python -m tests.smoke "dist/PCA Desk.app/Contents/MacOS/pcadesk"
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb libegl1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 \
            libxcb-keysyms1 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - run: python -m pip install --only-binary=:all: --no-binary=odfpy -c packaging/pins.txt -e ".[dev]"
      - run: python packaging/build.py
      - run: ${{ matrix.smoke }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist/pcadesk-*
