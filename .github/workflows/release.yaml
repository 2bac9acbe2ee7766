name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The archives get the same version of Node. Keep the Dockerfile's in step.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - name: Build the archives, the krew manifest and the npm package
        run: |
          home="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          npm run package -- --download --homepage "$home" --url "$home/releases/download/$GITHUB_REF_NAME"
          npm pack --pack-destination release
          cp krew-manifest.yaml release/
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  start:
    name: Start on ${{ matrix.platform }}
    needs: package
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    strategy:
      matrix:
        include:
          - { platform: linux-amd64, runner: ubuntu-latest }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-amd64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-latest }
          - { platform: windows-amd64, runner: windows-latest }
          - { platform: windows-arm64, runner: windows-11-arm }
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Unpack it, and see it load and report that there is no kubeconfig
        shell: bash
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          tar -xzf ./*-"$PLATFORM".tar.gz
          ./kubectl-safe_delete --version
          if ./kubectl-safe_delete pod web --dry-run 2> error.txt; then exit 1; fi
          grep -i kubeconfig error.txt

  image:
    name: Image for linux-${{ matrix.arch }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-latest }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    env:
      IMAGE: kubectl-safe-delete:${{ github.ref_name }}
      FILE: kubectl-safe-delete-${{ github.ref_name }}-image-${{ matrix.arch }}.tar.gz
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --pull --tag "$IMAGE" .
      - name: Confine it as deploy/resume.yaml does, and see it load and report that there is no kubeconfig
        run: |
          start() { docker run --rm --read-only --tmpfs /tmp --cap-drop ALL --security-opt no-new-privileges "$IMAGE" "$@"; }
          start --version
          if start pod web --dry-run 2> error.txt; then exit 1; fi
          grep -i kubeconfig error.txt
      - shell: bash
        run: docker save "$IMAGE" | gzip > "$FILE"
      - uses: actions/upload-artifact@v4
        with:
          name: image-${{ matrix.arch }}
          path: ${{ env.FILE }}

  publish:
    needs: [check, start, image]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
