name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    name: The tag names the version
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml

  tests:
    needs: version
    uses: ./.github/workflows/tests.yml

  sanitizers:
    needs: version
    uses: ./.github/workflows/sanitizers.yml

  wheels:
    needs: version
    uses: ./.github/workflows/wheels.yml

  publish:
    needs: [tests, sanitizers, wheels]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write  # Trusted publishing, so that no token is stored.
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
      - run: gh release create "$GITHUB_REF_NAME" dist/*.whl dist/*.tar.gz --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
