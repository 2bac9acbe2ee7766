# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: annotations
description: The keep, order and owner annotations that objects already carry.

rules:
  - name: keep
    because: annotated safe-delete.dev/keep
    source: { repository: kubectl-safe-delete, version: v1, path: docs/rules.md }
    for: { annotations: { safe-delete.dev/keep: 'true' } }
    keep: true

  - name: helm-keep
    because: annotated helm.sh/resource-policy
    source: &helm { repository: helm/helm, version: v4.2.4, path: pkg/action/resource_policy.go }
    for: { annotations: { helm.sh/resource-policy: { anyCase: keep } } }
    keep: { copiedAnnotation: helm.sh/resource-policy }

  - name: helm-other-policy
    because: Helm does not uninstall what is annotated helm.sh/resource-policy, whatever the value
    source: *helm
    for:
      annotations: { helm.sh/resource-policy: { present: true }, meta.helm.sh/release-name: '*' }
      unless:
        - annotations: { helm.sh/resource-policy: { anyCase: keep } }
        - &owned { fields: { ownerReferences: { present: true } } }
    keep: { unlessInside: true }

  - name: argo-cd-keep
    because: annotated Delete=false
    source: &argo-cd { repository: argoproj/argo-cd, version: v3.5.1, path: controller/appcontroller.go }
    for: { annotations: { argocd.argoproj.io/sync-options: '*Delete=false*' } }
    keep: { copiedAnnotation: argocd.argoproj.io/sync-options }

  - name: kapp-keep
    because: annotated kapp.k14s.io/delete-strategy
    source: { repository: carvel-dev/kapp, version: v0.60.0, path: pkg/kapp/clusterapply/delete_change.go }
    for: { annotations: { kapp.k14s.io/delete-strategy: orphan } }
    keep: { copiedAnnotation: kapp.k14s.io/delete-strategy }

  - name: cli-utils-keep
    because: annotated cli-utils.sigs.k8s.io/on-remove
    source: &cli-utils { repository: kubernetes-sigs/cli-utils, version: v0.37.2, path: pkg/common/common.go }
    for: { annotations: { cli-utils.sigs.k8s.io/on-remove: keep } }
    keep: { copiedAnnotation: cli-utils.sigs.k8s.io/on-remove }

  - name: lifecycle-keep
    because: annotated client.lifecycle.config.k8s.io/deletion
    source: *cli-utils
    for: { annotations: { client.lifecycle.config.k8s.io/deletion: detach } }
    keep: { copiedAnnotation: client.lifecycle.config.k8s.io/deletion }

  - name: flux-keep
    because: annotated kustomize.toolkit.fluxcd.io/prune
    source: &flux
      - repository: fluxcd/kustomize-controller
        version: v1.9.4
        path: internal/controller/kustomization_controller.go
      - { repository: fluxcd/pkg, version: ssa/v0.76.1, path: ssa/utils/meta.go }
    for: { annotations: &unpruned { kustomize.toolkit.fluxcd.io/prune: { anyCase: disabled } } }
    keep: { copiedAnnotation: kustomize.toolkit.fluxcd.io/prune }

  # Controllers copy labels to what they make, as from a Service to its Endpoints.
  - name: flux-keep-label
    because: labelled kustomize.toolkit.fluxcd.io/prune
    source: *flux
    for: { labels: *unpruned, unless: [*owned, kind: Endpoints, annotations: *unpruned] }
    keep: { unlessInside: true }

  - name: depends-on
    because: '{object} depends on it'
    source: { <<: *cli-utils, path: pkg/object/dependson/strings.go }
    for: { annotations: { config.kubernetes.io/depends-on: '*' } }
    before:
      yields: true
      then:
        ref: &dependencies
          at: annotations[config.kubernetes.io/depends-on]
          split: ','
          format: ['{group}/namespaces/{namespace}/{kind}/{name}', '{group}/{kind}/{name}']

  # cli-utils skips the delete of what a remaining object depends on. kubectl does not.
  - name: depended-on
    because: their depends-on annotation names it
    source: { <<: *cli-utils, path: pkg/apply/filter/dependency-filter.go }
    for: { annotations: { config.k8s.io/owning-inventory: '*' } }
    breaks:
      objects:
        { annotations: { config.kubernetes.io/depends-on: '*' }, backRef: *dependencies, member: false }

  # A wave never puts an owner, a Namespace or a CRD ahead of what is under it. Nor an Application,
  # which orders its own resources.
  - name: sync-wave
    because: the highest sync wave goes first
    source: &waves { <<: *argo-cd, path: controller/sort_delete.go }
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
      yields: true
      rank: { by: 'annotations[argocd.argoproj.io/sync-wave]', first: highest, default: 0 }

  - name: sync-wave-of-dependents
    because: the highest sync wave goes first
    source: *waves
    for: [{ annotations: *wave }, { annotations: *tracked }]
    before:
      yields: true
      rank:
        among: { is: dependent, annotations: *wave, unless: { kind: *containers } }
        by: annotations[argocd.argoproj.io/sync-wave]
        first: highest

  # The owner annotations stand in for an owner reference where none is allowed. Nothing collects by them:
  # the SDK's Helm operator uninstalls its release, and only what is part of that has Helm's annotation too.
  - name: primary-resource
    because: annotated as part of {object}
    source: &helm-operator
      - &sdk {
          repository: operator-framework/operator-sdk,
          version: v1.42.3,
          path: internal/helm/client/client.go,
        }
      - { <<: *sdk, path: internal/helm/controller/reconcile.go }
      - { <<: *helm, path: pkg/action/install.go }
    for:
      - &uninstalling
        <<: &custom { kind: '*.*.*', scope: namespaced, unless: { kind: '*.*.k8s.io' } }
        fields: { finalizers: [helm.sdk.operatorframework.io/uninstall-release, uninstall-helm-release] }
      # Searching every type in every namespace is too dear for each custom resource, so there has to be a
      # sign of the SDK first: on any kind nearby, or on one of the usual kinds elsewhere.
      - <<: *custom
        gone: true
        has: &signs
          - annotations: &primary
              operator-sdk/primary-resource: '{namespace}/{name}'
              operator-sdk/primary-resource-type: '{kind}.{group}'
          - namespace: '*'
            annotations: *primary
            kind:
              - ConfigMap
              - Secret
              - Service
              - ServiceAccount
              - Deployment.apps
              - Role*.rbac.authorization.k8s.io
    member:
      managed: true
      objects: &in-release
        namespace: '*'
        annotations: { <<: *primary, meta.helm.sh/release-name: '{name}' }

  - name: primary-resource-cannot-keep
    because: its operator's Helm uninstall would delete {by}
    source: *helm-operator
    for: *uninstalling
    deletes:
      objects:
        - { <<: *in-release, unless: &policy { annotations: { helm.sh/resource-policy: { present: true } } } }
        - { is: dependent, annotations: { meta.helm.sh/release-name: '{name}' }, unless: *policy }
      fix: 'Stop keeping it, or give it helm.sh/resource-policy: keep in the chart.'

  - name: primary-resource-stays
    because: &uncollected annotated as part of {object}, but nothing deletes by that annotation
    source: &annotating
      - *sdk
      - { <<: *sdk, path: website/content/en/docs/building-operators/ansible/reference/advanced_options.md }
    for: [*uninstalling, { <<: *custom, has: *signs }]
    leaves:
      objects: { namespace: '*', annotations: *primary }

  # What a cluster-scoped resource takes with it has an owner reference.
  - name: cluster-scoped-primary-resource
    because: *uncollected
    source: *annotating
    for: { <<: *custom, scope: cluster }
    leaves:
      objects:
        annotations:
          operator-sdk/primary-resource: ['/{name}', '{name}']
          operator-sdk/primary-resource-type: '{kind}.{group}'

  - name: helm-release
    because: the Helm release {annotations[meta.helm.sh/release-name]} brings it back at its next upgrade
    source: { <<: *helm, path: pkg/action/validate.go }
    for:
      root: true
      annotations: { meta.helm.sh/release-name: '*' }
      unless: { labels: { helm.toolkit.fluxcd.io/name: '*' } }
    block:
      severity: warn
      fix: Take it out of the chart, or uninstall the release with --helm.

# The most telling come first.
managers:
  meta.helm.sh/release-name: the Helm release {value}
  helm.sh/hook: Helm, as a hook
  argocd.argoproj.io/tracking-id: Argo CD's Application {value}
  argocd.argoproj.io/instance: Argo CD's Application {value}
  kustomize.toolkit.fluxcd.io/name: Flux's Kustomization {value}
  helm.toolkit.fluxcd.io/name: Flux's HelmRelease {value}
  kapp.k14s.io/app: kapp's app {value}
  config.k8s.io/owning-inventory: the inventory {value}
  applyset.kubernetes.io/part-of: the ApplySet {value}
  objectset.rio.cattle.io/id: Rancher's set {value}
  operator-sdk/primary-resource: the operator of {value}
  olm.owner: OLM, for {value}
  generate.kyverno.io/policy-name: Kyverno's policy {value}
  cert-manager.io/certificate-name: cert-manager
  reconcile.external-secrets.io/managed: External Secrets
  addonmanager.kubernetes.io/mode: the cluster's add-on manager
  app.kubernetes.io/managed-by: '{value}'
  # Argo CD before 3.0 knows an Application's objects by this label.
  app.kubernetes.io/instance: whatever installed {value}
