# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: crossplane
description: Crossplane's claims, composites, managed resources, provider configurations and usages.

rules:
  # A composite is in its claim's group. Only the claim's finalizer deletes it, and not if another claim has it.
  - name: composite
    because: '{object} claims it'
    source: &claims
      repository: crossplane/crossplane
      version: v2.3.4
      path: internal/controller/apiextensions/claim/reconciler.go
    for: &claim
      scope: namespaced
      fields: { finalizers: &claimed finalizer.apiextensions.crossplane.io }
    member:
      managed: true
      objects:
        - &bound
          <<: &referenced { scope: cluster, ref: spec.resourceRef, fields: { group: '{group}' } }
          backRef: spec.claimRef
        - { <<: *referenced, fields: { group: '{group}', spec.claimRef: { present: false } } }

  # The finalizer does not wait for the composite that it has deleted.
  - name: deleted-composite
    because: '{object} claims it'
    source: *claims
    for: { kind: '*.*.*', scope: namespaced, fields: { deletionTimestamp: { present: true } } }
    member:
      managed: true
      objects:
        <<: &labelled
          scope: cluster
          labels: { crossplane.io/claim-name: '{name}', crossplane.io/claim-namespace: '{namespace}' }
          backRef: spec.claimRef
        fields: { deletionTimestamp: { present: true } }

  # This way round needs only the claim's name, so it finds what a claim has left behind.
  - name: claimed-composite
    because: '{object} claims it'
    source: { <<: *claims, path: internal/controller/apiextensions/claim/syncer_ssa.go }
    for: { kind: '*.*.*', scope: namespaced, gone: true }
    member:
      managed: true
      objects: *labelled

  - name: composite-stays
    because: Crossplane deletes a composite only if its claim has its finalizer, and each names the other
    source: *claims
    for: [*claim, { scope: namespaced, fields: { categories: claim }, gone: false }]
    leaves:
      objects: [*labelled, *referenced]

  - name: cannot-keep-composite
    because: its finalizer would delete {by}
    source: *claims
    for: *claim
    deletes:
      objects: *bound
      fix: Stop keeping it. To spare what it stands for, set the policies of its managed resources to orphan.

  # A hold does not stop the collector under a foreground delete, so there is no time to detach anything.
  - name: cannot-detach
    because: deleting its composite in the foreground would take {by}
    source: *claims
    for: { <<: *claim, fields: { finalizers: *claimed, spec.compositeDeletePolicy: Foreground } }
    deletes:
      objects: { via: *bound, is: below, unless: { has: { is: owner, member: false } } }
      fix: kubectl patch {object} --type=merge -p '{{"spec":{{"compositeDeletePolicy":"Background"}}}}'

  - name: claim-conflict
    because: it names {by}, which belongs to another claim, so its finalizer would not run
    source: *claims
    for: *claim
    block:
      by:
        <<: *referenced
        unless: [{ fields: { spec.claimRef: { present: false } } }, { backRef: spec.claimRef }]
      severity: warn
      hangs: true
      fix: kubectl patch {object} --type=merge -p '{{"spec":{{"resourceRef":null}}}}'

  # The policy Delete outranks `deletionPolicy: Orphan`. Any list but the default, ["*"], has Observe.
  - name: external-resource
    because: its provider deletes the external resource
    source: &policies
      repository: crossplane/crossplane-runtime
      version: v2.4.0
      path: pkg/reconciler/managed/policies.go
    for:
      fields: { finalizers: &managed finalizer.managedresource.crossplane.io }
      unless:
        - &spared
          unless:
            - fields: { spec.managementPolicies: Delete }
            - unless:
                - fields: { spec.deletionPolicy: Orphan }
                - fields: { spec.managementPolicies: [Observe, Create, Update, LateInitialize] }
        # Any kind that is not listed here may hold data.
        - kind: &without-data
            - VPC*.ec2.aws.*
            - Subnet.ec2.aws.*
            - SecurityGroup*.ec2.aws.*
            - Route*.ec2.aws.*
            - InternetGateway.ec2.aws.*
            - NATGateway.ec2.aws.*
            - NetworkACL*.ec2.aws.*
            - TransitGateway*.ec2.aws.*
            - LaunchTemplate.ec2.aws.*
            - Instance.ec2.aws.*
            - EIP*.ec2.aws.*
            - '*.elbv2.aws.*'
            - '*.iam.aws.*'
            - NodeGroup.eks.aws.*
            - Network.compute.gcp.*
            - Subnetwork.compute.gcp.*
            - Firewall.compute.gcp.*
            - Route*.compute.gcp.*
            - '*Address.compute.gcp.*'
            - '*ForwardingRule.compute.gcp.*'
            - NodePool.container.gcp.*
            - '*IAMMember.*.gcp.*'
            - VirtualNetwork*.network.azure.*
            - Subnet*.network.azure.*
            - Security*.network.azure.*
            - Route*.network.azure.*
            - PublicIP*.network.azure.*
            - LoadBalancer*.network.azure.*
    destroys:
      data: true
      fix: &orphan >-
        Set its spec.managementPolicies to [Observe], or where it has none, spec.deletionPolicy to Orphan. If a
        Composition made it, do so there.

  - name: external-infrastructure
    because: its provider deletes the external resource
    source: *policies
    for: { kind: *without-data, fields: { finalizers: *managed }, unless: *spared }
    destroys: { data: false, fix: *orphan }

  # A revision owns the provider's Deployment and its CRDs. The collector would take both at once.
  - name: provider-outlives-resources
    because: the provider runs until its CRDs are empty, and so deletes the external resources of {by}
    source:
      - { <<: *claims, path: internal/controller/pkg/revision/establisher.go }
      - { <<: *claims, path: internal/controller/pkg/runtime/runtime.go }
    for: { kind: ProviderRevision.pkg.crossplane.io }
    destroys:
      data: true
      by:
        via: { kind: CustomResourceDefinition.apiextensions.k8s.io, is: dependent, member: true }
        resource: '{name}'
        fields: { finalizers: *managed }
        root: false
        unless: [*spared, { has: { is: owner, member: true } }]
      fix: A plain delete would stop it at once, and leave them. To keep them, set their policies to orphan first.

  # Not a `before` rule, which can put a hold on the usage: in a foreground delete the resource waits for it.
  - name: usage-outlives-resource
    because: the provider makes it again until its managed resource is gone
    source: &tracking { <<: *policies, path: pkg/resource/providerconfig.go }
    for: { fields: { finalizers: *managed } }
    recreates:
      until: gone
      objects: { kind: &config-usage '*ProviderConfigUsage.*', is: dependent }

  # A provider's resources are in its ProviderConfig's group or below it. Most are named "default". Only a
  # namespaced resource gives the configuration's kind.
  - name: config-last
    because: managed resources need their ProviderConfig
    source: [*tracking, &configurations { <<: *policies, path: pkg/reconciler/providerconfig/reconciler.go }]
    for: { kind: &config [ProviderConfig.*, ClusterProviderConfig.*] }
    before:
      step: [marked, gone]
      first:
        - &users-by-kind
          fields:
            <<: &user
              finalizers: *managed
              group: ['{group}', '*.{group}']
              spec.providerConfigRef.name: '{name}'
            spec.providerConfigRef.kind: '{kind}'
        - &users-by-name { fields: { <<: *user, spec.providerConfigRef.kind: { present: false } } }
        - &usages-by-kind
          kind: *config-usage
          fields: { group: '{group}', providerConfigRef.name: '{name}', providerConfigRef.kind: '{kind}' }
        - &usages-by-name
          kind: *config-usage
          fields:
            group: '{group}'
            kind: '{kind}Usage'
            providerConfigRef.name: '{name}'
            providerConfigRef.kind: { present: false }

  - name: credentials-last
    because: it holds a provider's credentials
    source: *tracking
    for: { kind: Secret }
    before:
      step: [marked, gone]
      first:
        - &configs { kind: *config, namespace: '*', backRef: spec.credentials.secretRef }
        - { <<: *users-by-kind, via: *configs }
        - { <<: *users-by-name, via: *configs }

  - name: config-in-use
    because: it is still in use by a managed resource that has to go first, as {by} shows
    source: *configurations
    for: { kind: *config }
    block:
      by: [{ <<: *usages-by-kind, member: false }, { <<: *usages-by-name, member: false }]
      hangs: true
      fix: kubectl describe {by}

  # An apiVersion counts only for its group. The core group's has no slash.
  - name: user-before-usage
    because: a Usage lasts as long as the resource that does the using
    source: &usages { <<: *claims, path: internal/controller/protection/usage/reconciler.go }
    for: { kind: &usage [Usage.apiextensions.crossplane.io, '*Usage.protection.crossplane.io'] }
    before:
      first:
        - <<: &using
            name: '{spec.by.resourceRef.name}'
            fields:
              {
                kind: '{spec.by.kind}',
                apiVersion: ['{spec.by.apiVersion until /}/*', '{spec.by.apiVersion}'],
              }
          scope: cluster
        - { <<: *using, namespace: '{namespace}' }

  - name: in-use
    because: '{by} protects it'
    source: &finder { <<: *claims, path: internal/protection/usage/finder.go }
    for: &cluster-scoped
      - { scope: cluster, labels: &in-use { crossplane.io/in-use: 'true' } }
      - { scope: cluster, fields: &reconciled { finalizers: '*.crossplane.io' } }
    block:
      by:
        <<: &cluster-usages
          kind: *usage
          scope: cluster
          fields: &of
            spec.of.resourceRef.name: '{name}'
            spec.of.kind: '{kind}'
            spec.of.apiVersion: ['{group}/*', '{apiVersion}']
        member: false
      fix: kubectl delete {by}

  - name: usage-before-used
    because: a Usage protects {object}
    source: *finder
    for: *cluster-scoped
    before: { first: *cluster-usages }

  # A namespaced Usage protects an object in its own namespace, unless it names another.
  - name: in-use-in-namespace
    because: '{by} protects it'
    source: *finder
    for: &namespaced [{ scope: namespaced, labels: *in-use }, { scope: namespaced, fields: *reconciled }]
    block:
      by:
        - <<: &usages-here
            kind: *usage
            namespace: '{namespace}'
            fields: { <<: *of, spec.of.resourceRef.namespace: { present: false } }
          member: false
        - <<: &usages-elsewhere
            kind: *usage
            namespace: '*'
            fields: { <<: *of, spec.of.resourceRef.namespace: '{namespace}' }
          member: false
      fix: kubectl delete {by}

  - name: usage-before-used-in-namespace
    because: a Usage protects {object}
    source: *finder
    for: *namespaced
    before: { first: [*usages-here, *usages-elsewhere] }

  - name: replayed-deletion
    because: once it has gone, Crossplane repeats a delete of {by} that it denied earlier
    source: *usages
    for: { kind: *usage, fields: { spec.replayDeletion: true } }
    block:
      by:
        - <<: &attempted
            name: '{spec.of.resourceRef.name}'
            annotations: { usage.crossplane.io/deletion-attempt-with-policy: { present: true } }
            fields:
              {
                kind: '{spec.of.kind}',
                apiVersion: ['{spec.of.apiVersion until /}/*', '{spec.of.apiVersion}'],
              }
            member: false
          scope: cluster
        - { <<: *attempted, namespace: ['{spec.of.resourceRef.namespace}', '{namespace}'] }
      hazard: data-loss
      fix: kubectl annotate {by} usage.crossplane.io/deletion-attempt-with-policy-

  # The controllers of Usages, ProviderConfigs and definitions ignore the annotation.
  - name: paused
    because: it is paused, so its finalizer would not run
    source:
      - &reconciler { <<: *policies, path: pkg/reconciler/managed/reconciler.go }
      - *claims
      - &composites { <<: *claims, path: internal/controller/apiextensions/composite/reconciler.go }
      - { <<: *claims, path: internal/controller/pkg/revision/reconciler.go }
      - { <<: *claims, path: internal/controller/ops/watchoperation/reconciler.go }
    for:
      annotations: &paused { crossplane.io/paused: 'true' }
      fields:
        finalizers:
          - *managed
          - *claimed
          - &composed composite.apiextensions.crossplane.io
          - revision.pkg.crossplane.io
          - watchoperation.ops.crossplane.io
    block:
      hangs: true
      fix: kubectl annotate {object} crossplane.io/paused-

  # An empty list pauses it only if the provider has management policies switched on, which the condition shows.
  - name: paused-by-policies
    because: its empty spec.managementPolicies pause it, so its finalizer would not run
    source: [*policies, *reconciler]
    for:
      fields:
        finalizers: *managed
        spec.managementPolicies: { present: false }
        status.conditions[type=Synced].reason: ReconcilePaused
      unless: { annotations: *paused }
    block:
      severity: warn
      hangs: true
      fix: Set them to [Observe] to keep the external resource, or to [Observe, Delete] to delete it.

finalizers:
  # It waits to be last from crossplane-runtime 2.0.
  - name: *managed
    source: *reconciler
    clearedBy: the resource's Crossplane provider
    cleansUp: the external resource, unless the resource's policies orphan it
    leaks: the external resource, which may still be billed
    waitsToBeLast: true
  - name: *claimed
    source: [*claims, &chart { <<: *claims, path: cluster/charts/crossplane/templates/deployment.yaml }]
    clearedBy: Crossplane
    workloadLabels: &crossplane { app: crossplane }
    cleansUp: the claim's composite
    leaks: the composite, with its external resources
  - name: [*composed, usage.apiextensions.crossplane.io]
    source: [*composites, *usages, *chart]
    clearedBy: Crossplane
    workloadLabels: *crossplane
  - name: in-use.crossplane.io
    source: *configurations
    clearedBy: the provider, once no ProviderConfigUsage names the ProviderConfig
    leaks: managed resources lose their credentials, and can no longer be deleted
