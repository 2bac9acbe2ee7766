# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: annotations
description: The keep, order and owner annotations that objects already carry.

rules:
  - name: keep
    because: annotated safe-delete.dev/keep
    for: { annotations: { safe-delete.dev/keep: 'true' } }
    keep: true

  - name: helm-keep
    because: annotated helm.sh/resource-policy
    for: { annotations: { helm.sh/resource-policy: keep } }
    keep: { copiedAnnotation: helm.sh/resource-policy }

  - name: argo-cd-keep
    because: annotated Delete=false
    for: { annotations: { argocd.argoproj.io/sync-options: '*Delete=false*' } }
    keep: { copiedAnnotation: argocd.argoproj.io/sync-options }

  - name: kapp-keep
    because: annotated kapp.k14s.io/delete-strategy
    for: { annotations: { kapp.k14s.io/delete-strategy: orphan } }
    keep: { copiedAnnotation: kapp.k14s.io/delete-strategy }

  - name: cli-utils-keep
    because: annotated cli-utils.sigs.k8s.io/on-remove
    for: { annotations: { cli-utils.sigs.k8s.io/on-remove: keep } }
    keep: { copiedAnnotation: cli-utils.sigs.k8s.io/on-remove }

  - name: lifecycle-keep
    because: annotated client.lifecycle.config.k8s.io/deletion
    for: { annotations: { client.lifecycle.config.k8s.io/deletion: detach } }
    keep: { copiedAnnotation: client.lifecycle.config.k8s.io/deletion }

  - name: flux-keep
    because: annotated kustomize.toolkit.fluxcd.io/prune
    for: { annotations: { kustomize.toolkit.fluxcd.io/prune: disabled } }
    keep: { copiedAnnotation: kustomize.toolkit.fluxcd.io/prune }

  - name: depends-on
    because: '{object} depends on it'
    for: { annotations: { config.kubernetes.io/depends-on: '*' } }
    before:
      then:
        ref:
          at: annotations[config.kubernetes.io/depends-on]
          split: ','
          format: ['{group}/namespaces/{namespace}/{kind}/{name}', '{group}/{kind}/{name}']

  # A wave never puts an owner, a Namespace or a CRD ahead of what is under it. Nor an Application,
  # which orders its own resources.
  - name: sync-wave
    because: the highest sync wave goes first
    for:
      - annotations: &wave { argocd.argoproj.io/sync-wave: '*' }
        unless: &unranked
          - kind: &containers [Namespace, CustomResourceDefinition.apiextensions.k8s.io]
          - { kind: Application.argoproj.io, fields: { finalizers: resources-finalizer.argocd.argoproj.io* } }
          - has:
              - { is: owner, member: true, annotations: *wave }
              - { is: owner, member: true, annotations: &tracked { argocd.argoproj.io/tracking-id: '*' } }
      - { annotations: *tracked, unless: *unranked }
    before:
      rank: { by: 'annotations[argocd.argoproj.io/sync-wave]', first: highest, default: 0 }

  - name: sync-wave-of-dependents
    because: the highest sync wave goes first
    for: [{ annotations: *wave }, { annotations: *tracked }]
    before:
      rank:
        among: { is: dependent, annotations: *wave, unless: { kind: *containers } }
        by: annotations[argocd.argoproj.io/sync-wave]
        first: highest

  # The annotation stands in for an owner reference where none is allowed: at cluster scope, or in
  # another namespace. Searching every type in every namespace is too dear for each custom resource, so
  # other namespaces are searched for the usual kinds, and for all once there is a sign of the SDK.
  - name: primary-resource
    because: annotated as part of {object}
    for: &custom { kind: '*.*.*', scope: namespaced, unless: { kind: '*.*.k8s.io' } }
    member:
      managed: true
      objects:
        - &nearby
          annotations: &primary
            operator-sdk/primary-resource: '{namespace}/{name}'
            operator-sdk/primary-resource-type: '{kind}.{group}'
        - &usual
          namespace: '*'
          annotations: *primary
          kind:
            - ConfigMap
            - Secret
            - Service
            - ServiceAccount
            - Deployment.apps
            - Role*.rbac.authorization.k8s.io

  - name: primary-resource-anywhere
    because: annotated as part of {object}
    for:
      - { <<: *custom, fields: { finalizers: helm.sdk.operatorframework.io/* } }
      - { <<: *custom, has: [*nearby, *usual] }
    member:
      managed: true
      objects: { namespace: '*', annotations: *primary }

  - name: cluster-scoped-primary-resource
    because: annotated as part of {object}
    for: { <<: *custom, scope: cluster }
    member:
      managed: true
      objects:
        annotations:
          operator-sdk/primary-resource: ['/{name}', '{name}']
          operator-sdk/primary-resource-type: '{kind}.{group}'

  - name: helm-release
    because: the Helm release {annotations[meta.helm.sh/release-name]} brings it back at its next upgrade
    for:
      root: true
      annotations: { meta.helm.sh/release-name: '*' }
      unless: { labels: { helm.toolkit.fluxcd.io/name: '*' } }
    block:
      severity: warn
      fix: Take it out of the chart, or uninstall the release.
