# Copy this to .github/workflows/ in a project that commits what its nttgen.toml lists.
name: nttgen
on: [push, pull_request]

jobs:
  kernels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install nttgen, kept as a submodule so that its version is pinned
        run: pip install ./tools/nttgen
      - name: The committed files are up to date
        run: nttgen build --check --junit reports/build.xml
      - name: They pass in the emulator, within the cycle budget
        run: nttgen verify generated/mlkem --max-cycles ntt=6000 --junit reports/verify.xml
      - name: They are proved
        run: nttgen prove generated/mlkem --junit reports/prove.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: nttgen-reports
          path: reports/
