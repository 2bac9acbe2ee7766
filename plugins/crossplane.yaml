# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: crossplane
description: Crossplane's claims, composites, managed resources, provider configurations and usages.

rules:
  - name: composite
    because: '{object} claims it'
    for:
      - { scope: namespaced, fields: { finalizers: finalizer.apiextensions.crossplane.io } }
      - { scope: namespaced, fields: { categories: claim } }
    member:
      managed: true
      objects: { scope: cluster, ref: spec.resourceRef }

  # This way round needs only the claim's name, so it also finds what a claim has left behind.
  - name: claimed-composite
    because: '{object} claims it'
    for: { kind: '*.*.*', scope: namespaced }
    member:
      managed: true
      objects:
        scope: cluster
        labels: { crossplane.io/claim-name: '{name}', crossplane.io/claim-namespace: '{namespace}' }
        backRef: spec.claimRef

  - name: usage-outlives-resource
    because: it protects the ProviderConfig until its managed resource is gone
    for: { kind: &config-usage '*ProviderConfigUsage.*' }
    before:
      step: [marked, gone]
      first: [{ is: owner }, { ref: resourceRef }]

  # A provider's resources are in its ProviderConfig's group or below it. Most are named "default".
  - name: config-last
    because: managed resources need their ProviderConfig
    for: { kind: &config [ProviderConfig.*, ClusterProviderConfig.*] }
    before:
      step: [marked, gone]
      first:
        - fields:
            finalizers: &managed finalizer.managedresource.crossplane.io
            group: ['{group}', '*.{group}']
            spec.providerConfigRef.name: '{name}'
        - &config-usages {
            kind: *config-usage,
            fields: { group: '{group}', providerConfigRef.name: '{name}' },
          }

  - name: credentials-last
    because: it holds a provider's credentials
    for: { kind: Secret }
    before:
      step: [marked, gone]
      first:
        - &configs { kind: *config, namespace: '*', backRef: spec.credentials.secretRef }
        - via: *configs
          fields:
            finalizers: *managed
            group: ['{group}', '*.{group}']
            spec.providerConfigRef.name: '{name}'

  - name: config-in-use
    because: it is still in use by a managed resource that has to go first, as {by} shows
    for: { kind: *config }
    block:
      by: { <<: *config-usages, member: false }
      hangs: true
      fix: kubectl describe {by}

  - name: user-before-usage
    because: a Usage lasts as long as the resource that does the using
    for: { kind: &usage [Usage.apiextensions.crossplane.io, '*Usage.protection.crossplane.io'] }
    before:
      first: { name: '{spec.by.resourceRef.name}', fields: { kind: '{spec.by.kind}' } }

  - name: usage-before-used
    because: '{object} protects it'
    for: { kind: *usage }
    before:
      then: { name: '{spec.of.resourceRef.name}', fields: { kind: '{spec.of.kind}' } }

  - name: in-use
    because: '{by} protects it'
    for: [{ labels: { crossplane.io/in-use: 'true' } }, { fields: { finalizers: '*.crossplane.io' } }]
    block:
      by:
        kind: *usage
        member: false
        fields: { spec.of.resourceRef.name: '{name}', spec.of.kind: '{kind}' }
      fix: kubectl delete {by}

  - name: paused
    because: it is paused, so its finalizer would not run
    for: { annotations: { crossplane.io/paused: 'true' }, fields: { finalizers: '*.crossplane.io' } }
    block:
      hangs: true
      fix: kubectl annotate {object} crossplane.io/paused-

finalizers:
  - name: *managed
    clearedBy: the resource's Crossplane provider
    cleansUp: the external resource
    leaks: the external resource, which may still be billed
    waitsToBeLast: true
  - name:
      - finalizer.apiextensions.crossplane.io
      - composite.apiextensions.crossplane.io
      - usage.apiextensions.crossplane.io
    clearedBy: Crossplane
    workloadLabels: { app: crossplane }
  - name: in-use.crossplane.io
    clearedBy: the provider, once no ProviderConfigUsage names the ProviderConfig
    leaks: managed resources lose their credentials, and can no longer be deleted
