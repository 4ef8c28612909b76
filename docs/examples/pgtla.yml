# A workflow for GitHub Actions. Copy it to .github/workflows/, and delete the jobs that you do not need.
#
# Set the repository variable PGTLA_SOURCE to what pip should install: git+URL@COMMIT, or the path of a wheel.

name: pgtla

on:
  push:
  pull_request:
  schedule:
    - cron: "17 2 * * *"

permissions:
  contents: read

env:
  PGTLA_SOURCE: ${{ vars.PGTLA_SOURCE }}

jobs:
  # Does the design in design.toml keep every guarantee?
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$PGTLA_SOURCE"
      # Results are found by their content, so an old cache is safe. A new key makes each run save its own.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/pgtla/results
          key: pgtla-review-${{ github.run_id }}
          restore-keys: pgtla-review-
      - run: pgtla review apply --design design.toml --html review.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: review
          path: review.html

  # Is what your build did a behaviour of the spec?
  traces:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$PGTLA_SOURCE"
      - name: Build and test your server, which leaves publisher.log and subscriber.log
        run: ./run-my-tests
      - run: >-
          pgtla validate --merge publisher.log subscriber.log
          --require-end --html trace.html --junit trace.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: traces
          path: |
            trace.html
            trace.xml
            *.log

  # Does every model give its expected verdict? This is for a repository that changes the specs.
  models:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      PGTLA_ROOT: ${{ github.workspace }} # it has specs/ and models/; without this line, pgtla checks its own
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$PGTLA_SOURCE"
      - uses: actions/cache@v5
        with:
          path: ~/.cache/pgtla/results
          key: pgtla-models-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: pgtla-models-${{ matrix.shard }}-
      - run: pgtla check --tier full --shard "$SHARD" --html models.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: models-${{ matrix.shard }}
          path: models.html

  # Each night: does your build have a bug that is not known? Every system takes its turn, and
  # failover from version 17. If your patch touches only some, name them: pgtla hunt apply tablesync
  hunt:
    if: ${{ github.event_name == 'schedule' }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install "$PGTLA_SOURCE"
      - name: Build your server, with assertions and contrib, and install it into ~/pg
        run: ./build-my-server
      - run: >-
          pgtla hunt --pg-bin "$HOME/pg/bin" --minutes 45
          --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD" --allow-known --out found
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: hunt-${{ matrix.shard }}
          path: found
