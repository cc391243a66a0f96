# A pushed tag vVERSION becomes a release. docs/install.md says what the repository must have set up.
name: release
on:
  push:
    tags: ["**"]
permissions: {}
defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    permissions:
      contents: read
    container:
      image: debian:12
      options: --privileged --init # the tests' mock machines need user namespaces and mounts
    env:
      CUWHY_REQUIRE_ALL: "1" # a test that lacks a program fails, and is not skipped
    steps:
      - name: Install git
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --system --add safe.directory '*'
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: |
          version=$(sed -n 's/^project(cuwhy VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error file=CMakeLists.txt::The tag is $GITHUB_REF_NAME, and this version needs v$version."
            exit 1
          fi
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/test
      - run: scripts/test windows
      - run: scripts/test packaging
      - run: scripts/test packaging -m full_release
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  try:
    needs: build
    strategy:
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2022]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: actions/setup-python@v5
        with:
          python-version: "3.8"
      - name: Use the wheel on the oldest Python
        run: |
          python -m pip install --no-index --only-binary :all: --find-links dist cuwhy
          test "$(cuwhy --version | tr -d '\r')" = "cuwhy ${GITHUB_REF_NAME#v}"
          python - << 'END'
          import cuwhy

          assert cuwhy.check().errors == []
          assert cuwhy.explain("CUDA driver version is insufficient for CUDA runtime version").errors
          END

  attach:
    needs: try
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Make the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check --strict SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* --verify-tag --title "cuwhy ${GITHUB_REF_NAME#v}" --generate-notes

  # Last, since a published wheel cannot be replaced.
  publish:
    needs: attach
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Take the wheels
        run: |
          mkdir wheels
          mv dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
