# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: kyverno
description: Kyverno's webhook configurations, and what its policies generate.

rules:
  # No manifest has them. Its last Pod deletes them as it stops, unless it is killed or has lost its rights.
  - name: webhooks
    because: '{object} registered it'
    source:
      - &upstream { repository: kyverno/kyverno, version: v1.19.0, path: pkg/webhooks/server.go }
      - repository: kyverno/website
        version: 7c0814a5ca77
        path: src/content/docs/docs/installation/uninstallation.md
    for: &admission
      kind: Deployment.apps
      labels: { app.kubernetes.io/part-of: '*kyverno*', app.kubernetes.io/component: admission-controller }
    member:
      managed: true
      objects: &webhooks
        - &served
          kind: '*WebhookConfiguration.admissionregistration.k8s.io'
          labels: { webhook.kyverno.io/managed-by: kyverno }
          fields: { webhooks.clientConfig.service.namespace: '{namespace}' }
        # Those for resources are empty while no policy needs them.
        - { <<: *served, fields: { webhooks: { present: false } } }

  # Without a ready Pod nothing brings them back, and they may have to go first, as dead webhooks.
  - name: webhooks-return
    because: Kyverno registers it again while it runs
    source: { <<: *upstream, path: pkg/controllers/webhook/controller.go }
    for: { <<: *admission, fields: &running { status.readyReplicas: { present: true } } }
    recreates: { until: gone, objects: *webhooks }

  - name: service-last
    because: without it, {object} would reject the writes that it sees
    source: { <<: *upstream, path: pkg/controllers/webhook/utils.go }
    for:
      kind: '*WebhookConfiguration.admissionregistration.k8s.io'
      labels: { webhook.kyverno.io/managed-by: kyverno }
    before:
      then: { kind: Service, ref: webhooks.clientConfig.service }

  - name: cleanup-webhooks-return
    because: Kyverno registers it again while it runs
    source: &cleanup-source { <<: *upstream, path: pkg/controllers/generic/webhook/controller.go }
    for:
      kind: Deployment.apps
      labels: &cleanup
        app.kubernetes.io/part-of: '*kyverno*'
        app.kubernetes.io/component: cleanup-controller
      fields: *running
    recreates:
      until: gone
      objects:
        <<: *served
        name: &cleanup-webhooks [kyverno-cleanup-validating-webhook-cfg, kyverno-ttl-validating-webhook-cfg]

  - name: cleanup-webhooks-stay
    because: Kyverno's cleanup controller stays, and serves it
    source: *cleanup-source
    for:
      kind: ValidatingWebhookConfiguration.admissionregistration.k8s.io
      name: *cleanup-webhooks
      root: false
      has:
        kind: Deployment.apps
        namespace: '{webhooks.clientConfig.service.namespace}'
        labels: *cleanup
        member: false
    keep: true

  # Instances would otherwise go before their operator. Kyverno's chart scales it to zero first, too.
  - name: controller-first
    because: while it runs, Kyverno deletes all that a deleted policy generated
    source:
      - &generate { <<: *upstream, path: pkg/policy/generate.go }
      - &policy-deleted { <<: *upstream, path: pkg/policy/policy_controller.go }
      - { <<: *upstream, path: charts/kyverno/templates/hooks/pre-delete-scale-to-zero.yaml }
    for:
      - kind: &policies [ClusterPolicy.kyverno.io, Policy.kyverno.io]
        fields: &synchronizes { spec.rules.generate.synchronize: true }
      - kind: '*GeneratingPolicy.policies.kyverno.io'
        fields: &cel-synchronizes { spec.evaluation.synchronize.enabled: true }
    before:
      first: &background
        kind: [Deployment.apps, Pod]
        namespace: '*'
        labels: { app.kubernetes.io/part-of: '*kyverno*', app.kubernetes.io/component: background-controller }

  - name: generated
    because: &generated-goes Kyverno would delete the generated {by}
    source: *generate
    for: &deleting-generated # An empty value picks the rules that leave the field out.
      - kind: *policies
        fields:
          { 'spec.rules.generate[synchronize=true][orphanDownstreamOnPolicyDelete=]': { present: true } }
        has: &background-stays { <<: *background, kind: Deployment.apps, member: false }
      - kind: *policies
        fields: { 'spec.rules.generate[synchronize=true].orphanDownstreamOnPolicyDelete': false }
        has: *background-stays
    deletes:
      hazard: in-use
      objects: &generated
        labels:
          generate.kyverno.io/policy-name: '{name}'
          app.kubernetes.io/managed-by: kyverno
        member: false
      fix: &orphan First set orphanDownstreamOnPolicyDelete on its generate rules.

  - name: generated-data
    because: &generated-data Kyverno deletes {by}, with what is stored there
    source: *generate
    for: *deleting-generated
    destroys:
      data: true
      by: { <<: *generated, kind: &stores [Namespace, PersistentVolumeClaim] }
      fix: *orphan

  - name: generated-by-cel
    because: *generated-goes
    source: &cel-generate [*policy-deleted, { <<: *upstream, path: pkg/background/gpol/dynamic_watcher.go }]
    for: &deleting-cel-generated
      kind: GeneratingPolicy.policies.kyverno.io
      fields: *cel-synchronizes
      unless: { fields: { spec.evaluation.orphanDownstreamOnPolicyDelete.enabled: true } }
      has: *background-stays
    deletes:
      hazard: in-use
      objects: &cel-generated
        labels: { generate.kyverno.io/policy-name: '{name}' }
        unless: { labels: { generate.kyverno.io/source-uid: { present: true } } }
        member: false
      fix: &cel-orphan First set spec.evaluation.orphanDownstreamOnPolicyDelete.enabled.

  - name: generated-data-by-cel
    because: *generated-data
    source: *cel-generate
    for: *deleting-cel-generated
    destroys:
      data: true
      by: { <<: *cel-generated, kind: *stores }
      fix: *cel-orphan

  - name: clones
    because: Kyverno would delete its clone {by}
    source: &synchronize { <<: *upstream, path: pkg/webhooks/resource/generation/handler.go }
    for: { labels: { generate.kyverno.io/clone-source: { present: true } } }
    deletes:
      hazard: in-use
      objects:
        resource: '{resource}'
        namespace: '*'
        labels: { generate.kyverno.io/source-uid: '{uid}' }
        member: false
        has: &synchronizing-policy
          kind: *policies
          name: '{labels[generate.kyverno.io/policy-name]}'
          fields: *synchronizes
          member: false

  # Nothing marks a trigger, and what it generated may be anywhere. So that is looked for only where a policy that
  # synchronizes names the object's kind.
  - name: triggered
    because: Kyverno deletes what it triggered, such as {by}
    source: &trigger-deleted
      - *synchronize
      - { <<: *upstream, path: pkg/background/generate/cleanup.go }
      - { <<: *upstream, path: pkg/webhooks/resource/gpol/handler.go }
    for: &trigger
      has:
        - kind: *policies
          fields: { <<: *synchronizes, 'spec.rules.match[a*].resources.kinds': &kind ['{kind}', '*/{kind}'] }
        - { kind: *policies, fields: { <<: *synchronizes, spec.rules.match.resources.kinds: *kind } }
        - kind: &cel-policies '*GeneratingPolicy.policies.kyverno.io'
          fields:
            { <<: *cel-synchronizes, spec.matchConstraints.resourceRules.resources: '{resource until .}' }
    block:
      severity: warn
      by: &triggered
        namespace: '*'
        labels: { generate.kyverno.io/trigger-uid: '{uid}' }
        member: false
        has:
          - *synchronizing-policy
          - { <<: *synchronizing-policy, kind: *cel-policies, fields: *cel-synchronizes }

  - name: triggered-data
    because: *generated-data
    source: *trigger-deleted
    for: *trigger
    destroys:
      data: true
      by: { <<: *triggered, kind: *stores }
      fix: &unsynchronize First turn off synchronize in the policy that generated it.

  - name: cannot-keep-triggered
    because: *generated-goes
    source: *trigger-deleted
    for: *trigger
    deletes: { objects: *triggered, fix: *unsynchronize }

  - name: generated-returns
    because: '{by} generates it again'
    source: *synchronize
    for: { root: true, labels: { generate.kyverno.io/policy-name: '*' } }
    block:
      by: *synchronizing-policy
      hazard: comes-back
      fix: Delete what triggers the policy, or change the policy.

  - name: lease-stays
    because: Kyverno made it for leader election, and does not delete it
    source: { <<: *upstream, path: cmd/kyverno/main.go }
    for: *admission
    leaves:
      objects: { kind: Lease.coordination.k8s.io, name: [kyverno, kyvernopre] }

# A policy that a Namespace triggers generates these again until that Namespace is marked. Other kinds keep their
# turn, since they may have a finalizer that needs the Namespace's other contents.
regenerated:
  kind:
    - Secret
    - ConfigMap
    - ResourceQuota
    - LimitRange
    - NetworkPolicy.networking.k8s.io
    - '*.rbac.authorization.k8s.io'
  labels: { generate.kyverno.io/policy-name: '*', generate.kyverno.io/trigger-kind: Namespace }

# Every delete looks for the policies that it may trigger, and most users may not list these.
scan:
  ifAllowed: [ClusterPolicy.kyverno.io, GeneratingPolicy.policies.kyverno.io]

finalizers:
  # No workloadLabels: a controller clears these from its own Deployment and rights, and only once that Deployment is
  # marked, so the Deployment must not wait for them.
  - name: kyverno.io/*webhooks
    source: { <<: *upstream, version: v1.13.4, path: pkg/controllers/webhook/cleanup.go }
    clearedBy: Kyverno's admission or cleanup controller, once its own Deployment is terminating
    cleansUp: Kyverno's webhook configurations
    leaks: webhook configurations that nothing serves, which may reject writes across the cluster
