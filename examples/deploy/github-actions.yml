# Copy to .github/workflows/sheetcast.yml in a private repository that holds your sheetcast.toml.
name: sheetcast

on:
  schedule:
    - cron: "7 * * * *"  # GitHub delays jobs most on the hour. Keep catch_up at three hours or more.
  workflow_dispatch:
    inputs:
      command:
        description: What to run
        type: choice
        options: [run --once, setup, doctor, status]

permissions:
  contents: read

concurrency:
  group: sheetcast
  cancel-in-progress: false  # An upload that is cut off has to be reconciled, so let it finish.

jobs:
  pass:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Refuse state that would vanish with the runner
        shell: python
        env:
          SHEETCAST_LEDGER_URL: ${{ secrets.SHEETCAST_LEDGER_URL }}
        run: |
          import os, pathlib, sys, tomllib

          settings = tomllib.loads(pathlib.Path("sheetcast.toml").read_text())
          if not os.environ["SHEETCAST_LEDGER_URL"].startswith("postgres"):
              sys.exit("Set the secret SHEETCAST_LEDGER_URL to a PostgreSQL database.")
          if not settings.get("media", {}).get("url", "").startswith(("s3://", "gs://", "gcs://")):
              sys.exit("Set [media] url to a bucket.")
          if "file" in settings["sheet"]:
              sys.exit("Set [sheet] spreadsheet: changes to a CSV file would be lost.")
          if any(lane["kind"] == "folder" for lane in settings["lanes"].values()):
              sys.exit("Remove the folder lane: what it publishes would be lost.")

      - name: Install
        env:
          SOURCE: ${{ vars.SHEETCAST_SOURCE }}  # git+https://HOST/OWNER/sheetcast.git@COMMIT
        run: pip install "sheetcast[postgres,s3,gcs] @ ${SOURCE:?set the variable SHEETCAST_SOURCE}"

      - name: Write the credentials that sheetcast.toml names
        env:
          GOOGLE_JSON: ${{ secrets.GOOGLE_JSON }}
          YOUTUBE_JSON: ${{ secrets.YOUTUBE_JSON }}
          GCS_JSON: ${{ secrets.GCS_JSON }}
        run: |
          umask 077
          printf '%s' "$GOOGLE_JSON" > google.json
          printf '%s' "$YOUTUBE_JSON" > youtube.json
          if [ -n "$GCS_JSON" ]; then
            printf '%s' "$GCS_JSON" > gcs.json
            echo "GOOGLE_APPLICATION_CREDENTIALS=$PWD/gcs.json" >> "$GITHUB_ENV"
          fi

      - name: Run
        env:
          COMMAND: ${{ inputs.command || 'run --once' }}
          SHEETCAST_LEDGER_URL: ${{ secrets.SHEETCAST_LEDGER_URL }}
          SHEETCAST_TELEGRAM_TOKEN: ${{ secrets.SHEETCAST_TELEGRAM_TOKEN }}
          SHEETCAST_HEARTBEAT_URL: ${{ secrets.SHEETCAST_HEARTBEAT_URL }}
          SHEETCAST_RENDER_KEY: ${{ secrets.SHEETCAST_RENDER_KEY }}
          SHEETCAST_WRITER_KEY: ${{ secrets.SHEETCAST_WRITER_KEY }}
          SHEETCAST_VOICE_KEY: ${{ secrets.SHEETCAST_VOICE_KEY }}
          SHEETCAST_PICTURES_KEY: ${{ secrets.SHEETCAST_PICTURES_KEY }}
          SHEETCAST_UPLOAD_POST_KEY: ${{ secrets.SHEETCAST_UPLOAD_POST_KEY }}
          SHEETCAST_BLOTATO_KEY: ${{ secrets.SHEETCAST_BLOTATO_KEY }}
          SHEETCAST_POSTIZ_KEY: ${{ secrets.SHEETCAST_POSTIZ_KEY }}
          SHEETCAST_INSTAGRAM_TOKEN: ${{ secrets.SHEETCAST_INSTAGRAM_TOKEN }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_DEFAULT_REGION: ${{ vars.AWS_DEFAULT_REGION || 'us-east-1' }}
        run: |
          read -ra words <<< "$COMMAND"
          sheetcast "${words[@]}"
