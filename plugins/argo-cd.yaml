# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: argo-cd
description: Argo CD's Applications, ApplicationSets and AppProjects.

# Of what an Application lists in status.resources, Argo CD deletes what the Application tracks, what its
# project permits, and what is not exempt. A selector with only `unless: [A, B]` fits what is neither.
rules:
  - name: definitions-stay
    because: Argo CD never deletes a CRD
    source: &controller { repository: argoproj/argo-cd, version: v3.5.1, path: controller/appcontroller.go }
    for: &cascading
      kind: &application Application.argoproj.io
      fields:
        finalizers: &finalizer
          - resources-finalizer.argocd.argoproj.io
          - resources-finalizer.argocd.argoproj.io/foreground
          - resources-finalizer.argocd.argoproj.io/background
      unless:
        - &delete-false { fields: { spec.syncPolicy.syncOptions: Delete=false } }
        # The status of an Application for another cluster names objects there, not their namesakes here.
        - &other-server
          fields: { spec.destination.server: '*' }
          unless: { fields: { spec.destination.server: https://kubernetes.default.svc } }
        - &other-name
          fields: { spec.destination.name: '*' }
          unless: { fields: { spec.destination.name: in-cluster } }
    leaves:
      objects: { ref: status.resources, kind: &definition CustomResourceDefinition.apiextensions.k8s.io }

  - name: annotated-stay
    because: Argo CD leaves what is annotated Delete=false or helm.sh/resource-policy
    source: *controller
    for: *cascading
    leaves:
      objects:
        ref: status.resources
        unless: &not-annotated
          unless:
            - annotations: { argocd.argoproj.io/sync-options: '*Delete=false*' }
            - annotations: { helm.sh/resource-policy: '*keep*' }

  - name: owned-stay
    because: Argo CD leaves what has an owner
    source:
      - { <<: *controller, path: gitops-engine/pkg/cache/cluster.go }
      - { <<: *controller, path: gitops-engine/pkg/cache/references.go }
    for: *cascading
    leaves:
      objects:
        ref: status.resources
        unless: &not-owned
          unless:
            - fields: { ownerReferences: { present: true } }
            # For these Argo CD infers an owner.
            - kind: Endpoints
            - { kind: Secret, annotations: { kubernetes.io/service-account.uid: '*' } }
            - { kind: ClusterServiceVersion.operators.coreos.com, annotations: { olm.operatorGroup: '*' } }

  - name: untracked-stay
    because: '{object} lists it, but does not track it'
    source: &tracking { <<: *controller, path: util/argo/resource_tracking.go }
    for: *cascading
    leaves:
      objects:
        ref: status.resources
        unless:
          - &exempt { unless: { unless: [kind: *definition, unless: *not-annotated, unless: *not-owned] } }
          - unless: &no-sign-of-tracking
              unless:
                - annotations: { argocd.argoproj.io/tracking-id: ['{name}:*', '{namespace}_{name}:*'] }
                # Any label can be configured as the one that tracks.
                - labels: { '*': ['{name}', '{namespace}_{name}'] }

  # The project is read as it is now, since it may have been narrowed after the Application's last refresh.
  - name: forbidden-stay
    because: the project of {object} does not permit it, so Argo CD leaves it
    source: &permissions { <<: *controller, path: pkg/apis/application/v1alpha1/app_project_types.go }
    for: *cascading
    leaves:
      objects:
        ref: status.resources
        unless:
          - *exempt
          - &permitted
            unless:
              - scope: namespaced
                listedBy:
                  holder: &own-project
                    kind: &project AppProject.argoproj.io
                    name: '{spec.project}'
                    namespace: '{status.controllerNamespace or namespace}'
                  at: spec.namespaceResourceBlacklist
                  entry: &its-kind { group: '{group}', kind: '{kind}' }
              - scope: namespaced
                listedBy: { holder: *own-project, at: spec.namespaceResourceWhitelist }
                unless:
                  listedBy: { holder: *own-project, at: spec.namespaceResourceWhitelist, entry: *its-kind }
              - scope: cluster
                listedBy:
                  { holder: *own-project, at: 'spec.clusterResourceBlacklist[name=]', entry: *its-kind }
              - scope: cluster
                listedBy:
                  holder: *own-project
                  at: spec.clusterResourceBlacklist
                  entry: &its-name { <<: *its-kind, name: '{name}' }
              - scope: cluster
                listedBy: &project-found { holder: *own-project, at: spec }
                unless:
                  - listedBy:
                      { holder: *own-project, at: 'spec.clusterResourceWhitelist[name=]', entry: *its-kind }
                  - listedBy: { holder: *own-project, at: spec.clusterResourceWhitelist, entry: *its-name }
              - scope: namespaced
                listedBy:
                  <<: &destinations { holder: *own-project, at: spec.destinations }
                  entry: { server: &here https://kubernetes.default.svc, namespace: '!{namespace}' }
              - scope: namespaced
                listedBy: *project-found
                unless:
                  - listedBy: { <<: *destinations, entry: { server: *here, namespace: '{namespace}' } }
                  - listedBy: { <<: *destinations, entry: { name: in-cluster, namespace: '{namespace}' } }
                  # An entry that excludes one namespace permits the others.
                  - listedBy:
                      holder: { <<: *own-project, fields: { spec.destinations.namespace: '!*' } }
                      at: spec
          # What these projects permit depends on more than stars, or on what only Argo CD can see.
          - &unclear-project
            unless:
              unless:
                - listedBy:
                    at: spec
                    holder:
                      - { <<: *own-project, fields: { 'spec[*list][*]': &other-glob ['*?*', '*[*', '*{{*'] } }
                      - { <<: *own-project, fields: { 'spec.destinations[*]': *other-glob } }
                      - { <<: *own-project, fields: { spec.destinations.server: '!*' } }
                      - { <<: *own-project, fields: { spec.destinations.name: '!*' } }
                      - { <<: *own-project, fields: { spec.permitOnlyProjectScopedClusters: true } }
                      - <<: *own-project
                        has:
                          {
                            kind: ConfigMap,
                            name: argocd-cm,
                            fields: { data.globalProjects: '*projectName*' },
                          }
                # This cluster may have been given another name.
                - listedBy: *project-found
                  unless:
                    - listedBy: { <<: *destinations, entry: { server: *here } }
                    - listedBy: { <<: *destinations, entry: { name: in-cluster } }

  - name: resources
    because: &deployed '{object} deployed it'
    source: &deletion
      - *controller
      - *tracking
      - *permissions
      - { <<: *controller, path: controller/cache/cache.go }
      - &verdicts { <<: *controller, path: controller/state.go }
    for: &beside-controller
      <<: *cascading
      unless:
        - *delete-false
        - *other-server
        - *other-name
        - &controller-elsewhere
          fields: { status.controllerNamespace: '*' }
          unless: { fields: { status.controllerNamespace: '{namespace}' } }
    member:
      managed: true
      objects:
        - &tracked
          ref: status.resources
          listedBy: *project-found
          unless: &not-deleted
            - *exempt
            - unless:
                - annotations: { argocd.argoproj.io/tracking-id: '{name}:*' }
                # A label counts only where Argo CD tracks by label, as it did by default before 3.0. Charts
                # write the first of these labels too. From 3.0, the status has appTree by default.
                - annotations: { argocd.argoproj.io/tracking-id: { present: false } }
                  unless:
                    - unless:
                        - labels: { app.kubernetes.io/instance: '{name}' }
                          annotations: { meta.helm.sh/release-name: { present: false } }
                        - labels: { argocd.argoproj.io/instance: '{name}' }
                    - has:
                        <<: &from-version-3
                          kind: *application
                          namespace: '*'
                          fields: { status.resourceHealthSource: appTree }
                        name: &labelled-with
                          - '{labels[app.kubernetes.io/instance]}'
                          - '{labels[argocd.argoproj.io/instance]}'
            - unless: *permitted
            - *unclear-project
        # A project that cannot be read is a blind spot, and leaves Argo CD's last verdict to go by. What the
        # project does not permit is Unknown or OutOfSync.
        - &last-seen
          ref: ['status.resources[status=Synced]', 'status.resources[status=]']
          unless: *not-deleted

  # Outside Argo CD's own namespace, an Application tracks by NAMESPACE_NAME.
  - name: resources-of-other-namespaces
    because: *deployed
    source:
      [*verdicts, *permissions, &types { <<: *controller, path: pkg/apis/application/v1alpha1/types.go }]
    for: *cascading
    member:
      managed: true
      objects:
        - &qualified
          <<: *tracked
          unless: &not-deleted-qualified
            - *exempt
            - unless:
                - annotations: { argocd.argoproj.io/tracking-id: '{namespace}_{name}:*' }
                - annotations: { argocd.argoproj.io/tracking-id: { present: false } }
                  labels: { '*/instance': '{namespace}_{name}' }
                  unless: { has: { <<: *from-version-3, backRef: status.resources } }
            - unless: *permitted
            - *unclear-project
        - &qualified-last-seen { <<: *last-seen, unless: *not-deleted-qualified }

  - name: application-leads
    because: Argo CD deletes it
    source: *controller
    for: *cascading
    delegate:
      objects: &maybe-deleted
        ref: status.resources
        unless: [*exempt, *no-sign-of-tracking, &forbidden { unless: [*permitted, *unclear-project] }]

  # An ApplicationSet puts an Application's labels and finalizers back, and a parent Application syncs if the
  # finalizers differ from those in Git. A project with this finalizer outlives its Applications by itself.
  - name: reverted
    because: Argo CD would undo it, or sync
    source:
      - *verdicts
      - &set-controller { <<: *controller, path: applicationset/controllers/applicationset_controller.go }
    for: [kind: *application, { kind: *project, fields: { finalizers: *finalizer } }]
    undisturbed: {}

  - name: refreshed
    because: Argo CD deletes it, and compares the Application again after each write
    source: *controller
    for: *cascading
    undisturbed: { objects: *maybe-deleted, unlessNeeded: true }

  # Each comparison is followed by a pass over the finalizers. If a second pass comes before Argo CD's cache has the
  # hook that the first one created, it takes "already exists" for "finished", and deletes everything.
  - name: hooks-race
    because: a write could make Argo CD cut the PreDelete hooks of {object} short
    source: &hooks [*controller, { <<: *controller, path: controller/hook.go }]
    for: &hooked
      kind: *application
      fields: { finalizers: pre-delete-finalizer.argocd.argoproj.io* }
      unless: [*other-server, *other-name]
    undisturbed:
      objects:
        - ref: status.resources
        # A hook is a member only where its Namespace goes too. The status does not list it.
        - &hook-objects
          namespace: '*'
          annotations: { argocd.argoproj.io/tracking-id: ['{name}:*', '{namespace}_{name}:*'] }
          unless:
            { unless: [annotations: { argocd.argoproj.io/hook: '*' }, annotations: { helm.sh/hook: '*' }] }

  - name: hooks-lead
    because: Argo CD runs it as a hook of {object}
    source: *hooks
    for: *hooked
    delegate: { objects: *hook-objects }

  # Under a policy that does not delete, the controller releases the Applications of a set that it sees terminating.
  # Without a finalizer it never sees that, and the garbage collector takes them.
  - name: set-releases
    because: the policy of its ApplicationSet does not delete Applications
    source: &policy [*set-controller, { <<: *controller, path: applicationset/utils/policy.go }]
    for:
      kind: *application
      root: false
      has:
        is: owner
        member: true
        kind: &set ApplicationSet.argoproj.io
        fields: { finalizers: { present: true } }
        unless: &deleting
          unless:
            - fields: { spec.syncPolicy.applicationsSync: &sparing [create-only, create-update] }
            - has: &controller-policy
                kind: ConfigMap
                name: argocd-cmd-params-cm
                fields: { 'data[applicationsetcontroller.policy]': *sparing }
              unless:
                fields: { spec.syncPolicy.applicationsSync: '*' }
                has:
                  <<: *controller-policy
                  fields: { 'data[applicationsetcontroller.enable.policy.override]': { anyCase: 'true' } }
    keep: { unlessInside: true }

  - name: set-without-finalizer
    because: its policy does not delete Applications, but it has no finalizer, so the garbage collector takes them
    source: *policy
    for: &unprotected-set
      kind: *set
      fields: { finalizers: { present: false } }
      has: { is: dependent, member: true }
      unless: *deleting
    block:
      severity: warn
      fix: >-
        kubectl patch {object} --type=merge -p '{{"metadata":{{"finalizers":["resources-finalizer.argocd.argoproj.io"]}}}}'

  # The policy may also come from a flag of the controller, so any set takes a hold only to keep something.
  - name: set-unheld
    because: a hold could make Argo CD release some of its Applications
    source: *policy
    for: [*unprotected-set, { kind: *set, unless: { has: { is: dependent, member: false } } }]
    undisturbed: {}

  - name: cannot-keep
    because: &would-delete Argo CD would delete {by}
    source: *deletion
    for: *beside-controller
    deletes:
      objects: [*tracked, *last-seen]
      fix: &annotate kubectl annotate {by} argocd.argoproj.io/sync-options=Delete=false

  - name: cannot-keep-of-other-namespaces
    because: *would-delete
    source: *verdicts
    for: *cascading
    deletes:
      objects: [*qualified, *qualified-last-seen]
      fix: *annotate

  # A hold does not stop the collector under a foreground delete, so there is no time to detach anything.
  - name: cannot-detach
    because: Argo CD deletes in the foreground, which would take {by} with its owner, although this plan keeps it
    source: *controller
    for:
      <<: *cascading
      fields:
        finalizers:
          [resources-finalizer.argocd.argoproj.io, resources-finalizer.argocd.argoproj.io/foreground]
    block:
      by:
        via: { <<: *maybe-deleted, member: true }
        is: below
        member: false
        unless: { has: { is: owner, member: false } }
      fix: Change the Application's finalizer to resources-finalizer.argocd.argoproj.io/background first.

  - name: unsure
    because: left to Argo CD, which deletes it only if {object} tracks it and its project permits that
    source: *deletion
    for: *cascading
    leaves: { objects: *maybe-deleted }

  - name: may-delete
    because: Argo CD may also delete {by}, depending on its project and on how it tracks resources
    source: *deletion
    for: { <<: *cascading, has: { ref: status.resources } }
    block:
      hazard: blind-spots
      by:
        - { <<: *maybe-deleted, member: false }
        # Argo CD goes by the annotation, also where the status does not list the object.
        - namespace: '{spec.destination.namespace}'
          annotations: { argocd.argoproj.io/tracking-id: ['{name}:*', '{namespace}_{name}:*'] }
          member: false
          unless: [*exempt, *forbidden]
      fix: *annotate

  - name: may-delete-claims
    because: Argo CD may also delete {by}, with the data on its volume
    source: *deletion
    for: *cascading
    destroys:
      data: true
      by: { <<: *maybe-deleted, kind: PersistentVolumeClaim, member: false }
      fix: *annotate

  - name: delete-false
    because: >-
      its Delete=false keeps what it deployed, so this plan does too. But Argo CD before 3.4 deletes it all,
      and later ones delete what has a Delete option of its own other than false
    source: [*controller, { <<: *controller, version: v3.3.0 }]
    for: &not-deleting
      kind: *application
      fields: { finalizers: *finalizer, spec.syncPolicy.syncOptions: Delete=false }
      unless: [*other-server, *other-name]
    block:
      hazard: blind-spots
      fix: To keep everything under any version, remove its resources finalizer first.

  - name: delete-false-stay
    because: '{object} has Delete=false, which Argo CD honours from 3.4'
    source: *controller
    for: *not-deleting
    leaves: { objects: { ref: status.resources } }

  - name: approval
    because: once it is terminating, Argo CD deletes nothing until the deletion of {by} is approved
    source: [*controller, *verdicts]
    for: *cascading
    block:
      hazard: protected
      hangs: true
      by:
        - { <<: *maybe-deleted, ref: 'status.resources[requiresDeletionConfirmation=true]' }
        - { <<: *maybe-deleted, annotations: { argocd.argoproj.io/sync-options: '*Delete=confirm*' } }
      fix: kubectl annotate --overwrite {object} argocd.argoproj.io/deletion-approved=$(date -u +%FT%TZ)

  - name: remote-resources
    because: >-
      Argo CD also deletes all that it deployed to the cluster {spec.destination.name or spec.destination.server},
      which this plan cannot check
    source: *controller
    for: &remote
      kind: *application
      fields: { finalizers: *finalizer }
      unless: { unless: [*other-server, *other-name] }
    block:
      hazard: blind-spots
      elsewhere: { ref: status.resources, except: *definition }
      fix: &leave-running To leave that running, remove its resources finalizer first.

  - name: remote-claims
    because: >-
      Argo CD deletes the claims {status.resources[kind=PersistentVolumeClaim].name} on the cluster
      {spec.destination.name or spec.destination.server}, and their data may go with them
    source: *controller
    for: { <<: *remote, fields: { finalizers: *finalizer, status.resources.kind: PersistentVolumeClaim } }
    destroys: { data: true, fix: *leave-running }

  - name: resources-stay
    because: it has no resources finalizer, so what it deployed stays
    source: *controller
    for:
      kind: *application
      root: true
      fields: { deletionTimestamp: { present: false }, status.resources: { present: true } }
      unless: { fields: { finalizers: *finalizer } }
    block: { severity: warn }

  - name: project-last
    because: &needs-project an Application cannot be deleted without its AppProject
    source: *controller
    for: { kind: *project }
    before:
      step: [marked, gone]
      first: &applications
        kind: *application
        fields: { spec.project: '{name}' }
        unless: *controller-elsewhere

  - name: project-in-use
    because: &in-use it is the project of {by}
    source: *controller
    for: { kind: *project }
    block:
      by: { <<: *applications, member: false }
      hangs: true
      fix: &move Name its Applications in the same command, or move them to another project.

  - name: shared-project-last
    because: *needs-project
    source: *controller
    for: &shared-project { kind: *project, fields: { spec.sourceNamespaces: { present: true } } }
    before:
      step: [marked, gone]
      first: &applications-elsewhere
        <<: *applications
        namespace: '*'
        unless:
          - namespace: '{namespace}'
          - *controller-elsewhere
          - fields: { status.conditions.message: '* is not allowed to use project *' }

  - name: shared-project-in-use
    because: *in-use
    source: *controller
    for: *shared-project
    block:
      by:
        - <<: *applications-elsewhere
          member: false
          fields: { spec.project: '{name}', status.controllerNamespace: '{namespace}' }
        - <<: *applications-elsewhere
          member: false
          fields: { spec.project: '{name}', namespace: '{spec.sourceNamespaces}' }
      hangs: true
      fix: *move

  # Before 2.8, an Application does not say which Argo CD it belongs to.
  - name: shared-project-maybe-in-use
    because: it may be their project
    source: [*controller, { <<: *controller, version: v2.7.0 }]
    for: *shared-project
    breaks:
      objects:
        <<: *applications-elsewhere
        member: false
        unless:
          - fields: { namespace: ['{namespace}', '{spec.sourceNamespaces}'] }
          - fields: { status.controllerNamespace: '*' }
      fix: *move

  # The rules above cover its project. Its `ignoreDifferences` only look like references.
  - name: application-uses
    because: it can no longer sync
    source: *types
    for: { kind: *application }
    uses: { references: [] }

  # Controllers copy labels and annotations to what they make, and Argo CD disregards those copies.
  - name: applied-again
    because: >-
      Argo CD applies it again, as {by} syncs automatically from
      {by.spec.sources.repoURL or by.spec.source.repoURL or by.spec.sourceHydrator.drySource.repoURL}, at
      {by.spec.sources.path or by.spec.sources.chart or by.spec.source.path or by.spec.source.chart or
      by.spec.sourceHydrator.drySource.path}
    source: &syncing [*controller, *verdicts, *tracking, *types]
    for:
      - annotations: &own-id { argocd.argoproj.io/tracking-id: '*/{kind}:*/{name}' }
        unless: &copy-or-namespace
          - fields: { ownerReferences.controller: true }
          - kind: [Endpoints, Namespace]
      - { labels: &by-label { app.kubernetes.io/instance: '*' }, unless: *copy-or-namespace }
      - { labels: &by-own-label { argocd.argoproj.io/instance: '*' }, unless: *copy-or-namespace }
    block:
      hazard: comes-back
      by:
        - <<: &listing
            kind: *application
            namespace: '*'
            member: false
            name:
              - &id-name '{annotations[argocd.argoproj.io/tracking-id] until :}'
              - &qualified-id-name '{annotations[argocd.argoproj.io/tracking-id] until : after _}'
              - '{labels[argocd.argoproj.io/instance] or labels[app.kubernetes.io/instance]}'
              - '{labels[argocd.argoproj.io/instance] or labels[app.kubernetes.io/instance] after _}'
            backRef: status.resources
          unless:
            - &not-applying
              unless:
                unless:
                  - *other-server
                  - *other-name
                  - fields: { deletionTimestamp: { present: true } }
                  # It has left the source, or is made only for a sync.
                  - backRef: ['status.resources[requiresPruning=true]', 'status.resources[hook=true]']
            - &by-hand
              unless:
                fields: { spec.syncPolicy.automated: { present: true } }
                unless:
                  - fields: { spec.syncPolicy.automated.enabled: false }
                  - annotations: { argocd.argoproj.io/skip-reconcile: { anyCase: 'true' } }
            # The next rule speaks once for all that is in a Namespace.
            - has:
                - { kind: Namespace, name: '{status.resources.namespace}', member: true }
                - { kind: Namespace, ref: status.resources, member: true }
        - <<: &not-yet-compared
            kind: *application
            namespace: '*'
            member: false
            name: [*id-name, *qualified-id-name]
            fields: { status.resources: { present: false } }
          unless:
            - *not-applying
            - *by-hand
            - has: { kind: Namespace, name: '{spec.destination.namespace}', member: true }
      fix: Take it out of that source, or turn off the automatic sync first.

  - name: filled-again
    because: >-
      Argo CD applies what it has in it again, as {by} syncs automatically from
      {by.spec.sources.repoURL or by.spec.source.repoURL or by.spec.sourceHydrator.drySource.repoURL}, at
      {by.spec.sources.path or by.spec.sources.chart or by.spec.source.path or by.spec.source.chart or
      by.spec.sourceHydrator.drySource.path}
    source: *syncing
    for: { kind: Namespace }
    block:
      hazard: comes-back
      by:
        - &automatic { <<: *listing, unless: [*not-applying, *by-hand] }
        - &new-and-automatic { <<: *not-yet-compared, unless: [*not-applying, *by-hand] }
        - <<: *automatic
          via: &contents
            - { namespace: '{name}', annotations: { argocd.argoproj.io/tracking-id: '*' } }
            - { namespace: '{name}', labels: *by-label }
            - { namespace: '{name}', labels: *by-own-label }
        - { <<: *new-and-automatic, via: *contents }
      fix: Delete that Application first, or turn off its automatic sync.

  # An operator's finalizer needs more time than a terminating Namespace leaves its operator, so that keeps the order.
  - name: healed-contents
    because: Argo CD would sync for each delete until the Namespace is terminating
    source: *syncing
    for:
      kind: Namespace
      has:
        <<: *automatic
        via: *contents
        fields: { spec.syncPolicy.automated.selfHeal: true }
      unless: { has: { kind: '*.*', namespace: '{name}', fields: { finalizers: { present: true } } } }
    delegate: { objects: { scope: namespaced, namespace: '{name}' } }

  - name: applied-by-hand
    because: Argo CD applies it again when somebody syncs {by}
    source: *syncing
    for:
      - { root: true, annotations: *own-id }
      - { root: true, labels: *by-label }
      - { root: true, labels: *by-own-label }
    block:
      severity: warn
      by:
        - { <<: *listing, unless: &not-by-hand [*not-applying, unless: *by-hand] }
        - { <<: *not-yet-compared, unless: *not-by-hand }
      fix: &take-out Take it out of the Application's source.

  # Argo CD often runs on another cluster, or where the user may not look.
  - name: applied-from-elsewhere
    because: >-
      the Argo CD Application {annotations[argocd.argoproj.io/tracking-id] until :}, which is elsewhere or cannot be
      read, may apply it again
    source: *tracking
    for:
      root: true
      annotations: *own-id
      unless: { has: { kind: *application, namespace: '*', name: [*id-name, *qualified-id-name] } }
    block: { severity: warn, fix: *take-out }

# It holds a sync that is under way.
transient: [{ kind: Application.argoproj.io, field: operation }]

finalizers:
  - name: *finalizer
    source: &finalizer-source
      - *controller
      - <<: *controller
        path: manifests/base/application-controller/argocd-application-controller-statefulset.yaml
    clearedBy: the Argo CD application controller
    workloadLabels: &workload { app.kubernetes.io/name: argocd-application-controller }
    cleansUp: all that the Application deployed
    leaks: what the Application deployed runs on, with nothing to manage it
  - name: [pre-delete-finalizer.argocd.argoproj.io*, post-delete-finalizer.argocd.argoproj.io*]
    source: *finalizer-source
    clearedBy: the Argo CD application controller, once the delete hooks have run
    workloadLabels: *workload
    leaks: whatever the hooks clean up
