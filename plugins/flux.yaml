# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: flux
description: Flux's Kustomizations and HelmReleases.

# A selector with only `unless: [A, B]` fits what is neither.
rules:
  - name: inventory
    because: '{object} applied it'
    source: &pruning-source
      - &kustomize
        repository: fluxcd/kustomize-controller
        version: v1.9.4
        path: internal/controller/kustomization_controller.go
      - { <<: *kustomize, path: internal/inventory/inventory.go }
      - &ssa { repository: fluxcd/pkg, version: ssa/v0.76.1, path: ssa/manager_delete.go }
      - { <<: *ssa, path: ssa/utils/meta.go }
    for: &pruning
      kind: &kustomization Kustomization.kustomize.toolkit.fluxcd.io
      fields: { finalizers: &finalizer finalizers.fluxcd.io }
      unless:
        - &not-set-to-prune
          unless:
            - fields: { spec.deletionPolicy: [Delete, WaitForTermination] }
            - { fields: { spec.prune: true }, unless: { fields: { spec.deletionPolicy: Orphan } } }
        - &suspended { fields: { spec.suspend: true } }
        # Its inventory names objects on another cluster, not their namesakes here.
        - &remote { fields: { spec.kubeConfig: { present: true } } }
        - &without-account
          fields: { spec.serviceAccountName: '*' }
          unless: { has: &account { kind: ServiceAccount, ref: spec.serviceAccountName } }
    member:
      managed: true
      despiteOwners: true
      objects: &inventory
        ref: &entries
          at: status.inventory.entries.id
          format: '{namespace}_{name}_{group}_{kind}'
          unescape: { __: ':' }
        labels: &own-labels
          kustomize.toolkit.fluxcd.io/name: '{name}'
          kustomize.toolkit.fluxcd.io/namespace: '{namespace}'
        unless: &exempt
          - &unpruned-label { labels: &unpruned { kustomize.toolkit.fluxcd.io/prune: { anyCase: disabled } } }
          - &unpruned-annotation { annotations: *unpruned }
          - &paused-label { labels: &paused { kustomize.toolkit.fluxcd.io/reconcile: { anyCase: disabled } } }
          - &paused-annotation { annotations: *paused }
          - &ignored-label { labels: &ignored { kustomize.toolkit.fluxcd.io/ssa: { anyCase: ignore } } }
          - &ignored-annotation { annotations: *ignored }

  - name: taken-over
    because: it lacks the labels of {object}, so Flux leaves it
    source: *ssa
    for: *pruning
    leaves:
      objects: { ref: *entries, unless: { labels: *own-labels } }

  - name: exempt
    because: it is exempt from Flux's pruning
    source: *pruning-source
    for: *pruning
    leaves:
      objects: { ref: *entries, labels: *own-labels, unless: { unless: *exempt } }

  - name: ignored
    because: '{by} has ssa: Ignore and is kept, but a kustomize-controller before 1.8.5 deletes it'
    source: [*kustomize, { <<: *kustomize, version: v1.8.4 }]
    for: *pruning
    block:
      hazard: blind-spots
      by:
        <<: *inventory
        member: false
        unless:
          - unless: [*ignored-label, *ignored-annotation]
          - *unpruned-label
          - *unpruned-annotation
          - *paused-label
          - *paused-annotation
      fix: &annotate kubectl annotate --overwrite {by} kustomize.toolkit.fluxcd.io/prune=disabled

  - name: cannot-keep
    because: Flux would delete {by}
    source: *pruning-source
    for: *pruning
    deletes:
      objects: *inventory
      fix: *annotate

  - name: kustomization-leads
    because: Flux deletes it
    source: *kustomize
    for: *pruning
    delegate: { objects: *inventory }

  - name: credentials-last
    because: Flux cleans up with these credentials
    source: &both
      - *kustomize
      - &helm
        repository: fluxcd/helm-controller
        version: v1.6.3
        path: internal/controller/helmrelease_controller.go
    for: { kind: [*kustomization, &release HelmRelease.helm.toolkit.fluxcd.io] }
    before:
      then:
        - *account
        - { kind: Secret, ref: spec.kubeConfig.secretRef }
        - { kind: ConfigMap, ref: spec.kubeConfig.configMapRef }

  # Its `healthChecks` name what it applied, and not what it needs.
  - name: kustomization-uses
    because: &no-reconcile Flux can no longer reconcile it
    source: { <<: *kustomize, path: api/v1/kustomization_types.go }
    for: { kind: *kustomization }
    uses:
      under: spec
      references:
        - { kind: &sources '*.source.toolkit.fluxcd.io', at: sourceRef, anyNamespace: true }
        - { kind: *kustomization, at: dependsOn, anyNamespace: true }
        - { kind: ServiceAccount, at: [serviceAccountName, decryption.serviceAccountName] }
        - { kind: Secret, at: [kubeConfig.secretRef, decryption.secretRef] }
        - { kind: [ConfigMap, Secret], at: [kubeConfig.configMapRef, postBuild.substituteFrom] }

  - name: release-uses
    because: *no-reconcile
    source: { <<: *helm, path: api/v2/helmrelease_types.go }
    for: { kind: *release }
    uses:
      under: spec
      references:
        - { kind: *sources, at: [chartRef, chart.spec.sourceRef], anyNamespace: true }
        - { kind: *release, at: dependsOn, anyNamespace: true }
        - { kind: ServiceAccount, at: serviceAccountName }
        - { kind: Secret, at: [kubeConfig.secretRef, chart.spec.verify.secretRef] }
        - { kind: [ConfigMap, Secret], at: [kubeConfig.configMapRef, valuesFrom] }

  - name: alert-uses
    because: no more notifications are sent
    source:
      &notification {
        repository: fluxcd/notification-controller,
        version: v1.9.3,
        path: api/v1beta3/alert_types.go,
      }
    for: { kind: Alert.notification.toolkit.fluxcd.io }
    uses:
      under: spec
      references:
        - { kind: Provider.notification.toolkit.fluxcd.io, at: providerRef }
        - &watched
          kind: '*.*.toolkit.fluxcd.io'
          at: eventSources
          anyNamespace: true
          companion: true
          effect: it has nothing to report on

  - name: receiver-uses
    because: it can no longer verify requests
    source: { <<: *notification, path: api/v1/receiver_types.go }
    for: { kind: Receiver.notification.toolkit.fluxcd.io }
    uses:
      under: spec
      references:
        - { kind: Secret, at: secretRef }
        - { <<: *watched, at: resources, effect: it has nothing to trigger }

  - name: account-missing
    because: its ServiceAccount {spec.serviceAccountName} is missing, so Flux skips its clean-up and what it applied stays
    source: *both
    for:
      - kind: *kustomization
        unless: [*not-set-to-prune, *suspended, *remote, unless: *without-account]
      - kind: *release
        unless: [*suspended, *remote, unless: *without-account]
    block:
      severity: warn
      fix: Create the ServiceAccount again first.

  - name: suspended
    because: it is suspended, so Flux skips its clean-up and what it applied stays
    source: *both
    for:
      - { <<: *suspended, kind: *kustomization, unless: *not-set-to-prune }
      - { <<: *suspended, kind: *release }
    block:
      severity: warn
      fix: kubectl patch {object} --type merge -p '{{"spec":{{"suspend":false}}}}'

  - name: finalizer-missing
    because: it has no Flux finalizer, so what it applied stays, unless Flux adds one first
    source: *both
    for:
      - kind: *kustomization
        fields: { deletionTimestamp: { present: false }, status.inventory.entries: { present: true } }
        unless: [*not-set-to-prune, *suspended, fields: { finalizers: *finalizer }]
      - kind: *release
        fields: { deletionTimestamp: { present: false }, status.history: { present: true } }
        unless: [*suspended, fields: { finalizers: *finalizer }]
    block: { severity: warn }

  - name: remote-inventory
    because: >-
      Flux also deletes all that it applied to the cluster of
      {spec.kubeConfig.secretRef.name or spec.kubeConfig.configMapRef.name}, which this plan cannot check
    source: *kustomize
    for: &pruning-remotely { <<: *remote, kind: *kustomization, unless: [*not-set-to-prune, *suspended] }
    block:
      hazard: blind-spots
      elsewhere: { ref: *entries }
      fix: &suspend-first To leave that running, set its spec.suspend to true first.

  # Helm uninstalls by its newest record. The inventory also has the chart's crds/, and shows no resource policy.
  - name: release
    because: it is in the release
    source: &uninstall
      - *helm
      - { <<: *helm, path: internal/reconcile/uninstall.go }
      - &helm-itself { repository: helm/helm, version: v4.2.4, path: pkg/action/uninstall.go }
    for: &uninstalling
      kind: *release
      fields: { finalizers: *finalizer }
      unless:
        - *suspended
        - *remote
        - *without-account
        - &never-installed
          unless:
            - fields: { status.storageNamespace: '*', status.history.name: '*' }
            - fields: { status.lastReleaseRevision: '*' }
    member:
      managed: true
      despiteOwners: true
      objects: &installed
        via: &current
          <<: &records
            via: &readable
              - kind: Secret
                namespace: '{status.storageNamespace}'
                labels: { owner: helm, name: '{status.history.name}' }
                fields: { release.name: '*' }
              # Before 0.37 the status does not name the release. Flux's labels tell it from a namesake.
              - kind: Secret
                namespace: '{spec.storageNamespace or namespace}'
                labels: { owner: helm, name: ['{spec.releaseName or name}', '{spec.targetNamespace}-{name}'] }
                fields:
                  release.objects.labels[helm.toolkit.fluxcd.io/name]: '{name}'
                  release.objects.labels[helm.toolkit.fluxcd.io/namespace]: '{namespace}'
            kind: Secret
            labels: { owner: helm, name: '{labels[name]}' }
          unless: { labels: { status: uninstalled } }
        ref: release.objects[kept=false]

  - name: release-records
    because: it is the release's record
    source: *uninstall
    for: &purging
      <<: *uninstalling
      unless:
        - *suspended
        - *remote
        - *without-account
        - *never-installed
        - fields: &keeps-history { spec.uninstall.keepHistory: true }
    member: { managed: true, objects: *records }

  - name: release-inventory
    because: it is in the inventory of {object}
    source: [*helm, &helm-inventory { <<: *helm, path: internal/inventory/inventory.go }]
    for: &unrecorded
      <<: *uninstalling
      unless: [*suspended, *remote, *without-account, *never-installed, has: *readable]
    member:
      managed: true
      despiteOwners: true
      objects: &listed
        ref: *entries
        unless: &maybe-kept
          - kind: CustomResourceDefinition.apiextensions.k8s.io
          - annotations: { helm.sh/resource-policy: { present: true } }

  - name: release-chart
    because: it is the release's chart
    source: { <<: *helm, path: internal/reconcile/helmchart_template.go }
    for: &with-chart { kind: *release, fields: { finalizers: *finalizer }, unless: *suspended }
    member:
      managed: true
      objects: &chart
        kind: HelmChart.source.toolkit.fluxcd.io
        ref: { at: status.helmChart, format: '{namespace}/{name}' }

  - name: release-leads
    because: &uninstalls Flux uninstalls it
    source: *uninstall
    for: *uninstalling
    delegate: { objects: *installed }

  # Without its record, Flux takes the release for uninstalled, and leaves all of it running.
  - name: release-leads-records
    because: *uninstalls
    source: *uninstall
    for: *purging
    delegate: { objects: *records }

  - name: release-records-undisturbed
    because: Helm copies a record's labels to the next revision
    source: { <<: *helm-itself, path: pkg/action/upgrade.go }
    for: *purging
    undisturbed: { objects: *records }

  - name: release-leads-inventory
    because: *uninstalls
    source: *uninstall
    for: *unrecorded
    delegate: { objects: *listed }

  - name: release-leads-chart
    because: Flux deletes it
    source: *helm
    for: *with-chart
    delegate: { objects: *chart }

  # Helm reads the resource policy in the manifest, so one that was added to the object keeps nothing.
  - name: release-cannot-keep
    because: Flux would uninstall {by}
    source: *uninstall
    for: *uninstalling
    deletes:
      objects: *installed
      fix: &policy-in-chart >-
        Give it helm.sh/resource-policy: keep in the chart or by a post-renderer, or name it on the command line too.

  - name: release-cannot-keep-listed
    because: Flux would uninstall {by}
    source: *uninstall
    for: *unrecorded
    deletes: { objects: *listed, fix: *policy-in-chart }

  - name: release-cannot-keep-records
    because: Flux would uninstall {by}
    source: *uninstall
    for: *purging
    deletes: { objects: *records, fix: Set its spec.uninstall.keepHistory to true first. }

  - name: release-cannot-keep-chart
    because: Flux would delete {by}
    source: *helm
    for: *with-chart
    deletes: { objects: *chart }

  # A hold does not stop the collector under a foreground delete, so there is no time to detach anything.
  - name: release-cannot-detach
    because: Flux uninstalls in the foreground, and so would take {by}
    source: &options { <<: *helm, path: internal/action/uninstall.go }
    for:
      <<: *uninstalling
      fields: { finalizers: *finalizer, spec.uninstall.deletionPropagation: foreground }
    deletes:
      objects:
        via: { <<: *installed, member: true }
        is: below
        unless: { has: { is: owner, member: false } }
      fix: Set its spec.uninstall.deletionPropagation to background first.

  - name: release-orphans
    because: Flux uninstalls its owner with deletionPropagation orphan
    source: *options
    for:
      root: false
      has:
        <<: &its-release
          kind: *release
          name: '{labels[helm.toolkit.fluxcd.io/name]}'
          namespace: '{labels[helm.toolkit.fluxcd.io/namespace]}'
        via: { is: owner, labels: &released { helm.toolkit.fluxcd.io/name: '*' }, root: false }
        member: true
        fields: { spec.uninstall.deletionPropagation: orphan }
        unless: *suspended
    keep: { unlessInside: true }

  - name: release-policy
    because: Helm leaves what has helm.sh/resource-policy
    source: { <<: *helm-itself, path: pkg/action/resource_policy.go }
    for: *uninstalling
    leaves: { objects: { via: *readable, ref: 'release.objects[kept=true]' } }

  - name: release-leaves
    because: Helm leaves a chart's crds/ and the objects of its hooks
    source: *helm-itself
    for: *uninstalling
    leaves: { objects: { via: *readable, ref: [release.crds, 'release.hooks[onDelete=false]'] } }

  - name: release-history
    because: '{object} has keepHistory'
    source: *options
    for: { <<: *uninstalling, fields: { <<: *keeps-history, finalizers: *finalizer } }
    leaves: { objects: *records }

  - name: release-hooks
    because: Flux runs the release's delete hooks, {by.release.hooks[onDelete=true].name}
    source: *options
    for:
      <<: *uninstalling
      unless:
        [
          *suspended,
          *remote,
          *without-account,
          *never-installed,
          fields: { spec.uninstall.disableHooks: true },
        ]
    block:
      severity: warn
      by: { <<: *current, fields: { release.hooks.onDelete: true } }

  - name: release-taken-over
    because: Flux uninstalls {by}, although the release {by.annotations[meta.helm.sh/release-name]} has taken it over
    source: *helm-itself
    for: *uninstalling
    block:
      hazard: in-use
      by:
        <<: *installed
        annotations: { meta.helm.sh/release-name: '*' }
        unless: { annotations: { meta.helm.sh/release-name: '{labels[name]}' } }
      fix: *suspend-first

  - name: release-unsure
    because: left to Flux, which deletes it only if it is among the chart's templates and has no resource policy there
    source: *helm-inventory
    for: *unrecorded
    leaves: { objects: { ref: *entries, unless: { unless: *maybe-kept } } }

  - name: release-unseen
    because: >-
      Flux uninstalls the Helm release {status.history.name or spec.releaseName or name}, whose record in the namespace
      {status.storageNamespace or spec.storageNamespace or namespace} is missing or cannot be read, so more may go
    source: *helm
    for: *unrecorded
    block: { hazard: blind-spots, fix: *suspend-first }

  - name: release-partly-unseen
    because: Flux also uninstalls {by.release.unseen.kind} objects that cannot be read, named {by.release.unseen.name}
    source: *helm-itself
    for: *uninstalling
    block:
      hazard: blind-spots
      by: { <<: *current, fields: { release.unseen: { present: true } } }
      fix: *suspend-first

  - name: remote-release
    because: >-
      Flux also uninstalls the Helm release {status.history.name or spec.releaseName or name} from the cluster of
      {spec.kubeConfig.secretRef.name or spec.kubeConfig.configMapRef.name}, which this plan cannot check
    source: *helm
    for: &uninstalling-remotely { <<: *remote, kind: *release, unless: [*suspended, *never-installed] }
    block: { hazard: blind-spots, elsewhere: { ref: *entries }, fix: *suspend-first }

  - name: remote-claims
    because: >-
      Flux deletes the claims {status.inventory.entries.id before __PersistentVolumeClaim after _} on the cluster of
      {spec.kubeConfig.secretRef.name or spec.kubeConfig.configMapRef.name}, and their data may go with them
    source: [*kustomize, *helm, *helm-inventory]
    for:
      - <<: *pruning-remotely
        fields: &with-claims
          spec.kubeConfig: { present: true }
          status.inventory.entries.id: '*__PersistentVolumeClaim'
      - { <<: *uninstalling-remotely, fields: *with-claims }
    destroys: { data: true, fix: *suspend-first }

  # Controllers copy labels to what they make, and Flux applies none of those copies.
  - name: applied-again
    because: >-
      Flux applies it again, as {by} syncs from {related.spec.url or by.spec.sourceRef.name}, at
      {by.spec.path}
    source: &applying [*kustomize, { <<: *ssa, path: ssa/manager.go }]
    for:
      labels: &applied { kustomize.toolkit.fluxcd.io/name: '*' }
      unless: &copy-or-namespace
        - &controlled { fields: { ownerReferences.controller: true } }
        - kind: [Endpoints, Namespace]
    block:
      hazard: comes-back
      by:
        <<: &its-kustomization
          kind: *kustomization
          name: '{labels[kustomize.toolkit.fluxcd.io/name]}'
          namespace: '{labels[kustomize.toolkit.fluxcd.io/namespace]}'
        member: false
        unless:
          - &idle
            unless:
              unless:
                - *suspended
                - *remote
                - fields: { deletionTimestamp: { present: true } }
                # The object has left the source.
                - { fields: { status.inventory.entries: { present: true } }, unless: { backRef: *entries } }
          # The next rule speaks once for all that is in a Namespace.
          - &fills-member
            has:
              - kind: Namespace
                name: ['{status.inventory.entries.id before _}', '{spec.targetNamespace}']
                member: true
              - { kind: Namespace, ref: *entries, member: true }
      related: &source { kind: *sources, ref: [spec.sourceRef, spec.chartRef, spec.chart.spec.sourceRef] }
      fix: Take it out of that source, or suspend the Kustomization first.

  - name: filled-again
    because: >-
      Flux applies what it has in it again, as {by} syncs from {related.spec.url or by.spec.sourceRef.name}, at
      {by.spec.path}
    source: *applying
    for: { kind: Namespace }
    block:
      hazard: comes-back
      by:
        - &active-kustomization { <<: *its-kustomization, member: false, unless: *idle }
        - { <<: *active-kustomization, via: { namespace: '{name}', labels: *applied, unless: *controlled } }
      related: *source
      fix: Take it out of that source, or suspend the Kustomization first.

  # A release is installed again at once. One object of it waits for drift correction or the next upgrade.
  - name: released-again
    because: >-
      Flux installs it again, as {by} follows the chart {by.spec.chart.spec.chart or by.spec.chartRef.name} from
      {related.spec.url or by.spec.chart.spec.sourceRef.name or by.spec.chartRef.name}
    source: &releasing
      - { <<: *helm, path: internal/postrender/common_renderer.go }
      - { <<: *helm, path: internal/reconcile/state.go }
    for: { labels: *released, unless: *copy-or-namespace }
    block:
      hazard: comes-back
      by: { <<: *its-release, member: false, unless: [*idle, *fills-member] }
      related: *source
      fix: Take it out of the chart, or suspend or delete the HelmRelease first.

  - name: release-fills-again
    because: >-
      Flux installs what it has in it again, as {by} follows the chart
      {by.spec.chart.spec.chart or by.spec.chartRef.name} from
      {related.spec.url or by.spec.chart.spec.sourceRef.name or by.spec.chartRef.name}
    source: *releasing
    for: { kind: Namespace }
    block:
      hazard: comes-back
      by:
        - &active-release { <<: *its-release, member: false, unless: *idle }
        - { <<: *active-release, via: { namespace: '{name}', labels: *released, unless: *controlled } }
      related: *source
      fix: Suspend or delete the HelmRelease first.

  - name: applied-on-resume
    because: Flux applies it again if {by} is resumed
    source: *both
    for:
      - { root: true, labels: *applied, unless: *controlled }
      - { root: true, labels: *released, unless: *controlled }
    block:
      severity: warn
      by:
        - { <<: [*its-kustomization, *suspended], member: false }
        - { <<: [*its-release, *suspended], member: false }

  # Flux may run on another cluster, or where the user may not look.
  - name: applied-from-elsewhere
    because: >-
      it is labelled as Flux's {labels[kustomize.toolkit.fluxcd.io/name] or labels[helm.toolkit.fluxcd.io/name]},
      which is elsewhere or cannot be read, and may apply it again
    source: *applying
    for:
      - { root: true, labels: *applied, unless: [*controlled, has: *its-kustomization] }
      - { root: true, labels: *released, unless: [*controlled, has: *its-release] }
    block: { severity: warn }

finalizers:
  - name: *finalizer
    source:
      - *kustomize
      - *helm
      - { repository: fluxcd/flux2, version: v2.9.4, path: manifests/install/labels.yaml }
    clearedBy: the Flux controller of the object's kind
    workloadLabels: { app.kubernetes.io/part-of: flux }
    cleansUp: what the object applied or stored
    leaks: what it applied runs on, with nothing to manage it
