# Copy to .github/workflows/, and replace OWNER and the build step. Settings come from pyproject.toml or setup.cfg.
name: linkage

on:
  push:
  pull_request:

jobs:
  linkdiag:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # only for the upload to code scanning
    steps:
      - uses: actions/checkout@v4

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # By URL, never by name: linkdiag is not on PyPI. From a checkout, `pip install ./linkdiag` does the same.
      - name: Install linkdiag
        run: python -m pip install "git+https://github.com/OWNER/linkdiag.git"

      - name: Build
        run: make dist/toolchain.tar.gz

      - name: Check the package
        run: linkdiag check dist/toolchain.tar.gz --format github

      # Status 1 has already failed the step above. Status 2 means that there is no report.
      - name: Write SARIF
        id: sarif
        if: ${{ !cancelled() }}
        run: linkdiag check dist/toolchain.tar.gz --format sarif -o linkdiag.sarif || test $? -eq 1

      - name: Upload to code scanning
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: linkdiag.sarif
          category: linkdiag
