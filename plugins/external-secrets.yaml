# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: external-secrets
description: The External Secrets Operator's stores, and the secrets that it pulls and pushes.

rules:
  - name: pushed-secret
    because: what it pushed is deleted from the provider
    source: &push
      repository: external-secrets/external-secrets
      version: v2.9.0
      path: pkg/controllers/pushsecret/pushsecret_controller.go
    for: &deleting
      kind: &push-kind PushSecret.external-secrets.io
      fields: &deletes
        finalizers: &push-finalizer pushsecret.externalsecrets.io/finalizer
        spec.deletionPolicy: Delete
    destroys:
      data: true
      fix: kubectl patch {object} --type=merge -p '{{"spec":{{"deletionPolicy":"None"}}}}'

  - name: store-last
    because: a PushSecret's finalizer reaches the provider through its store
    source: *push
    for: { kind: &stores [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io] }
    before:
      first:
        - &pushers { <<: *deleting, backRef: spec.secretStoreRefs }
        - kind: *push-kind
          fields: { <<: *deletes, spec.secretStoreRefs.labelSelector: { present: true } }

  # Each provider has fields of its own. Most keep their references to Secrets at one of these depths.
  - name: credentials-last
    because: the finalizer of {object} logs in to the provider with it
    source: [*push, { <<: *push, path: apis/externalsecrets/v1/secretstore_types.go }]
    for: *deleting
    before:
      step: [marked, gone]
      then:
        kind: Secret
        via: { kind: *stores, ref: spec.secretStoreRefs }
        ref: ['spec.provider[*][auth*][*]', 'spec.provider[*].auth[*][*]']

  - name: store-in-use
    because: the finalizer of {by} needs it
    source: &store { <<: *push, path: pkg/controllers/secretstore/common.go }
    for: { kind: *stores }
    breaks:
      hangs: true
      objects: { <<: *pushers, member: false }
      fix: kubectl patch {by} --type=merge -p '{{"spec":{{"deletionPolicy":"None"}}}}'

  - name: external-secret-uses
    because: its Secret can no longer be refreshed
    source:
      - &pull { <<: *push, path: pkg/controllers/externalsecret/externalsecret_controller.go }
      - { <<: *push, path: apis/externalsecrets/v1/externalsecret_types.go }
    for: { kind: &pull-kind ExternalSecret.external-secrets.io }
    uses:
      under: spec
      references:
        - { kind: *stores, at: [secretStoreRef, data.sourceRef.storeRef, dataFrom.sourceRef.storeRef] }
        - kind: &generators '*.generators.external-secrets.io'
          at: [data.sourceRef.generatorRef, dataFrom.sourceRef.generatorRef]
        - { kind: ConfigMap, at: target.template.templateFrom.configMap }
        - { kind: Secret, at: target.template.templateFrom.secret }

  - name: push-secret-uses
    because: nothing more can be pushed
    source: { <<: *push, path: apis/externalsecrets/v1alpha1/pushsecret_types.go }
    for: { kind: *push-kind }
    uses:
      under: spec
      references:
        - { kind: *stores, at: [secretStoreRefs, dataTo.storeRef] }
        - kind: SecretStore.external-secrets.io
          at: secretStoreRefs[kind=SecretStore].labelSelector
          selector: each
        - kind: ClusterSecretStore.external-secrets.io
          at: secretStoreRefs[kind=ClusterSecretStore].labelSelector
          selector: each
        - { kind: *generators, at: selector.generatorRef }
        - { kind: ConfigMap, at: template.templateFrom.configMap }
        - { kind: Secret, at: [selector.secret, template.templateFrom.secret] }
        - { kind: Secret, at: selector.secret.selector, selector: each }

  - name: unowned-secret
    because: '{object} does not own it (creationPolicy: {spec.target.creationPolicy})'
    source: *pull
    for:
      kind: *pull-kind
      fields:
        spec.target.creationPolicy: &unowned [Orphan, Merge, CreateOrMerge]
        spec.target.manifest: { present: false }
    leaves:
      objects:
        - { kind: Secret, name: '{spec.target.name}' }
        - kind: Secret
          name: '{name}'
          has: { kind: *pull-kind, name: '{name}', fields: { spec.target.name: { present: false } } }

  # A kept Secret is detached only after its owner is marked, which is too late for this finalizer.
  - name: kept-secret
    because: its finalizer would delete {by}
    source: *pull
    for:
      kind: *pull-kind
      fields: &cleans-up
        finalizers: &pull-finalizer externalsecrets.external-secrets.io/externalsecret-cleanup
        spec.target.deletionPolicy: Delete
    deletes:
      objects: { kind: Secret, is: dependent, name: ['{spec.target.name}', '{name}'] }
      fix: &retain kubectl patch {object} --type=merge -p '{{"spec":{{"target":{{"deletionPolicy":"Retain"}}}}}}'

  - name: generic-target
    because: its finalizer deletes the {spec.target.manifest.kind} that it writes to, whoever owns that
    source: { <<: *push, path: pkg/controllers/externalsecret/externalsecret_controller_manifest.go }
    for:
      kind: *pull-kind
      fields:
        { <<: *cleans-up, spec.target.creationPolicy: *unowned, spec.target.manifest: { present: true } }
    destroys: { data: true, fix: *retain }

  - name: generator-states
    because: each refresh of {object} generates a new one
    source: { <<: *push, path: runtime/statemanager/statemanager.go }
    for: { kind: [*pull-kind, *push-kind] }
    recreates:
      until: marked
      objects: { kind: GeneratorState.generators.external-secrets.io, is: dependent }

  # The mark of a Namespace does not wake the operator. Losing an ExternalSecret does, and it then clears the
  # Namespace's finalizer, but only if the Namespace is terminating by then.
  - name: distributed
    because: its cluster-wide owner provides it again until {object} is terminating
    source: &distribution
      - &cluster-pull
        <<: *push
        path: pkg/controllers/clusterexternalsecret/clusterexternalsecret_controller.go
      - { <<: *push, path: pkg/controllers/clusterpushsecret/clusterpushsecret_controller.go }
    for: { kind: Namespace }
    recreates:
      until: marked
      objects:
        - &distributed
          kind: [*pull-kind, *push-kind]
          namespace: '{name}'
          has: &distributor
            kind: [ClusterExternalSecret.external-secrets.io, ClusterPushSecret.external-secrets.io]
            is: owner
            member: false
        - { via: *distributed, is: dependent }

  - name: definition-first
    because: a cluster-wide owner that stays provides instances again until the CRD is terminating
    source: *distribution
    for:
      kind: CustomResourceDefinition.apiextensions.k8s.io
      name: [externalsecrets.external-secrets.io, pushsecrets.external-secrets.io]
      has: { kind: [*pull-kind, *push-kind], resource: '{name}', has: *distributor }
    delegate: { objects: { resource: '{name}' } }

  - name: labels-copied
    because: a new label makes the operator fetch the secret again, and is copied to a target that may stay
    source:
      - { <<: *push, path: pkg/controllers/util/util.go }
      - { <<: *push, path: pkg/controllers/externalsecret/externalsecret_controller_template.go }
    for: { kind: [ExternalSecret.external-secrets.io, *push-kind] }
    undisturbed: { labelsOnly: true }

