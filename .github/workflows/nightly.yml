name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seed:
        description: The seed of an earlier run to repeat. Leave it empty for a fresh one.
      backend:
        description: Only these backends, such as native,js.
      budget:
        description: How long each shard may run.
        default: 5h

permissions:
  contents: read

jobs:
  seed:
    runs-on: ubuntu-24.04
    outputs:
      seed: ${{ steps.pick.outputs.seed }}
    steps:
      - id: pick
        env:
          SEED: ${{ inputs.seed }}
        run: echo "seed=${SEED:-$((SRANDOM >> 1))}" | tee --append "$GITHUB_OUTPUT"

  shard:
    needs: seed
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v3
      - run: bash scripts/install-layers.sh
      # The other systems run in namespaces, which Ubuntu lets only root make.
      - run: |
          sudo apt-get update -q
          sudo apt-get install -qy --no-install-recommends qemu-system-arm cpio debian-archive-keyring
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run one shard
        env:
          ISOMATRIX_BACKEND: ${{ inputs.backend }}
          SEED: ${{ needs.seed.outputs.seed }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          BUDGET: ${{ inputs.budget || '5h' }}
        run: npm run nightly -- --seed "$SEED" --shard "$SHARD" --budget "$BUDGET" --out "$RUNNER_TEMP/shard"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          retention-days: 14

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 20
          cache: npm
      - run: npm ci --ignore-scripts && npm run build
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: node scripts/nightly-merge.mjs --out report shards/*
      - if: ${{ !cancelled() }}
        run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: nightly-report
          path: report
