# Gates each pull request against the report of the latest passing build of main.
# Save it as .github/workflows/eval.yml, and put in your own dataset and target.
name: eval
on:
  pull_request:
  push:
    branches: [main]
  # After changing the dataset or the judge on purpose, run it by hand on main for a new baseline.
  workflow_dispatch:
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: examples/rag
    env:
      # All optional: without a judge model, only the metrics that need none are computed.
      SPLITJUDGE_JUDGE_MODEL: ${{ vars.JUDGE_MODEL }}
      SPLITJUDGE_JUDGE_API_KEY: ${{ secrets.JUDGE_API_KEY }}
      SPLITJUDGE_URL: ${{ vars.SPLITJUDGE_URL }}
      SPLITJUDGE_API_KEY: ${{ secrets.SPLITJUDGE_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # The path of a splitjudge checkout, or its git URL.
      - run: pip install "../..[eval]"
      # The cache is saved only by a job that passes, and a pull request can read main's.
      - uses: actions/cache@v4
        with:
          path: examples/rag/.eval
          key: eval-${{ github.run_id }}
          restore-keys: eval-
      - name: Gate
        run: |
          baseline=
          if [ "$GITHUB_EVENT_NAME" = workflow_dispatch ]; then rm -f .eval/baseline.json; fi
          if [ -f .eval/baseline.json ]; then baseline="--baseline .eval/baseline.json"; fi
          splitjudge eval cases.csv --agent helpdesk --target agent:answer \
            --min retrieval_recall=0.9 --min context_overlap=0.9 $baseline \
            --cache .eval/judgments --json report.json --markdown "$GITHUB_STEP_SUMMARY"
      - name: Keep main's report as the baseline
        if: github.event_name != 'pull_request'
        run: mkdir -p .eval && cp report.json .eval/baseline.json
