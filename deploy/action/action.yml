name: fixperms
description: Turn a Kubernetes permission error into an explained pull request, with no server.

inputs:
  token:
    description: The token to act with. Pull requests that are opened with the default one start no workflow.
    default: ${{ github.token }}
  bot-login:
    description: The account of the token, where it is an App's, such as my-app[bot].
    default: github-actions[bot]

runs:
  using: composite
  steps:
    # A branch or a tag can move, so the binary is cached by the content of its source.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        echo "root=$PWD" >> "$GITHUB_OUTPUT"
        echo "hash=$(find go.mod go.sum bot cmd config fixers templates -type f -exec git hash-object {} + | sort | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/fixperms
        key: fixperms-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version-file: ${{ steps.source.outputs.root }}/go.mod
        cache: false

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH/../.." -o "$RUNNER_TEMP/fixperms" ./cmd/fixperms

    - shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BOT_LOGIN: ${{ inputs.bot-login }}
      run: '"$RUNNER_TEMP/fixperms" event --bot-login "$BOT_LOGIN"'