finalizers:
  - name: *push-finalizer
    source: *push
    clearedBy: &operator the External Secrets Operator
    workloadLabels: &labels { app.kubernetes.io/name: external-secrets }
    cleansUp: what was pushed to the provider, for which it needs the store and its credentials
    leaks: the secrets stay in the provider
  - name: *pull-finalizer
    source: *pull
    clearedBy: *operator
    workloadLabels: *labels
    cleansUp: its target, if the deletion policy is Delete
    leaks: a target that it does not own stays
  - name: secretstore.externalsecrets.io/finalizer
    source: *store
    clearedBy: the External Secrets Operator, once no PushSecret with the policy Delete uses the store
    workloadLabels: *labels
    leaks: those PushSecrets can no longer finish
  - name: externalsecrets.external-secrets.io/clusterexternalsecret-cleanup
    source: *cluster-pull
    clearedBy: *operator
    workloadLabels: *labels
    cleansUp: its ExternalSecrets, and its finalizers on their Namespaces
    leaks: those Namespaces keep a finalizer that nothing clears
  - name: externalsecrets.external-secrets.io/ces-*
    source: *cluster-pull
    clearedBy: the External Secrets Operator, when it next reconciles the ClusterExternalSecret of that name
    workloadLabels: *labels
    leaks: nothing, since the finalizer cleans nothing up
  - name: generatorstate.externalsecrets.io/finalizer
    source: { <<: *push, path: pkg/controllers/generatorstate/generatorstate_controller.go }
    clearedBy: *operator
    workloadLabels: *labels
    cleansUp: what the generator made in its provider
    leaks: a generated credential may stay valid
