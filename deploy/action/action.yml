name: fixperms
description: Turn a Kubernetes permission error into an explained pull request, with no server.

inputs:
  token:
    description: The token to act with. The workflows of a pull request that is opened with the default one wait for approval.
    default: ${{ github.token }}
  bot-login:
    description: The account of the token, where it is an App's, such as my-app[bot].
    default: github-actions[bot]
  sha256:
    description: The checksum that the release's archive must have. By default it is the one in the release's checksums.txt.
    default: ''

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        SHA256: ${{ inputs.sha256 }}
      run: bash "$GITHUB_ACTION_PATH/download.sh"

    # With no release, the binary is built, and cached by the content of its source.
    - id: source
      if: steps.release.outputs.found != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        echo "root=$PWD" >> "$GITHUB_OUTPUT"
        echo "hash=$(find go.mod go.sum bot cmd config fixers templates -type f -exec git hash-object {} + | sort | git hash-object --stdin)" >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.release.outputs.found != 'true'
      uses: actions/cache@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      with:
        path: ${{ runner.temp }}/fixperms
        key: fixperms-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0
      with:
        go-version-file: ${{ steps.source.outputs.root }}/go.mod
        cache: false

    - if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH/../.." -o "$RUNNER_TEMP/fixperms" ./cmd/fixperms

    - shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        BOT_LOGIN: ${{ inputs.bot-login }}
      run: '"$RUNNER_TEMP/fixperms" event --bot-login "$BOT_LOGIN"'
