# yaml-language-server: $schema=../schemas/rule-pack.schema.json
apiVersion: safe-delete.dev/v1
kind: RulePack
name: olm
description: Operators that Operator Lifecycle Manager installs.

rules:
  - name: subscription
    because: it would install {object} again
    source:
      - &uninstall
        repository: operator-framework/kubectl-operator
        version: v0.6.0
        path: internal/pkg/action/operator_uninstall.go
      - &resolver
        repository: operator-framework/operator-lifecycle-manager
        version: v0.46.0
        path: pkg/controller/registry/resolver/step_resolver.go
    for: &csv
      kind: ClusterServiceVersion.operators.coreos.com
      unless: &copy { labels: { olm.copiedFrom: '*' } }
    member:
      objects: &subscriptions
        - { kind: &subscription Subscription.operators.coreos.com, fields: { status.installedCSV: '{name}' } }
        - { kind: *subscription, fields: { status.currentCSV: '{name}' } }

  # During an upgrade a Subscription names two versions. This holds where one of them goes and the other stays.
  - name: upgrade
    because: it also serves another version of the operator, which stays
    source: { <<: *resolver, path: pkg/controller/operators/catalog/operator.go }
    for:
      kind: *subscription
      root: false
      has:
        <<: &versions { <<: *csv, ref: [status.installedCSV, status.currentCSV] }
        member: false
      unless: { unless: { has: { <<: *versions, member: true } } }
    keep: true

  - name: subscription-first
    because: a Subscription installs its operator again
    source: [*uninstall, *resolver]
    for: *csv
    before: { first: *subscriptions }

  - name: installed
    because: OLM made it for {object}
    source: &olm { <<: *resolver, path: pkg/controller/operators/olm/operator.go }
    for: *csv
    member:
      managed: true
      despiteOwners: true
      objects: &installed
        - &finalized
          kind: [ClusterRole*.rbac.authorization.k8s.io, '*WebhookConfiguration.admissionregistration.k8s.io']
          labels: &of-version
            olm.owner: '{name}'
            olm.owner.namespace: '{namespace}'
            olm.owner.kind: ClusterServiceVersion
        - { kind: APIService.apiregistration.k8s.io, labels: *of-version }

  - name: olm-leads
    because: OLM's finalizer deletes it
    source: *olm
    for: *csv
    delegate: { objects: *finalized }

  - name: cannot-keep
    because: OLM would delete {by}
    source: *olm
    for: *csv
    deletes:
      objects: *installed
      fix: kubectl label {by} olm.owner-

  - name: condition-returns
    because: OLM makes it again until {object} is gone
    source: { <<: *resolver, path: pkg/controller/operators/operatorconditiongenerator_controller.go }
    for: *csv
    recreates:
      until: gone
      objects: { kind: OperatorCondition.operators.coreos.com, is: dependent }

  # Its Deployments say what the operator uses. A copy has their templates too, and runs nothing in its namespace.
  - name: version-uses
    because: it only describes the operator
    source: { <<: *resolver, path: pkg/controller/operators/olm/operatorgroup.go }
    for: { kind: ClusterServiceVersion.operators.coreos.com }
    uses: { references: [] }

  - name: resources-first
    because: the operator clears the finalizers of its resources
    source: *uninstall
    for: *csv
    before:
      first: &resources { resource: '{spec.customresourcedefinitions.owned.name}', namespace: '*' }

  # An operator can be installed several times, each for its own namespaces.
  - name: resources-remain
    because: nothing would be left to run them
    source: [*uninstall, { <<: *resolver, path: pkg/controller/operators/olm/operatorgroup.go }]
    for: *csv
    breaks:
      objects:
        <<: *resources
        member: false
        unless:
          has:
            <<: *csv
            namespace: '*'
            member: false
            annotations:
              olm.targetNamespaces: ['{namespace}', '{namespace},*', '*,{namespace}', '*,{namespace},*']
            fields: { spec.customresourcedefinitions.owned.name: '{resource}' }
      fix: Name them in the same command, and they go first.

  - name: operator-remains
    because: its operator, {by}, stays installed
    source: *uninstall
    for: { kind: *subscription, root: true }
    block:
      by: { <<: *versions, member: false }
      severity: warn
      fix: Name that instead, and the Subscription goes with it.

  - name: labels-copied
    because: OLM copies its labels to its copy in every namespace
    source: { <<: *resolver, path: pkg/controller/operators/olm/operatorgroup.go }
    for: *csv
    undisturbed: { labelsOnly: true }

regenerated: { kind: ClusterServiceVersion.operators.coreos.com, <<: *copy }

finalizers:
  - name: operators.coreos.com/csv-cleanup
    source:
      - { <<: *resolver, path: pkg/controller/operators/olm/operator.go }
      - { <<: *resolver, path: deploy/chart/templates/0000_50_olm_07-olm-operator.deployment.yaml }
    clearedBy: the OLM operator
    workloadLabels: { app: olm-operator }
    cleansUp: the operator's cluster-scoped rights and webhooks
    leaks: ClusterRoles, their bindings and webhook configurations
