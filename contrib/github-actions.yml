# Runs `indexwatch run` twice a day. Copy it to .github/workflows/indexwatch.yml in a private repository, and set:
#
#   variable SITE_URL                the site, such as https://example.com
#   variable INDEXWATCH_REPOSITORY   the Git address of indexwatch's source
#   variable INDEXWATCH_REVISION     the commit to install
#   secret   GOOGLE_KEY              the service account's JSON key
name: indexwatch

on:
  schedule:
    # Both come after Pacific midnight, when the quota resets. The second confirms the drops that the first found.
    - cron: "17 9,11 * * *"
  workflow_dispatch:

permissions: {}

# Two runs at once would each count quota in their own copy of the data.
concurrency: indexwatch

env:
  INDEXWATCH_DATA: ${{ github.workspace }}/data

jobs:
  run:
    runs-on: ubuntu-latest
    steps:
      - id: command
        uses: actions/cache/restore@v4
        with:
          path: tools
          key: indexwatch-command-${{ runner.os }}-${{ vars.INDEXWATCH_REVISION }}

      - name: Install
        if: steps.command.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" --root tools indexwatch
        env:
          REPOSITORY: ${{ vars.INDEXWATCH_REPOSITORY }}
          REVISION: ${{ vars.INDEXWATCH_REVISION }}

      - if: steps.command.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: tools
          key: ${{ steps.command.outputs.cache-primary-key }}

      # A cache entry cannot be changed, so each run saves a new one and the next restores the latest.
      - id: data
        uses: actions/cache/restore@v4
        with:
          path: data
          key: indexwatch-data-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: indexwatch-data-

      # Store any other credential here too, on every run: secrets are not cached.
      - name: Run
        run: printenv GOOGLE_KEY | tools/bin/indexwatch run "$SITE_URL" --key -
        env:
          GOOGLE_KEY: ${{ secrets.GOOGLE_KEY }}
          SITE_URL: ${{ vars.SITE_URL }}

      # Other workflows of the repository can read its caches.
      - id: scrub
        name: Take the secrets out of the data folder
        if: always() && steps.data.outcome == 'success'
        run: rm -rf data/secrets data/admin-token

      # Also after exit status 1, since the quota was spent all the same.
      - if: always() && steps.scrub.outcome == 'success'
        uses: actions/cache/save@v4
        with:
          path: data
          key: ${{ steps.data.outputs.cache-primary-key }}
