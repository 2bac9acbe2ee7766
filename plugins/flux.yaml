# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: flux
description: Flux's Kustomizations and HelmReleases.

rules:
  - name: inventory
    because: '{object} applied it'
    for: &pruning
      - kind: &kustomization Kustomization.kustomize.toolkit.fluxcd.io
        fields: { spec.prune: true }
        unless: &not-here
          - fields: { spec.suspend: true }
          - fields: { spec.deletionPolicy: Orphan }
          # Its inventory names objects on another cluster, not their namesakes here.
          - { fields: { spec.kubeConfig: { present: true } } }
      - kind: *kustomization
        fields: { spec.deletionPolicy: [Delete, WaitForTermination] }
        unless: *not-here
    member:
      managed: true
      despiteOwners: true
      objects: &inventory
        ref:
          at: status.inventory.entries.id
          format: '{namespace}_{name}_{group}_{kind}'
          unescape: { __: ':' }
        # Flux leaves what another Kustomization has taken over, and what is exempt. The annotation that
        # disables pruning is a keep rule of the annotations pack.
        unless:
          - labels: { kustomize.toolkit.fluxcd.io/name: '*' }
            unless: { labels: { kustomize.toolkit.fluxcd.io/name: '{name}' } }
          - labels: { kustomize.toolkit.fluxcd.io/prune: disabled }
          - labels: { kustomize.toolkit.fluxcd.io/reconcile: disabled }
          - labels: { kustomize.toolkit.fluxcd.io/ssa: [Ignore, ignore] }
          - annotations: { kustomize.toolkit.fluxcd.io/reconcile: disabled }
          - annotations: { kustomize.toolkit.fluxcd.io/ssa: [Ignore, ignore] }

  - name: cannot-keep
    because: Flux would delete {by}, which this plan keeps
    for: *pruning
    block:
      by:
        <<: *inventory
        member: false
        annotations: { kustomize.toolkit.fluxcd.io/prune: { present: false } }
      fix: kubectl annotate {by} kustomize.toolkit.fluxcd.io/prune=disabled

  - name: kustomization-leads
    because: Flux deletes it
    for: *pruning
    delegate: { objects: *inventory }

  - name: credentials-last
    because: Flux cleans up with these credentials
    for: { kind: [*kustomization, HelmRelease.helm.toolkit.fluxcd.io] }
    before:
      then:
        - { kind: ServiceAccount, ref: spec.serviceAccountName }
        - { kind: Secret, ref: spec.kubeConfig.secretRef }

  - name: suspended
    because: it is suspended, so Flux skips its clean-up and what it applied stays
    for: { kind: [*kustomization, HelmRelease.helm.toolkit.fluxcd.io], fields: { spec.suspend: true } }
    block:
      severity: warn
      fix: kubectl patch {object} --type merge -p '{{"spec":{{"suspend":false}}}}'

  - name: remote-inventory
    because: Flux also deletes all that it applied to another cluster, which this plan cannot show
    for:
      kind: *kustomization
      fields: { spec.prune: true, spec.kubeConfig: { present: true } }
      unless: { fields: { spec.suspend: true } }
    block: { severity: warn }

  - name: release
    because: Flux also uninstalls its Helm release, which this plan cannot show
    for: { kind: HelmRelease.helm.toolkit.fluxcd.io, root: true, unless: { fields: { spec.suspend: true } } }
    block: { severity: warn }

  - name: applied
    because: the Flux Kustomization {labels[kustomize.toolkit.fluxcd.io/name]} brings it back
    for: { root: true, labels: { kustomize.toolkit.fluxcd.io/name: '*' } }
    block:
      severity: warn
      fix: Take it out of the Kustomization's source.

  - name: released
    because: the Flux HelmRelease {labels[helm.toolkit.fluxcd.io/name]} brings it back
    for: { root: true, labels: { helm.toolkit.fluxcd.io/name: '*' } }
    block:
      severity: warn
      fix: Take it out of the chart, or delete the HelmRelease.

finalizers:
  - name: finalizers.fluxcd.io
    clearedBy: the Flux controller of the object's kind
    workloadLabels: { app.kubernetes.io/part-of: flux }
    cleansUp: what the object applied or stored
    leaks: what it applied runs on, with nothing to manage it
