# Written by `npm run package`, for the archives that it built in release/.
# Their checksums change with the source, so run it again before you install from this file.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: safe-delete
spec:
  version: v0.2.0
  shortDescription: Delete an object and its dependents leaf-first
  description: |
    Finds everything that goes with an object, shows the order, deletes
    leaf-first while finalizers do their work, and proves that it is all gone.
    When something sticks it says why, and strips a finalizer only with consent.
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://releases.invalid/kubectl-safe-delete/kubectl-safe-delete-v0.2.0-linux-amd64.tar.gz
      sha256: 5657786ab3f9c45b939229942653cc61ae7c81e452ed1d50b0812b8589baf84b
      bin: kubectl-safe_delete
